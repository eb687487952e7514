package client_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

type anyDisk struct{ fullDisk }

func (anyDisk) Update(context.Context, []client.Record, []int64) error { return nil }

func TestALongRetryAfterDoesNotHoldUpAnOutbox(t *testing.T) {
	c := newCasino(t)
	synctest.Test(t, func(t *testing.T) {
		log, w := c.connect()
		w.set(func(*http.Request) (*http.Response, error) {
			return &http.Response{
				StatusCode: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {"3600"}},
				Body: io.NopCloser(strings.NewReader("down for maintenance")),
			}, nil
		})
		o, err := client.NewDurable(t.Context(), log, c.key, anyDisk{}, patient)
		must(t, err)
		defer o.Close()
		c.fails(client.ErrPending)(o.Commit(t.Context(), c.commitment(c.seeds(1)[0], "tag")))
		time.Sleep(100 * time.Second)
		if tries := w.count("/v1/"); tries != 4 {
			t.Errorf("the log was tried %d times in 100 s", tries)
		}
	})
}

func TestARedirectThatWouldDropTheNoteIsNamed(t *testing.T) {
	c := newCasino(t)
	for status, want := range map[int]string{http.StatusMovedPermanently: "redirects to " + c.log.URL, http.StatusPermanentRedirect: ""} {
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", c.log.URL+r.URL.RequestURI())
			w.WriteHeader(status)
		}))
		t.Cleanup(proxy.Close)
		log, err := client.New(c.log.PolicyText, client.Options{URL: proxy.URL})
		must(t, err)
		_, err = log.Send(t.Context(), c.key, api.Rules(c.classic.Document()))
		if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("status %d gives %v", status, err)
		}
	}
}
