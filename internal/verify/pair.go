package verify

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// clockSlack is how far a casino's or a player's clock may be from the log's without remark.
const clockSlack = time.Minute

func (h *hearing) checkPair() error {
	if err := h.checkOpening(); err != nil {
		return err
	}
	h.checkCoverage()
	h.checkClientSeed()
	h.checkSalt()
	h.checkOrder()
	h.checkCount()
	return nil
}

func (h *hearing) checkOpening() error {
	seed := h.seed
	hasMismatch := h.checkMismatches(seed.Reveal != nil)
	if seed.Reveal != nil {
		h.opening = seed.Reveal.Seed
		h.Checks.Provenf("reveal", "The seed that was revealed on %s (entry %d) matches the hash.", words.When(seed.Reveal.Time), seed.Reveal.Entry)
	} else if !hasMismatch {
		h.checkUnrevealed("this seed")
	}
	if h.ServerSeed == "" {
		return nil
	}
	opens, err := h.checkServerSeed()
	if opens && h.opening == "" {
		h.opening = h.ServerSeed
	}
	return err
}

// checkCoverage notices bets from before a live seed was brought into the log.
func (h *hearing) checkCoverage() {
	starts := h.seed.Starts
	if len(starts) == 0 || h.rules == nil || starts[0].Nonce <= h.rules.FirstNonce() {
		return
	}
	add := h.Checks.Openf
	if h.Nonces != nil && h.Nonces.First < starts[0].Nonce {
		add = h.Checks.Uncheckedf
	} else if h.Nonces != nil {
		return
	}
	add("coverage", "The seed was already in play when it was logged, so bets before nonce %d stay unproven.", starts[0].Nonce)
}

func (h *hearing) isStartedWith(start ledger.Logged, clientSeed string) bool {
	return start.Salt == "" && start.Client == api.ClientDigest(h.tag, h.seed.Hash, clientSeed)
}

func (h *hearing) pinnedClientSeed() (string, bool) {
	if h.Secret == nil {
		return "", false
	}
	return h.Secret.ClientSeed(h.seed.Operator, h.seed.Hash, h.seed.Commit.Rules), true
}

// assumeInputs fills in what the player need not type: the nonce of a game that has none, and the
// pinned client seed, but only where the operator has signed for it. A guess could accuse falsely.
func (h *hearing) assumeInputs() error {
	if h.game != nil && h.Nonces == nil {
		if h.game.UsesNonce() {
			return errors.New("a result needs the nonce of its bet: give it with --nonce")
		}
		h.Nonces = &derive.Range{First: h.rules.FirstNonce(), Last: h.rules.FirstNonce()}
	}
	if pinned, ok := h.pinnedClientSeed(); ok && h.ClientSeed == nil && h.tag != "" {
		starts := h.seed.StartsCovering(h.Nonces)
		if len(starts) > 0 && !slices.ContainsFunc(starts, func(s ledger.Logged) bool { return !h.isStartedWith(s, pinned) }) {
			h.ClientSeed = &pinned
		}
	}
	return nil
}

// usesClientSeed says whether the claim's game hashes one. Where it names no game, some games of
// the rules may and others not.
func (h *hearing) usesClientSeed() (some, all bool) {
	if h.game != nil {
		return h.game.UsesClientSeed(), h.game.UsesClientSeed()
	}
	return h.someUseClientSeed, h.allUseClientSeed
}

