package remote

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Verify checks a player's record against the log. Only the hash and the operator's name are sent.
//
// A verdict comes back whenever the log gave a sound answer, be it that it shows no such seed: ask
// its Checks for their Status. An error is bad input, or one of verify's Problems.
func (l *Log) Verify(ctx context.Context, claim verify.Claim) (*verify.Verdict, error) {
	judge := &verify.Judge{Progress: l.config.Progress}
	seed, err := l.Find(ctx, claim)
	if errors.Is(err, trust.ErrNotLogged) {
		if verdict, err := l.verifyGameHash(ctx, judge, claim); verdict != nil || err != nil {
			return verdict, err
		}
		return l.notLogged(claim), nil
	} else if err != nil {
		return nil, err
	}
	return judge.Verdict(seed, claim)
}

// Find returns the one seed that a claim is about.
func (l *Log) Find(ctx context.Context, claim verify.Claim) (*trust.Seed, error) {
	operator, pin := claim.Operator, claim.Pin
	if operator == "" && pin != nil {
		operator = pin.Operator
	}
	seeds, err := l.Seeds(ctx, operator, claim.Hash)
	if pin != nil && pin.Receipt != nil && (err == nil || errors.Is(err, trust.ErrNotLogged)) {
		saved, openErr := l.config.Policy.WithoutQuorum().OpenReceipt(pin.Receipt)
		if openErr == nil && saved.Checkpoint.Origin == l.Origin() {
			err = cmp.Or(l.Accept(ctx, saved.Checkpoint), err)
		}
	}
	if err != nil {
		return nil, err
	}
	return claim.Choose(seeds)
}

// verifyGameHash takes the claim's hash for a game of a chain on the channel that it names. It
// returns no verdict if the hash is on none.
func (l *Log) verifyGameHash(ctx context.Context, judge *verify.Judge, claim verify.Claim) (*verify.Verdict, error) {
	if claim.Operator == "" || claim.Tag == "" || claim.ServerSeed != "" {
		return nil, nil
	}
	var chains []*trust.Seed
	for seed, err := range l.Channel(ctx, claim.Operator, api.Channel(claim.Operator, claim.Tag), 0) {
		if err != nil {
			return nil, err
		}
		if seed.Envelope.Kind != derive.Chain {
			break
		}
		chains = append(chains, seed)
	}
	claim.ServerSeed = claim.Hash.String()
	for _, chain := range slices.Backward(chains) {
		unnumbered := verify.Claim{Hash: chain.Hash, ServerSeed: claim.ServerSeed, Game: claim.Game, Params: claim.Params}
		placed, err := judge.Verdict(chain, unnumbered)
		if err != nil {
			return nil, err
		}
		if len(placed.Rolls) > 0 {
			claim.Hash = chain.Hash
			return judge.Verdict(chain, claim)
		}
	}
	return nil, nil
}

func (l *Log) notLogged(claim verify.Claim) *verify.Verdict {
	verdict := &verify.Verdict{Hash: claim.Hash, Operator: claim.Operator}
	by := ""
	if claim.Operator != "" {
		by = " by " + claim.Operator
	}
	check := verdict.Checks.Uncheckedf("logged", "The log %s shows no commitment to this hash%s. That is its word, and accuses nobody.", l.Origin(), by)
	check.Next = "Check that you pasted the hash and not the seed, and that the casino uses this log."
	for _, other := range l.config.Policy.Logs {
		if other.Key.Name != l.Origin() {
			check.Next = "Your policy lists other logs too. Ask one of them with --log " + other.Key.Name
		}
	}
	if claim.Pin != nil {
		check.Next = "You hold a receipt for it. If that is from this log, the log is hiding an entry: tell a monitor."
	}
	return verdict
}

// Pin checks a seed before play. If its checks come to StatusOK, it also returns the pin to keep.
func (l *Log) Pin(ctx context.Context, claim verify.Claim) (*verify.Verdict, *verify.Pin, error) {
	seed, err := l.Find(ctx, claim)
	if err != nil {
		return nil, nil, err
	}
	verdict := new(verify.Judge).BeforePlay(seed, claim)
	if verdict.Checks.Status(false) != verify.StatusOK {
		return verdict, nil, nil
	}
	return verdict, &verify.Pin{Operator: seed.Operator, Hash: seed.Hash, SavedAt: time.Now().UTC().Truncate(time.Second), Receipt: seed.Receipt()}, nil
}
