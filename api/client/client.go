// Package client is the Go client of a seedlog log. It verifies every answer against a trust
// policy before it returns it, and imports no database.
//
// A player or an auditor makes a Client and calls Verify. A casino wraps it in an Operator.
package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// requestTimeout bounds a request whose context has no earlier end.
const requestTimeout = 30 * time.Second

// Options tunes a Client. The zero value is ready for use.
type Options struct {
	// Origin picks one of the policy's logs. By default it is the first.
	Origin string
	// URL replaces the policy's, as for a proxy. The log's key is trusted just the same.
	URL string
	// StateDir is a folder for the last checkpoint seen and for evidence of a fork. Without one,
	// the client notices only forks that happen during its own life.
	StateDir string
	// WitnessWait is how long a look-up waits for witnesses to cosign. By default it is 5 seconds.
	WitnessWait time.Duration
	// Progress, if set, hears how far the walk along a long hash chain has come.
	Progress func(done, total uint64)
	// Transport replaces the default HTTP transport.
	Transport http.RoundTripper
}

// Client reads one log and submits to it. It is safe for concurrent use.
type Client struct {
	*remote.Log

	state *stateDir // may be nil
}

// New returns a client that trusts a policy file's text. It makes no request.
func New(policy []byte, options Options) (*Client, error) {
	parsed, err := trust.ParsePolicy(policy)
	if err != nil {
		return nil, err
	}
	return NewFromPolicy(parsed, options)
}

// NewFromPolicy is New for a policy that is already parsed.
func NewFromPolicy(policy *Policy, options Options) (*Client, error) {
	config := remote.Config{
		Policy: policy, Origin: options.Origin, URL: options.URL, WitnessWait: options.WitnessWait,
		Progress: options.Progress, Transport: Over(options.Transport),
	}
	var state *stateDir
	if options.StateDir != "" {
		state = &stateDir{path: options.StateDir, unsaved: map[string][]byte{}}
		config.Memory = state
	}
	log, err := remote.New(config)
	if err != nil {
		return nil, err
	}
	return &Client{log, state}, nil
}

// Flush brings the StateDir up to date. A client that has seen many checkpoints saves only one a
// second, so call this before the program ends. Closing an outbox does so.
func (c *Client) Flush() error {
	if c.state == nil {
		return nil
	}
	return c.state.flush()
}

// Send signs statements as one note and submits it. It returns the last statement's receipt.
func (c *Client) Send(ctx context.Context, signer note.Signer, statements ...api.Statement) (*api.Receipt, error) {
	signed, err := api.Sign(signer, c.Origin(), statements...)
	if err != nil {
		return nil, err
	}
	answer, err := c.Submit(ctx, signed)
	if err != nil {
		return nil, err
	}
	return answer.Receipts[answer.ReceiptOf[len(statements)-1]], nil
}

var defaultTransport = func() http.RoundTripper {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	transport.ReadBufferSize, transport.WriteBufferSize = 32<<10, 32<<10 // a full note in one write
	return transport
}()

const maxRedirects = 10

// checkRedirect refuses the redirects that net/http follows by turning a POST into a GET.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if next.Method != via[0].Method || len(via) >= maxRedirects {
		return fmt.Errorf("it redirects to %s://%s: correct the log's URL", next.URL.Scheme, next.URL.Host)
	}
	return nil
}

// Over returns the function that makes a client's requests, with bounded time and size. A nil
// transport is the default one.
func Over(transport http.RoundTripper) remote.Transport {
	if transport == nil {
		transport = defaultTransport
	}
	httpClient := &http.Client{Transport: transport, CheckRedirect: checkRedirect}
	return func(ctx context.Context, address string, body []byte) (remote.Answer, error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		method := http.MethodGet
		if body != nil {
			method = http.MethodPost
		}
		request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
		if err != nil {
			return remote.Answer{}, err
		}
		if body != nil {
			request.Header.Set("Content-Type", "text/plain; charset=utf-8")
			request.Header["Idempotency-Key"] = nil // lets net/http repeat it on a connection that has gone stale
		}
		if net.ParseIP(request.URL.Hostname()).IsLoopback() {
			request.Header.Set("Accept-Encoding", "identity") // compressing would only cost time
		}
		response, err := httpClient.Do(request)
		if failure, ok := err.(*url.Error); ok { //nolint:errorlint // Do documents this very type
			return remote.Answer{}, failure.Err // without the URL, which the caller names
		}
		defer response.Body.Close()
		var answer bytes.Buffer
		answer.Grow(int(min(response.ContentLength, remote.MaxAnswerSize)) + bytes.MinRead)
		if _, err := answer.ReadFrom(io.LimitReader(response.Body, remote.MaxAnswerSize+1)); err != nil {
			return remote.Answer{}, err
		}
		if answer.Len() > remote.MaxAnswerSize {
			return remote.Answer{}, fmt.Errorf("its answer is larger than %d bytes", remote.MaxAnswerSize)
		}
		return remote.Answer{Status: response.StatusCode, RetryAfter: response.Header.Get("Retry-After"), Body: answer.Bytes()}, nil
	}
}