func (h *hearing) checkClientSeed() {
	if h.ClientSeed == nil || h.rules == nil {
		return
	}
	if some, all := h.usesClientSeed(); !some {
		h.Checks.Openf("client-seed", "The rules do not hash your client seed into this game, so it had no effect on the outcome.")
		return
	} else if !all {
		h.Checks.Openf("tuning", "Some games of these rules do not hash your client seed, so it had no effect on those.")
	}
	starts := h.seed.StartsCovering(h.Nonces)
	fits := func(start ledger.Logged) bool { return h.isStartedWith(start, *h.ClientSeed) }
	if h.Nonces == nil && slices.ContainsFunc(starts, fits) {
		starts = []ledger.Logged{starts[slices.IndexFunc(starts, fits)]}
	}
	wrong := slices.IndexFunc(starts, func(start ledger.Logged) bool { return !fits(start) })
	switch {
	case len(starts) == 0 || slices.ContainsFunc(starts, func(start ledger.Logged) bool { return start.Salt != "" }):
		h.Checks.Openf("client-seed", "The operator did not log which client seed it used, so that rests on your record.")
	case h.tag == "":
		h.Checks.Openf("client-seed", "The operator logged which client seed it used, but only the channel's tag can check that.")
	case slices.ContainsFunc(starts, func(start ledger.Logged) bool { return start.Disputed }):
		h.Checks.Openf("client-seed", "The client seed was logged with a key that is now disputed.")
	case wrong < 0:
		h.Checks.Provenf("client-seed", "The operator signed that it used your client seed from nonce %d on.", starts[0].Nonce)
	case h.mayYetChange(starts[wrong]):
		h.Checks.Uncheckedf("client-seed", "From nonce %d on the operator logged another client seed, and it has logged no change since.", starts[wrong].Nonce).
			Next = "A change may arrive late. Verify again once the seed is revealed."
	default:
		check := h.Checks.Failedf("client-seed", YourRecord, "From nonce %d on, the operator signed for another client seed than the one that you gave.", starts[wrong].Nonce)
		if h.isStartedWith(starts[wrong], strings.TrimSpace(*h.ClientSeed)) {
			check.Next = "It fits without the white space around your client seed."
		} else if len(starts) > 1 {
			check.Next = "The client seed changed within these nonces: verify each part with its own."
		}
	}
}

// mayYetChange reports whether a start that is still on its way could cover the claim's nonces.
func (h *hearing) mayYetChange(start ledger.Logged) bool {
	isLast := start.Nonce == h.seed.Starts[len(h.seed.Starts)-1].Nonce
	return isLast && (h.seed.Reveal == nil || h.seed.Reveal.Disputed || h.seed.Pending) && (h.Nonces == nil || h.Nonces.First > start.Nonce)
}

// checkSalt holds the salt that the player was shown against the logged one.
func (h *hearing) checkSalt() {
	starts := slices.DeleteFunc(h.seed.StartsCovering(h.Nonces), func(start ledger.Logged) bool { return start.Salt == "" })
	differs := func(start ledger.Logged) bool { return h.Salt != "" && start.Salt != h.Salt }
	if h.Nonces == nil && slices.ContainsFunc(starts, func(start ledger.Logged) bool { return !differs(start) }) {
		starts = slices.DeleteFunc(starts, differs)
	}
	wrong := slices.IndexFunc(starts, differs)
	switch {
	case len(starts) == 0: // OpenInputs says so, if the game needs one
	case slices.ContainsFunc(starts, func(start ledger.Logged) bool { return start.Disputed }):
		h.Checks.Uncheckedf("salt", "The salt was logged with a key that is now disputed.")
	case wrong >= 0 && h.seed.Envelope.Kind == derive.Pair && h.mayYetChange(starts[wrong]):
		h.Checks.Uncheckedf("salt", "The log shows another salt so far: %s.", starts[wrong].Salt).Next = "Verify again once the seed is revealed."
	case wrong >= 0:
		h.Checks.Failedf("salt", YourRecord, "The operator signed for another salt than the one that you gave: %s.", starts[wrong].Salt)
	default:
		check := h.Checks.Openf("salt", "The salt %s was logged on %s, but the log cannot show that the operator did not choose it.", starts[0].Salt, words.When(starts[0].Time))
		for _, later := range starts[1:] {
			check.Reason += fmt.Sprintf(" From number %d on, it was changed to %s.", later.Nonce, later.Salt)
		}
		if h.rules != nil && h.rules.SaltSource() != "" {
			check.Next = "Compare it with its source, which the rules give as: " + h.rules.SaltSource()
		}
	}
}

