package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/keys"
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
	local   *guarded     // nil if the log runs in another process
	logKey  *keys.Signer // nil until it is needed
}

// WithAdmin runs a function with a client of the folder's log: of the running logd, at a URL that is
// by default the policy's, or else of the log itself, which it opens for the while.
func WithAdmin(ctx context.Context, options datadir.Options, url string, run func(*Admin) error) error {
	policy, text, err := options.Policy()
	if err != nil {
		return err
	}
	connect := func(url string, transport remote.Transport, local *guarded) error {
		c, err := remote.New(remote.Config{Policy: policy.WithoutQuorum(), URL: url, Transport: transport})
		if err != nil {
			return err
		}
		return run(&Admin{Log: c, options: options, local: local})
	}
	if url != "" {
		return connect(url, online.HTTP(options.Transport()), nil)
	}
	folder, err := datadir.Open(ctx, options)
	if errors.Is(err, datadir.ErrInUse) {
		return connect("", online.HTTP(options.Transport()), nil)
	} else if err != nil {
		return err
	}
	defer folder.Close()
	folder.Config.ReadIfRefused = true // a successor needs the list of operators
	local, err := openGuarded(ctx, folder, slog.New(slog.DiscardHandler), 0)
	if err != nil {
		return err
	}
	defer local.close()
	return connect("http://in-process", inProcess(routes.New(routes.Config{Log: local.Log, Policy: policy, PolicyText: text})), local)
}

// maySign puts a log in this process through the checks that a served one has at its start.
func (a *Admin) maySign(ctx context.Context) error {
	if a.local == nil {
		return nil
	}
	if err := a.local.Standing().Err(); err != nil {
		return err
	}
	if err := a.local.start(ctx); err != nil {
		return err
	}
	if hold := a.local.Held(); hold != nil {
		return hold
	}
	return nil
}

// Register logs admit and revoke statements, and returns the receipt of the last.
func (a *Admin) Register(ctx context.Context, statements ...api.Statement) (*api.Receipt, error) {
	registrar, err := a.options.Registrar(ctx)
	if err != nil {
		return nil, err
	}
	if err := a.maySign(ctx); err != nil {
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

// sendAsLog logs any number of statements under the log's own key.
func (a *Admin) sendAsLog(ctx context.Context, statements ...api.Statement) (err error) {
	if len(statements) == 0 {
		return nil
	}
	if a.logKey == nil {
		a.logKey, err = a.options.Signer(ctx, a.Policy().Logs[0].Key)
		if err != nil {
			return err
		}
	}
	if err := a.maySign(ctx); err != nil {
		return err
	}
	for part := range slices.Chunk(statements, api.MaxStatements) {
		signed, err := api.SignAsLog(a.logKey, part...)
		if err != nil {
			return err
		}
		if _, err := a.Submit(ctx, signed); err != nil {
			return err
		}
	}
	return nil
}

// Freeze logs that the log is frozen, unless that says nothing new. The successor may be nil.
func (a *Admin) Freeze(ctx context.Context, successor *api.Successor) error {
	freezes, err := a.Freezes(ctx)
	isKnown := successor == nil || (freezes.Successor != nil && *freezes.Successor == *successor)
	if err != nil || (freezes.IsFrozen() && isKnown) {
		return err
	}
	return a.sendAsLog(ctx, api.Freeze(freezes.Next, successor))
}

// Thaw ends a logged freeze, if there is one.
func (a *Admin) Thaw(ctx context.Context) error {
	freezes, err := a.Freezes(ctx)
	if err != nil || !freezes.IsFrozen() {
		return err
	}
	return a.sendAsLog(ctx, api.Thaw(freezes.Next))
}

// Cover returns once a manifest covers every entry that the admin has seen.
func (a *Admin) Cover(ctx context.Context) error {
	const attempts = 15 // each waits two seconds
	if err := a.maySign(ctx); err != nil {
		return err
	}
	size := a.Latest().Size
	for range attempts {
		text, err := a.Fetch(ctx, fmt.Sprint("v1/head?complete=true&covering=", size), nil)
		if err != nil {
			return err
		}
		bundle, err := api.ParseBundle(text)
		if err != nil {
			return err
		}
		if len(bundle.Entries) == 1 && bundle.Entries[0].Index+1 >= size {
			_, err := a.Checkpoint(ctx)
			return err
		}
	}
	return errors.New("the log adds none")
}
