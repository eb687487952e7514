package serve

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// until repeats a request until it gets that status, and returns how many came before.
func until(t *testing.T, status int, request func() answer) (before int) {
	t.Helper()
	for ; before < 1000; before++ {
		if got := request(); got.status != http.StatusOK {
			got.want(t, status)
			return before
		}
	}
	t.Fatalf("no request got status %d", status)
	return before
}

func TestOperatorRateCountsOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	l := start(t, "--operator-rate", "20")
	greedy, modest := l.admit("greedy.example"), l.admit("modest.example")

	public := modest.sign(modest.commits(64)...)
	for range 50 {
		modest.post(public).want(t, http.StatusOK)
		modest.post(forged(public)).want(t, http.StatusForbidden)
	}
	if taken := until(t, http.StatusTooManyRequests, func() answer { return greedy.post(greedy.sign(greedy.commits(64)...)) }); taken < 3 {
		t.Errorf("the burst was only %d notes", taken)
	}
	modest.post(modest.sign(modest.commits(64)...)).want(t, http.StatusOK)
	testenv.Eventually(t, "the debt drains", func() bool { return greedy.post(greedy.sign(greedy.commits(1)...)).status == http.StatusOK })
}

func TestChainWalksCountAsWork(t *testing.T) {
	t.Parallel()
	l := start(t, "--operator-rate", "10")
	c, chainRules := l.admit("crash.example"), rules(t, "bustabit", "")
	envelope, err := derive.ParseEnvelope([]byte(chainRules.Document))
	must(t, err)
	const step = 100_000
	second := api.Hash{1}
	first := api.Hash(envelope.Commit.Walk(second, step))
	end := api.Hash(envelope.Commit.Walk(first, step))
	c.post(c.sign(chainRules, api.Commit(end, end, 0, chainRules.Rules, time.Time{}), api.StartSalted(end, 1, "salt"))).want(t, http.StatusOK)

	// Five statements of a burst of 100 are spent, so only the hashing can make a debt.
	c.post(c.sign(api.Reveal(end, first.String(), step))).want(t, http.StatusOK)
	c.post(c.sign(api.Reveal(end, second.String(), 2*step))).want(t, http.StatusTooManyRequests)
}

func TestRulesQuota(t *testing.T) {
	t.Parallel()
	l := start(t, "--rules-quota", "3")
	c := l.admit("casino.example")
	var taken atomic.Int32
	var all sync.WaitGroup
	for i := range 10 {
		note := c.sign(rules(t, "d6", fmt.Sprint("variant ", i)))
		all.Go(func() {
			if got := c.post(note); got.status == http.StatusOK {
				taken.Add(1)
			} else if got.status != http.StatusUnprocessableEntity || !strings.Contains(got.body, "takes 3 rules documents") {
				t.Errorf("status %d: %s", got.status, got.body)
			}
		})
	}
	all.Wait()
	if taken.Load() != 2 {
		t.Errorf("%d more documents were taken, want 2", taken.Load())
	}
	c.post(c.sign(append(c.commits(1), rules(t, "d6", ""))...)).want(t, http.StatusOK)
	l.admit("other.example")
}

func TestLookupRateBelievesOnlyTrustedProxies(t *testing.T) {
	t.Parallel()
	direct, hop := start(t, "--lookup-rate", "1"), 0
	until(t, http.StatusTooManyRequests, func() answer {
		hop++
		return fetch(direct.url+"/v1/head", nil, "X-Forwarded-For", address(hop%256))
	})
	fetch(direct.url+"/readyz", nil).want(t, http.StatusOK)

	proxied := start(t, "--lookup-rate", "1", "--trusted-proxies", "127.0.0.1")
	until(t, http.StatusTooManyRequests, func() answer { return fetch(proxied.url+"/v1/head", nil, "X-Forwarded-For", address(1)) })
	fetch(proxied.url+"/v1/head", nil, "X-Forwarded-For", address(2)).want(t, http.StatusOK)
}

func TestFloodLocksOutNoOperatorAtItsAddress(t *testing.T) {
	t.Parallel()
	l := start(t, "--refusal-rate", "20")
	c := l.admit("casino.example")
	public := c.sign(c.commits(64)...)
	c.post(public).want(t, http.StatusOK)

	began := time.Now()
	var heard atomic.Int32
	var done atomic.Bool
	var flood sync.WaitGroup
	defer flood.Wait()
	defer done.Store(true)
	for range 16 {
		for _, note := range [][]byte{public, forged(public)} {
			flood.Go(func() {
				for !done.Load() {
					c.post(note)
					heard.Add(1)
				}
			})
		}
	}
	testenv.Eventually(t, "the flood has spent its burst", func() bool { return heard.Load() > 150 })
	for range 200 {
		c.post(c.sign(c.commits(1)...)).want(t, http.StatusOK)
	}
	if most := 20*(time.Since(began).Seconds()+12) + 64; float64(heard.Load()) > most {
		t.Errorf("the flood got %d answers, want at most %.0f", heard.Load(), most)
	}
}
