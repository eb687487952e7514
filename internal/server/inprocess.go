package server

import (
	"bytes"
	"context"
	"net/http"

	"github.com/seedlog/seedlog/internal/verify/remote"
)

// inProcess hands a client's requests straight to a handler, with no socket.
func inProcess(handler http.Handler) remote.Transport {
	return func(ctx context.Context, url string, body []byte) (remote.Answer, error) {
		method := http.MethodGet
		if body != nil {
			method = http.MethodPost
		}
		request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
		if err != nil {
			return remote.Answer{}, err
		}
		written := &response{header: http.Header{}, status: http.StatusOK}
		handler.ServeHTTP(written, request)
		return remote.Answer{Status: written.status, Body: written.Bytes()}, nil
	}
}

// response is an http.ResponseWriter in memory.
type response struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *response) Header() http.Header    { return r.header }
func (r *response) WriteHeader(status int) { r.status = status }
