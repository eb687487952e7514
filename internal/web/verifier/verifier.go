// Package verifier is what the verifier's pages do: it takes a form as it was filled in, asks the
// packages that logcli asks, and returns what to show. cmd/verifier compiles it to WebAssembly, so
// every import adds to what a phone must download.
package verifier

import (
	"context"
	"errors"
	"fmt"

	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/player"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Config is what the browser provides.
type Config struct {
	Policy    []byte // empty for a page that knows no log
	LogURL    string
	Transport remote.Transport
	Store     Store
	Beacons   beacon.Verifier
	Progress  trust.Progress
}

// Verifier answers one request at a time.
type Verifier struct {
	config  Config
	policy  *trust.Policy // nil without a log
	storage *storage
	kept    player.Keeper
	table   table
	parsed  parsedProfile
	report  *audit.Report // of the last audit
}

// New returns a verifier that trusts the policy, and nothing else for as long as it lives.
func New(config Config) (v *Verifier, err error) {
	stored := &storage{store: config.Store}
	v = &Verifier{config: config, storage: stored, kept: player.Keeper{Storage: stored}}
	if len(config.Policy) > 0 {
		v.policy, err = trust.ParsePolicy(config.Policy)
	}
	return v, err
}

// Request is a form that was sent.
type Request struct {
	Action string `json:"action"`
	Fields Fields `json:"fields"`
	// Linked names the fields that still hold what a link put there, and not what the player typed.
	Linked []string `json:"linked"`
	Files  []File   `json:"-"`
	// Earlier is how many of the files, at the front, an earlier request had too.
	Earlier int `json:"earlier"`
}

var actions = map[string]func(*Verifier, context.Context, Request) (*Answer, error){
	"check":   (*Verifier).check,
	"roll":    (*Verifier).roll,
	"odds":    (*Verifier).odds,
	"games":   (*Verifier).games,
	"file":    (*Verifier).file,
	"results": (*Verifier).results,
	"dispute": (*Verifier).dispute,
	"tag":     (*Verifier).tag,
	"pin":     (*Verifier).pin,
	"pins":    (*Verifier).pins,
	"export":  (*Verifier).exportSecret,
	"import":  (*Verifier).importSecret,
	"offer":   (*Verifier).offer,
	"demo":    (*Verifier).demo,
}

// Do answers a request. Bad input and an unreachable log are answers too.
func (v *Verifier) Do(ctx context.Context, request Request) *Answer {
	action := actions[request.Action]
	if action == nil {
		return problem(fmt.Errorf("the page and its program are of different versions (%.20q): reload it", request.Action))
	}
	v.storage.evidence = nil
	answer, err := action(v, ctx, request)
	if err != nil {
		answer = problem(err)
	}
	answer.Downloads = append(answer.Downloads, v.storage.evidence...)
	return answer
}

// connect starts from the saved checkpoint each time, as another tab may have moved it on.
func (v *Verifier) connect() (*remote.Log, error) {
	if v.policy == nil {
		return nil, errors.New("this copy of the page trusts no log")
	}
	return remote.New(remote.Config{
		Policy: v.policy, URL: v.config.LogURL, Transport: v.config.Transport, Memory: v.storage, Progress: v.config.Progress,
	})
}

// offlineJudge asks no log, and knows nothing of the player.
func (v *Verifier) offlineJudge() *verify.Judge {
	return &verify.Judge{Beacons: v.config.Beacons, Adviser: advise, Progress: v.config.Progress}
}

func (v *Verifier) judge() (judge *verify.Judge, err error) {
	judge = v.offlineJudge()
	judge.Log, err = v.connect()
	if err != nil {
		return nil, err
	}
	return judge, v.kept.Brief(judge)
}

func problem(err error) *Answer {
	answer := &Answer{State: BadInput, Headline: "Check what you entered", Detail: words.Sentence(err.Error())}
	if lack, lacks := errors.AsType[*verify.MissingError](err); lacks {
		answer.Detail += " " + advise(verify.Advice{Step: verify.Give, Input: lack.Input})
		if lack.Input == verify.InputGame {
			answer.Headline, answer.Detail = "Which game?", "There are several. Choose yours under “Game”, then try again."
		}
	}
	if cause, ok := errors.AsType[*trust.Error](err); ok {
		answer.State, answer.Headline = Unchecked, "This cannot be checked"
		if cause.ExitStatus() == int(verify.StatusFailed) {
			answer.State, answer.Headline = Failed, "The log failed a check"
		}
	}
	return answer
}