// checkOrder says what shows that the commitment came before the bets. Clocks can only warn.
func (h *hearing) checkOrder() {
	seed := h.seed
	if at := h.PlayedAt; !at.IsZero() && at.Add(clockSlack).Before(seed.Commit.Time) {
		h.Checks.Openf("time", "By your record you played on %s, before the hash was logged.", words.When(at)).Next = "Clocks and time zones differ, so this proves nothing by itself."
	} else if seed.Reveal != nil && seed.Envelope.Kind == derive.Pair && at.After(seed.Reveal.Time.Add(clockSlack)) {
		h.Checks.Openf("time", "By your record you played on %s, after the seed was revealed.", words.When(at)).Next = "Clocks and time zones differ, so this proves nothing by itself."
	}

	const advice = "Next time, run logcli pin on the hash before you play, and use the client seed that it prints."
	pinned, _ := h.pinnedClientSeed()
	_, hasInput := h.usesClientSeed()
	switch {
	case hasInput && h.Secret != nil && h.ClientSeed != nil && *h.ClientSeed == pinned:
		h.Checks.Provenf("order", "Your client seed was made from this hash, so the seed came first and cannot have been tuned to it.")
	case !h.isPinned():
		if hasInput {
			h.Checks.Openf("order", "Only the log's clock shows that the hash came before your client seed and your bets.").Next = advice
		} else {
			h.Checks.Openf("order", "Only the log's clock shows that the hash came before your bets.").Next = "Next time, run logcli pin on the hash before you play."
		}
	default:
		h.Checks.Provenf("order", "You saved the receipt on %s, before the reveal: bets after that came after the commitment.", words.When(h.Pin.SavedAt))
		if hasInput {
			h.Checks.Openf("tuning", "If the casino knew your client seed beforehand, it could have picked the seed to suit it.").Next = advice
		}
	}
}

// isPinned reports whether the player saved this seed's receipt before its reveal, and before the bet.
func (h *hearing) isPinned() bool {
	pin := h.Pin
	if pin == nil || pin.Receipt == nil || pin.Hash != h.seed.Hash || pin.Operator != h.seed.Operator || pin.Receipt.Index != h.seed.Commit.Entry {
		return false
	}
	saved, err := trust.ParseCheckpoint(pin.Receipt.Checkpoint)
	sealed := h.seed.Reveal == nil || h.seed.Reveal.Entry >= saved.Size || h.seed.Envelope.Kind == derive.Chain
	return err == nil && saved.Origin == h.seed.Checkpoint.Origin && sealed && (h.PlayedAt.IsZero() || h.PlayedAt.Add(clockSlack).After(pin.SavedAt))
}

// checkCount compares the nonces with the count of bets that came with the reveal.
func (h *hearing) checkCount() {
	reveal := h.seed.Reveal
	if reveal == nil || reveal.Disputed || reveal.Bets == api.Uncounted || h.Nonces == nil || h.rules == nil {
		return
	}
	if first := h.rules.FirstNonce(); h.Nonces.First < first || h.Nonces.Last-first >= uint64(reveal.Bets) {
		h.Checks.Openf("count", "The operator signed that this seed served %d bets, from nonce %d on, and these nonces go outside that.", reveal.Bets, first).
			Next = "If you really made such a bet, it may have been taken after the reveal: ask the casino."
	}
}

func (h *hearing) rollPair() error {
	if h.opening == "" {
		return nil // a check has said why
	}
	inputs := derive.Inputs{ServerSeed: h.opening, Params: h.Params}
	if h.ClientSeed != nil {
		inputs.ClientSeed = *h.ClientSeed
	} else if h.game.UsesClientSeed() {
		return errors.New("the rolls need your client seed: give it with --client-seed")
	}
	return h.roll(func(uint64) derive.Inputs { return inputs })
}
