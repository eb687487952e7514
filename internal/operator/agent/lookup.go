package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

const (
	channelRoute  = "/v1/channel"
	defaultListed = 10
	// lookupTimeout keeps a log that hangs from holding up a casino's page.
	lookupTimeout = 5 * time.Second
)

// seedState is what a fairness page shows of a seed.
type seedState struct {
	Hash      api.Hash     `json:"hash"`
	Operator  string       `json:"operator"`
	Log       string       `json:"log"`
	Channel   api.Hash     `json:"channel"`
	Seq       uint64       `json:"seq"`
	State     client.Phase `json:"state"`
	Skipped   bool         `json:"skipped,omitzero"`
	Rules     api.Hash     `json:"rules"`
	RulesName string       `json:"rules_name,omitzero"`
	Committed time.Time    `json:"committed"`
	Entry     uint64       `json:"entry"`
	RevealBy  time.Time    `json:"reveal_by,omitzero"`
	Round     uint64       `json:"round,omitzero"`
	Starts    []startState `json:"starts"`
	Revealed  time.Time    `json:"revealed,omitzero"`
	Seed      string       `json:"server_seed,omitzero"`
	Bets      *uint64      `json:"bets,omitzero"`
	Mismatch  bool         `json:"mismatch,omitzero"`
	Disputed  bool         `json:"disputed,omitzero"`
	Conflict  string       `json:"conflict,omitzero"`
}

type startState struct {
	Nonce uint64    `json:"nonce"`
	Time  time.Time `json:"time"`
	Salt  string    `json:"salt,omitzero"`
}

func (a *agent) stateOf(seed *client.Seed) seedState {
	commit := seed.Commit
	state := seedState{
		Hash: seed.Hash, Operator: seed.Operator, Log: commit.Log, Channel: commit.Channel, Seq: seed.Seq, State: seed.Phase,
		Skipped: seed.Skipped, Rules: commit.Rules, Committed: commit.Time.UTC(), Entry: commit.Entry, Starts: []startState{},
		Mismatch: len(seed.Mismatches) > 0, Conflict: seed.Conflict,
		Disputed: slices.ContainsFunc(seed.Statements(), func(l client.Logged) bool { return l.Disputed }),
	}
	if rules := a.rules[commit.Rules.String()]; rules != nil {
		state.RulesName = rules.Name()
	}
	if commit.RevealBy != 0 {
		state.RevealBy = time.Unix(commit.RevealBy, 0).UTC()
	}
	if seed.Round != nil {
		state.Round = seed.Round.Round
	}
	for _, start := range seed.Starts {
		state.Starts = append(state.Starts, startState{start.Nonce, start.Time.UTC(), start.Salt})
	}
	if seed.Reveal != nil {
		state.Revealed, state.Seed = seed.Reveal.Time.UTC(), seed.Reveal.Seed
	}
	if bets, counted := seed.Bets(); counted {
		state.Bets = &bets
	}
	return state
}

func (a *agent) seed(c echo.Context) error {
	var f fields
	hash := f.hash("hash", c.Param("hash"))
	if f.err != nil {
		return f.err
	}
	ctx, cancel := context.WithTimeout(c.Request().Context(), lookupTimeout)
	defer cancel()
	seed, err := a.Outbox.Seed(ctx, hash)
	if err != nil {
		return fail(c, lookupError(err))
	}
	return asJSON(c, a.stateOf(seed))
}

type channelBody struct {
	Tag   string  `json:"tag"`
	From  *uint64 `json:"from"`
	Limit *uint64 `json:"limit"`
}

type channelState struct {
	Operator string      `json:"operator"`
	Channel  api.Hash    `json:"channel"`
	NextSeq  uint64      `json:"next_seq"`
	Seeds    []seedState `json:"seeds"`
}

func (a *agent) channel(ctx context.Context, body channelBody) (channelState, error) {
	var f fields
	tag, limit := f.needed("tag", body.Tag), defaultListed
	if f.err != nil {
		return channelState{}, f.err
	}
	if body.Limit != nil {
		limit = int(min(*body.Limit, client.MaxListedSeeds+1))
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	seeds, next, err := a.Outbox.Seeds(ctx, tag, body.From, limit)
	if err != nil {
		return channelState{}, lookupError(err)
	}
	state := channelState{Operator: a.Outbox.Name(), Channel: api.Channel(a.Outbox.Name(), tag), NextSeq: next, Seeds: []seedState{}}
	for _, seed := range seeds {
		state.Seeds = append(state.Seeds, a.stateOf(seed))
	}
	return state, nil
}

func (a *agent) receipt(c echo.Context) error {
	var f fields
	index := f.number("an entry's index", c.Param("index"))
	if f.err != nil {
		return f.err
	}
	ctx, cancel := context.WithTimeout(c.Request().Context(), lookupTimeout)
	defer cancel()
	receipt, err := a.Outbox.Client().Receipt(ctx, c.QueryParam("log"), index)
	if err != nil {
		return lookupError(err)
	}
	return a.logged(c, receipt)
}

// lookupError keeps the log's trouble from passing for the agent's own, or for a seed that is not there.
func lookupError(err error) error {
	_, isCallers := err.(*api.Error) //nolint:errorlint // one that is wrapped is the log's
	switch {
	case isCallers, errors.Is(err, client.ErrPending), errors.Is(err, client.ErrSwapped):
		return err
	case errors.Is(err, client.ErrNotLogged):
		return api.Errorf(api.CodeNotFound, "%v", err)
	}
	return &api.Error{Code: api.CodeUnavailable, Message: err.Error(), RetryAfter: time.Second}
}
