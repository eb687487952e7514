package verify

import (
	"context"
	"errors"
	"fmt"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Verdict is what the judge makes of a claim.
type Verdict struct {
	Ruling
	Hash     api.Hash     `json:"hash"`
	Operator string       `json:"operator,omitempty"`
	Phase    ledger.Phase `json:"phase,omitempty"`
	Rules    string       `json:"rules,omitempty"` // the name of built-in rules, or else the document's id
	Game     string       `json:"game,omitempty"`
	Checks   Checks       `json:"checks"`

	Seed    *trust.Seed   `json:"-"` // nil if no log shows it
	Formula *derive.Rules `json:"-"` // nil if there are no rules that this program can read
	// IsCalculation means that the claim has no hash, and no result or round that differs, so there was nothing to judge.
	IsCalculation   bool `json:"-"`
	TakesClientSeed bool `json:"-"` // for a pin: a client seed would have an effect

	replay *Replay // nil if no outcome can be derived
	nonces derive.Range
	expect []string

	position uint64      // of an unlogged chain's game, in links from the terminating hash; 0 if that is not known
	era      *casino.Era // of that chain, if it is published
}

// Caveats returns the checks that a mere calculation still shows: on its round, and on results that agree only so far.
func (v *Verdict) Caveats() Checks {
	checks := v.OnRound()
	for _, check := range v.Checks {
		if check.ID == CheckResults && check.Grade == GradeMatches && len(v.expect) > 0 {
			checks = append(checks, check)
		}
	}
	return checks
}

func (c *Case) newVerdict(checks Checks) *Verdict {
	v := &Verdict{Hash: c.subject.Hash, Rules: c.RulesName(), Checks: checks, Seed: c.seed, Formula: c.Rules}
	if c.seed != nil {
		v.Operator, v.Phase = c.seed.Operator, c.seed.Phase
	}
	return v
}

func (c *Case) verdict(ctx context.Context, claim Claim) (*Verdict, error) {
	if err := claim.checkNonces(); err != nil {
		return nil, err
	}
	run, err := c.runOf(claim)
	if err != nil {
		return nil, err
	}
	checks, err := c.Check(ctx, run)
	if err != nil {
		return nil, err
	}
	if err := c.checkPassedOver(ctx, &checks, run); err != nil {
		return nil, err
	}
	if run.Game != nil && run.Game.UsesNonce() {
		numbering := c.Numbering(run.Game)
		numbering.Add(*run.Nonces)
		numbering.Follow([]Record{{At: run.At}})
		numbering.Close()
		checks = append(checks, numbering.Checks()...)
	}
	v, tally := c.newVerdict(checks), c.judge.NewTally()
	tally.Bets = len(claim.Expect)
	results, err := c.compareClaim(v, claim, run)
	if err != nil {
		return nil, err
	}
	if claim.BetIsLinked {
		v.Checks.Openf(CheckLink, "The bet's details came from a link, so this takes its maker's word for what you played and were shown.").
			Next = "Compare the form with your own record."
	}
	tally.AddSealing(c.Sealing())
	tally.Add(v.Checks, tally.Bets)
	v.Checks = append(v.Checks, tally.AddResults(&results)...)
	v.Ruling = tally.Ruling()
	v.IsCalculation = claim.Hash == api.Hash{} && v.replay != nil && results.Differ+results.unsettled() == 0 && (claim.Round == 0 || v.OnRound() != nil)
	return v, nil
}

// compareClaim compares the claim's results. Where there are none to compare, it adds a check that says why.
func (c *Case) compareClaim(v *Verdict, claim Claim, run Run) (results Results, err error) {
	if len(claim.Expect) == 0 && (run.Game == nil || c.isOpenFor(run)) {
		v.Checks.Openf(CheckResults, "You gave no result to compare, so this says nothing of any bet.").
			Advice = Advice{Step: Give, Input: InputResult}
	}
	if run.Game == nil {
		if c.seed == nil && c.Rules == nil && len(claim.Expect) > 0 && c.serverSeed != "" {
			v.Checks.Doubtf(CheckResults, "No log says which formula this seed was played by, so the results cannot be checked.").
				Advice = Advice{Step: Give, Input: InputRules}
		}
		return results, nil
	}
	v.Game = run.Game.Name()
	if !c.isOpenFor(run) {
		return results, nil // a check has said why
	}
	replay, err := c.ReplayShown(run.Game, claim.payTable(run.Game), run.ClientSeed, run.Salt, claim.Params)
	if err != nil && v.Checks.Has(CheckBeacon, Failed) {
		return results, nil //nolint:nilerr // a salt that is no signature gives no outcome, and has failed already
	}
	if err != nil {
		return results, err
	}
	results, err = compare(replay, *run.Nonces, claim.Expect, c.IsChain())
	results.Footing = c.ForBet(results.Footing, claim.Game, run.At)
	results.Unsure = results.Unsure || claim.isUnsure
	if claim.ClientSeed != nil {
		results.Assumed = c.Stretch(run.Nonces.First) != c.Stretch(run.Nonces.Last) && c.IsSuperseded(*claim.ClientSeed, run.Nonces)
	} else if run.ClientSeed != nil && run.Game.UsesClientSeed() {
		results.Assumed, results.PinnedClient = true, *run.ClientSeed
	}
	switch {
	case err == nil:
		v.replay, v.nonces, v.expect = replay, *run.Nonces, claim.Expect
		v.position, v.era = c.chain.anchorAt, c.chain.era
	case errors.As(err, new(ResultError)):
		return results, err
	case !errors.Is(err, ErrSealed):
		v.Checks.Doubtf(CheckResults, "The rules give no outcome: %v.", err)
	}
	return results, nil
}

func (c *Case) isOpenFor(run Run) bool {
	return c.serverSeed != "" || run.Link == LinkDerived || run.Link == LinkShown
}

// compare holds each expected result against its outcome. With none, it tries both ends of the range.
func compare(replay *Replay, nonces derive.Range, expect []string, isChain bool) (Results, error) {
	results := Results{Footing: replay.Footing()}
	if len(expect) == 0 {
		_, err := replay.Roll(nonces.First)
		if err == nil {
			_, err = replay.Roll(nonces.Last)
		}
		return results, err
	}
	for i, result := range expect {
		nonce := nonces.First + uint64(i)
		outcome, agreement, err := replay.Compare(nonce, result)
		if err != nil {
			return results, fmt.Errorf("nonce %d: %w", nonce, err)
		}
		if results.Differ == 0 && (agreement == Differs || (agreement.IsUnequal() && results.First == "")) {
			results.First = words.Sentence(placeOf(replay.Game, nonce, isChain) + replay.Difference(outcome, result))
			results.Hint = words.Sentence(replay.Game.Slip(replay.inputs, nonce, result))
		}
		results.Add(agreement)
	}
	return results, nil
}

func placeOf(game *derive.Game, nonce uint64, isChain bool) string {
	switch {
	case game.UsesNonce():
		return fmt.Sprintf("at nonce %d ", nonce)
	case isChain && nonce > 0:
		return fmt.Sprintf("in game %d ", nonce)
	}
	return ""
}
