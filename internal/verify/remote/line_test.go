package remote_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func TestASeedsPlaceRestsOnEveryAnswerAboutItsLine(t *testing.T) {
	old, next := logtest.Start(t), logtest.Start(t)
	before := old.Admit("casino")
	moved := next.Readmit(before)
	for i, casino := range []*logtest.Operator{moved, before} {
		casino.Send(casino.Commit(api.Hash{1, byte(i)}, "tag", 0, casino.Publish("classic")))
	}
	policy, err := trust.ParsePolicy(logtest.PolicyOf(next, old))
	logtest.Must(t, err)

	// first reads the old log's seed, while one log edits the answers to some requests.
	first := func(liar *logtest.Log, request string, edit func(*api.Bundle)) (*trust.Seed, error) {
		log, err := remote.New(remote.Config{Policy: policy, Transport: func(ctx context.Context, url string, body []byte) (remote.Answer, error) {
			answer, err := online.HTTP(nil)(ctx, url, body)
			if err != nil || !strings.HasPrefix(url, liar.URL+"/") || !strings.Contains(url+string(body), request) {
				return answer, err
			}
			bundle, err := api.ParseBundle(answer.Body)
			if err != nil {
				return answer, err
			}
			edit(bundle)
			answer.Body = bundle.Marshal()
			return answer, nil
		}})
		logtest.Must(t, err)
		return log.Thorough().All().SeedAt(t.Context(), "casino", api.Channel("casino", "tag"), 0)
	}
	strip := func(b *api.Bundle) { b.Index, b.Stamp = nil, nil }

	if seed, err := first(next, "", func(*api.Bundle) {}); err != nil || !seed.Complete.IsProven() {
		t.Errorf("honest answers: %+v, %v", seed, err)
	}
	if _, err := first(next, "limit=3", func(b *api.Bundle) { b.Index, b.Stamp, b.Entries = nil, nil, nil }); !errors.Is(err, trust.ErrBadAnswer) {
		t.Errorf("an empty start of the successor's list: %v", err)
	}
	for request, liar := range map[string]*logtest.Log{"limit=3": next, "limit=1": old, api.Hash{1, 0}.String(): old} {
		if seed, err := first(liar, request, strip); err != nil || seed.Complete.IsProven() {
			t.Errorf("no proof for %s: %+v, %v", request, seed, err)
		}
	}
}
