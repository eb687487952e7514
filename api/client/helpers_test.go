package client_test

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/logtest"
)

var must = logtest.Must

// TestMain runs more tests at once than there may be cores, as most of their time is a sender's pauses.
func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // the command line is read later, and wins
	m.Run()
}

// wire records a client's requests, and can stand in the log's way.
type wire struct {
	mu        sync.Mutex
	requests  []string // each is the URL, a line break and the body
	intercept func(*http.Request) (*http.Response, error)
}

func (w *wire) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	w.mu.Lock()
	w.requests = append(w.requests, r.URL.RequestURI()+"\n"+string(body))
	intercept := w.intercept
	w.mu.Unlock()
	if intercept == nil {
		intercept = http.DefaultTransport.RoundTrip
	}
	return intercept(r)
}

func (w *wire) set(intercept func(*http.Request) (*http.Response, error)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.intercept = intercept
}

// count returns how many requests have held a text.
func (w *wire) count(text string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(w.requests), func(request string) bool { return !strings.Contains(request, text) }))
}

func down(*http.Request) (*http.Response, error) { return nil, errors.New("the cable is out") }

// loseAnswer lets the log take a request, and then fails it.
func loseAnswer(r *http.Request) (*http.Response, error) {
	if response, err := http.DefaultTransport.RoundTrip(r); err == nil {
		response.Body.Close()
	}
	return down(r)
}

// loseReceipt is loseAnswer for notes alone.
func loseReceipt(r *http.Request) (*http.Response, error) {
	if r.URL.Path == "/v1/entries" {
		return loseAnswer(r)
	}
	return http.DefaultTransport.RoundTrip(r)
}

// casino is a log with one admitted operator.
type casino struct {
	*testing.T
	log     *logtest.Log
	key     *logtest.Operator
	classic *client.Rules
}

func newCasino(t *testing.T) *casino {
	t.Parallel()
	log := logtest.Start(t)
	classic, err := client.LoadRules("classic")
	must(t, err)
	return &casino{t, log, log.Admit("casino"), classic}
}

func (c *casino) connect() (*client.Client, *wire) {
	w := &wire{}
	log, err := client.New(c.log.PolicyText, client.Options{Transport: w})
	must(c, err)
	return log, w
}

// operator returns one that knows nothing yet, like a new process.
func (c *casino) operator() (*client.Operator, *wire) {
	log, w := c.connect()
	return client.NewOperator(log, c.key), w
}

type seed struct {
	secret string
	hash   api.Hash
}

func (c *casino) seeds(count int) (seeds []seed) {
	for range count {
		secret, hash := client.NewSeed(c.classic)
		seeds = append(seeds, seed{secret, hash})
	}
	return seeds
}

func (c *casino) commitment(s seed, tag string, seq ...uint64) client.Commitment {
	commitment := client.Commitment{Hash: s.hash, Rules: c.classic, Tag: tag}
	if len(seq) > 0 {
		commitment.Seq = &seq[0]
	}
	return commitment
}

func (s seed) opening() client.Opening { return client.Opening{Hash: s.hash, Seed: s.secret, Bets: 3} }

func rotation(old, next seed, tag string) client.Rotation {
	return client.Rotation{Reveal: old.opening(), Tag: tag, ClientSeed: new("lucky\xff"), Next: next.hash}
}

// logged demands a receipt, and returns its index.
func (c *casino) logged(receipt *api.Receipt, err error) uint64 {
	c.Helper()
	must(c, err)
	return receipt.Index
}

// fails returns a check that demands an error, and no receipt.
func (c *casino) fails(want any) func(*api.Receipt, error) {
	return func(receipt *api.Receipt, err error) {
		c.Helper()
		code, _ := want.(api.Code)
		sentinel, _ := want.(error)
		if receipt != nil || err == nil || (!api.HasCode(err, code) && !errors.Is(err, sentinel)) {
			c.Fatalf("got a receipt: %t, and the error %v; want %v", receipt != nil, err, want)
		}
	}
}

func (c *casino) lookUp(s seed) *client.Seed {
	c.Helper()
	found, err := c.log.Client.Seeds(c.Context(), "casino", s.hash)
	must(c, err)
	return found[0]
}
