package verify

import (
	"errors"
	"fmt"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
)

// Sentence turns a hint or an error's text into a sentence.
func Sentence(hint string) string { return sentence(hint) }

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
		seed: &Seed{History: &ledger.History{Hash: claim.Hash, Envelope: rules.Envelope()}},
	}
	h.Checks.Uncheckedf("logged", "No log was asked. Nothing shows that this seed and this formula were fixed before you played, or that the seed was not picked from many.").
		Next = "Only a hash that you saved yourself before the bet shows that the seed came first."
	if err := rules.Unsafe(); err != nil {
		h.Checks.Openf("rules", "These rules are unsafe: %v.", err)
	} else if rules.IsBuiltin() && !game.Confirmed() {
		h.Checks.Openf("rules", "No published result has been checked against this formula, so a difference may be the formula's fault.")
	}
	if err := h.checkOwnOpening(); err != nil || h.Checks.Status(false) == StatusFailed {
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

// checkOwnOpening holds the claim's server seed against the claim's own hash.
func (h *hearing) checkOwnOpening() error {
	envelope, hash := h.seed.Envelope, h.seed.Hash
	switch {
	case hash == api.Hash{}:
		h.Checks.Openf("server-seed", "You gave no hash, so nothing ties this server seed to the one that was promised.")
		return nil
	case derive.IsHashAsSeed(envelope, hash, h.ServerSeed):
		return errors.New(derive.CommitmentSlip(envelope, hash, h.ServerSeed))
	case envelope.Kind == derive.Pair:
		if opened, ok := envelope.Commit.Hash(h.ServerSeed); ok && opened == hash {
			h.Checks.Provenf("server-seed", "The server seed matches the hash that you gave.")
		} else {
			h.Checks.Failedf("server-seed", YourRecord, "The server seed does not match the hash that you gave.").
				Next = sentence(derive.CommitmentSlip(envelope, hash, h.ServerSeed))
		}
		return nil
	}
	link, err := api.ParseHash(h.ServerSeed)
	if err != nil {
		return fmt.Errorf("a chain's server seed is one game's hash: %w", err)
	}
	if links, found := h.progress.distance(envelope.Commit, link, hash, unrevealedReach); found {
		h.Checks.Provenf("server-seed", "The game's hash leads to the terminating hash that you gave, in %d links.", links)
	} else {
		h.Checks.Uncheckedf("server-seed", "The game's hash does not lead to that terminating hash within %d links.", unrevealedReach).
			Next = "It is of another chain, or the chain is longer: logcli roll --max-links follows it further."
	}
	return nil
}
