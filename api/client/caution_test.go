package client_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

func TestARefusalSaysWhatMustNotFollow(t *testing.T) {
	c := newCasino(t)
	o, w := c.operator()
	s := c.seeds(1)[0]
	c.logged(o.Commit(t.Context(), c.commitment(s, "tag")))
	w.set(func(*http.Request) (*http.Response, error) {
		const refusal = `{"code":"refused","message":"refused","lines":[{"line":1,"code":"limit","cause":"no room"}]}`
		return &http.Response{StatusCode: http.StatusUnprocessableEntity, Body: io.NopCloser(strings.NewReader(refusal))}, nil
	})
	_, err := o.Start(t.Context(), client.Play{Hash: s.hash, Salt: "beef"})
	if !api.HasCode(err, api.CodeLimit) || !strings.Contains(err.Error(), "never give it another salt") {
		t.Errorf("got %v", err)
	}
}
