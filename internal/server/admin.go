package server

import (
	"bytes"
	"context"
	"errors"
	"net/http"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/server/routes"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Admin is a client of a folder's own log.
type Admin struct {
	*remote.Log
	options datadir.Options
}

// WithAdmin runs a function with a client of the folder's log: of the running logd, at a URL that is
// by default the policy's, or else of the log itself, which it opens for the while.
func WithAdmin(ctx context.Context, options datadir.Options, url string, run func(*Admin) error) error {
	policy, text, err := options.Policy()
	if err != nil {
		return err
	}
	connect := func(transport remote.Transport) error {
		c, err := remote.New(remote.Config{Policy: policy.WithoutQuorum(), URL: url, Transport: transport})
		if err != nil {
			return err
		}
		return run(&Admin{c, options})
	}
	if url != "" {
		return connect(online.HTTP(options.Transport()))
	}
	folder, err := datadir.Open(ctx, options)
	if errors.Is(err, datadir.ErrInUse) {
		return connect(online.HTTP(options.Transport()))
	} else if err != nil {
		return err
	}
	defer folder.Close()
	opened, err := log.Open(ctx, folder.Config)
	if err != nil {
		return err
	}
	defer opened.Close()
	url = "http://in-process"
	return connect(inProcess(routes.New(routes.Config{Log: opened, Policy: policy, PolicyText: text})))
}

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

// Register logs admit and revoke statements, and returns the receipt of the last.
func (a *Admin) Register(ctx context.Context, statements ...api.Statement) (*api.Receipt, error) {
	registrar, err := a.options.Registrar(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := a.Operator(ctx, api.Registrar); errors.Is(err, trust.ErrNotLogged) {
		registrar = a.options.AsCreated(registrar)
		statements = append([]api.Statement{api.Admit(registrar.Key)}, statements...)
	} else if err != nil {
		return nil, err
	}
	return a.Send(ctx, registrar, statements...)
}

// Revoke voids a key. Unless it is told from which entry on to doubt the key, it doubts none.
func (a *Admin) Revoke(ctx context.Context, key api.Key, disputedFrom *uint64) (*api.Receipt, error) {
	if disputedFrom == nil {
		disputedFrom = new(uint64(api.MaxNumber))
	}
	return a.Register(ctx, api.Revoke(key, *disputedFrom))
}
