package verify

import (
	"errors"
	"fmt"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Unlogged derives a claim's rolls from the server seed that it holds, under rules that the player
// names. With no log behind it, the verdict is at best unchecked. The claim's hash may be zero.
// An error is bad input.
func (j *Judge) Unlogged(rules *derive.Rules, claim Claim) (*Verdict, error) {
	game, err := rules.Game(claim.Game)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(claim.checkNonces(), claim.checkInputs(game)); err != nil {
		return nil, err
	}
	if claim.Nonces == nil {
		claim.Nonces = &derive.Range{}
	}
	h := &hearing{
		Verdict: &Verdict{Hash: claim.Hash, Rules: rules.Name(), Game: game.Name()}, Claim: &claim, game: game, progress: j.Progress,
		seed: &trust.Seed{History: &ledger.History{Hash: claim.Hash, Envelope: rules.Envelope()}},
	}
	h.Checks.Uncheckedf("logged", "No log was asked. Nothing shows that this seed and this formula were fixed before you played, or that the seed was not picked from many.").
		Next = "Only a hash that you saved yourself before the bet shows that the seed came first."
	if err := rules.Unsafe(); err != nil {
		h.Checks.Openf("rules", "These rules are unsafe: %v.", err)
	} else if rules.IsBuiltin() && !game.Confirmed() {
		h.Checks.Openf("rules", "No published result has been checked against this formula, so a difference may be the formula's fault.")
	}
	if claim.Hash == (api.Hash{}) {
		h.Checks.Openf("server-seed", "You gave no hash, so nothing ties this server seed to the one that was promised.")
	} else if _, err := h.checkServerSeed(); err != nil || h.Checks.Status(false) == StatusFailed {
		return h.Verdict, err
	}
	inputs := derive.Inputs{ServerSeed: claim.ServerSeed, Params: claim.Params}
	if claim.ClientSeed != nil {
		inputs.ClientSeed = *claim.ClientSeed
	}
	return h.Verdict, h.roll(func(uint64) derive.Inputs { return inputs })
}

// checkInputs demands what the game hashes, where no log can supply it.
func (c *Claim) checkInputs(game *derive.Game) error {
	switch {
	case c.ServerSeed == "":
		return errors.New("the rolls need the revealed server seed: give it with --server-seed")
	case game.UsesClientSeed() && c.ClientSeed == nil:
		return errors.New("the rolls need your client seed: give it with --client-seed")
	case game.UsesSalt() && c.Salt == "":
		return errors.New("the rolls need the salt: give it with --salt")
	case game.UsesNonce() && c.Nonces == nil:
		return fmt.Errorf("the rolls need the bet's number, which these rules count from %d: give it with --nonce", game.Rules().FirstNonce())
	case !game.UsesNonce() && c.Nonces != nil && !c.Nonces.Single():
		return errors.New("these rules have one outcome for each server seed, so they take no range of nonces")
	}
	return nil
}
