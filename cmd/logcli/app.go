package main

import (
	"errors"
	"fmt"
	"sync"

	"github.com/schollz/progressbar/v3"

	"github.com/seedlog/seedlog/internal/beacon/bls"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/player/home"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// app holds the flags that every command shares.
type app struct {
	json   bool
	origin string
	url    string
}

// policy returns the user's folder and the trust policy in it.
func (a *app) policy() (home.Dir, *trust.Policy, error) { return readTrusted(a, trust.ParsePolicy) }

func readTrusted[Policy any](a *app, parse func([]byte) (*Policy, error)) (home.Dir, *Policy, error) {
	if a.url != "" && !cli.IsURL(a.url) {
		return "", nil, fmt.Errorf("--url or $SEEDLOG_URL must start with https:// or http://, and %.200q does not", a.url)
	}
	dir, err := home.Default()
	if err != nil {
		return "", nil, err
	}
	policy, err := home.ReadPolicy(dir, parse)
	if errors.Is(err, home.ErrNoPolicy) {
		err = fmt.Errorf("%w\nget its policy file from a source that you trust, then run: logcli trust FILE", err)
	}
	return dir, policy, err
}

// log returns a reader of the trusted log, which keeps its state in the user's folder.
func (a *app) log() (*remote.Log, error) {
	dir, policy, err := a.policy()
	if err != nil {
		return nil, err
	}
	return remote.New(remote.Config{
		Policy: policy, Origin: a.origin, URL: a.url,
		Transport: online.HTTP(nil), Memory: online.NewStateDir(string(dir)), Progress: walkProgress(),
	})
}

// judgeFor returns the user's folder, and a judge that knows the secret and pins in it. The log may be nil.
func judgeFor(log *remote.Log) (home.Dir, *verify.Judge, error) {
	judge := &verify.Judge{Log: log, Beacons: bls.Verifier{}, Adviser: advise, Progress: walkProgress()}
	dir, err := home.Default()
	if err != nil {
		return "", nil, err
	}
	return dir, judge, dir.Keeper().Brief(judge)
}

// judge is judgeFor the trusted log.
func (a *app) judge() (home.Dir, *verify.Judge, error) {
	log, err := a.log()
	if err != nil {
		return "", nil, err
	}
	return judgeFor(log)
}

// walkProgress shows a bar for each long walk along a hash chain.
func walkProgress() trust.Progress {
	var turn sync.Mutex
	var bar *progressbar.ProgressBar
	return func(done, total uint64) {
		turn.Lock()
		defer turn.Unlock()
		if bar == nil {
			bar = cli.Progress("walking the chain", int64(total))
		}
		_ = bar.Set64(int64(done)) // only a matter of display
		if done == total {
			bar = nil
		}
	}
}
