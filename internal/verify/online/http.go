// Package online gives package remote what only the browser has of its own: HTTP, and a place for its state.
package online

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/seedlog/seedlog/internal/verify/remote"
)

// requestTimeout bounds a request whose context has no earlier end.
const requestTimeout = 30 * time.Second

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

// HTTP returns the function that makes a reader's requests, with bounded time and size. A nil
// transport is the default one.
func HTTP(transport http.RoundTripper) remote.Transport {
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
