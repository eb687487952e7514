package client

import (
	"context"
	"fmt"
)

// LiveSeed is a seed that may already be in play when it is first logged.
type LiveSeed struct {
	Commitment
	// Play, if set, is logged in the same entry. Its Hash and Tag are taken from the commitment.
	//
	// A seed pair needs its Nonce, that of the next bet, and earlier bets stay unproven. For a chain
	// without LoggedFrom, so do all games up to the first link that is revealed.
	Play *Play
}

// CheckLiveSeed reports what Import would refuse without asking the log.
func (o *Operator) CheckLiveSeed(seed LiveSeed) error {
	_, err := seed.job(context.Background(), o)
	return err
}

// Import logs many seeds in the order given, in full notes. It returns an error, or nil, for each.
// If the client has a StateDir, call its Flush afterwards.
func (o *Operator) Import(ctx context.Context, seeds []LiveSeed) []error {
	calls, errs := make([]Call, len(seeds)), make([]error, len(seeds))
	for i := range seeds {
		calls[i] = &seeds[i]
	}
	for i, result := range o.Do(ctx, calls...) {
		errs[i] = result.Err
	}
	return errs
}

func (seed LiveSeed) job(_ context.Context, o *Operator) (*job, error) {
	j := &job{request: request{Call: callCommit, Hash: seed.Hash}, isImport: true}
	if err := o.addCommit(j, seed.Commitment); err != nil || seed.Play == nil {
		return j, err
	}
	play := *seed.Play
	play.Hash, play.Tag = seed.Hash, seed.Tag
	if err := o.addStart(j, play); err != nil {
		return nil, fmt.Errorf("its start: %w", err)
	}
	if seed.Rules.IsChain() {
		j.Imported = play.LoggedFrom == nil
	} else if play.Nonce == nil {
		return nil, badRequest("a seed in play needs the nonce of its next bet")
	}
	return j, j.fits(seedFacts{channel: j.Channel, rules: j.rules})
}
