package datadir

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/platform/keys"
	"github.com/seedlog/seedlog/internal/server/routes"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Admin is a client of a folder's own log.
type Admin struct {
	*remote.Log
	options Options
}

// WithAdmin runs a function with a client of the folder's log: of the running logd, at a URL that is
// by default the policy's, or else of the log itself, which it opens for the while.
func WithAdmin(ctx context.Context, options Options, url string, run func(*Admin) error) error {
	policy, text, err := options.Policy()
	if err != nil {
		return err
	}
	connect := func(transport http.RoundTripper) error {
		c, err := remote.New(remote.Config{Policy: policy.WithoutQuorum(), URL: url, Transport: online.HTTP(transport)})
		if err != nil {
			return err
		}
		return run(&Admin{c, options})
	}
	if url != "" {
		return connect(options.Transport())
	}
	folder, err := Open(ctx, options)
	if errors.Is(err, ErrInUse) {
		return connect(options.Transport())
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
	return connect(inProcess{routes.New(routes.Config{Log: opened, Policy: policy, PolicyText: text})})
}

type inProcess struct{ http.Handler }

func (h inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}

// Register logs admit and revoke statements, and returns the receipt of the last.
func (a *Admin) Register(ctx context.Context, statements ...api.Statement) (*api.Receipt, error) {
	registrar, err := keys.Load(ctx, a.options.registrarKey(), api.Registrar)
	if err != nil {
		return nil, err
	}
	if _, err := a.Operator(ctx, api.Registrar); errors.Is(err, trust.ErrNotLogged) {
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
