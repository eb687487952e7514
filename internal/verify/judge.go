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

// Judge weighs claims against seeds. It keeps the rules that it has parsed, so it is not safe for
// concurrent use. The zero Judge is ready.
type Judge struct {
	Progress trust.Progress

	formulas map[api.Hash]formula
}

type formula struct {
	rules      *derive.Rules
	unreadable error
	unsafe     error

	someUseClientSeed, allUseClientSeed bool // of its games
}

func (j *Judge) formulaOf(seed *trust.Seed) formula {
	f, known := j.formulas[seed.Commit.Rules]
	if known {
		return f
	}
	var builtin bool
	if f.rules, builtin = derive.BuiltinByID(seed.Commit.Rules); !builtin {
		if f.rules, f.unreadable = derive.Parse([]byte(seed.Rules.Document)); f.unreadable == nil {
			f.unsafe = f.rules.Unsafe()
		}
	}
	if f.rules != nil {
		f.allUseClientSeed = true
		for _, name := range f.rules.Games() {
			game, err := f.rules.Game(name)
			uses := err == nil && game.UsesClientSeed()
			f.someUseClientSeed, f.allUseClientSeed = f.someUseClientSeed || uses, f.allUseClientSeed && uses
		}
	}
	if j.formulas == nil {
		j.formulas = map[api.Hash]formula{}
	}
	j.formulas[seed.Commit.Rules] = f
	return f
}

// Rules returns the rules that a seed was committed under, or why this program cannot read them.
func (j *Judge) Rules(seed *trust.Seed) (*derive.Rules, error) {
	f := j.formulaOf(seed)
	return f.rules, f.unreadable
}

// hearing is one verdict in the making.
type hearing struct {
	*Verdict
	*Claim
	formula
	seed     *trust.Seed
	progress trust.Progress

	tag     string // the one that names the seed's channel, or ""
	game    *derive.Game
	opening string // the server seed, once it is known to open the commitment
}

func (j *Judge) hear(seed *trust.Seed, claim Claim) *hearing {
	h := &hearing{
		Verdict: &Verdict{Hash: seed.Hash, Operator: seed.Operator, Phase: seed.Phase, Rules: seed.Commit.Rules.String(), Seed: seed},
		Claim:   &claim, formula: j.formulaOf(seed), seed: seed, progress: j.Progress,
	}
	if h.rules != nil && h.rules.IsBuiltin() {
		h.Verdict.Rules = h.rules.Name()
	}
	h.checkLogged()
	h.checkChannel()
	h.checkRules()
	return h
}

// close ends every hearing.
func (h *hearing) close() {
	if h.seed.IsDisputed(h.Nonces) {
		h.Checks.Discount(h.seed)
	}
}

// Verdict checks a claim, and derives its rolls. An error is bad input.
func (j *Judge) Verdict(seed *trust.Seed, claim Claim) (*Verdict, error) {
	if err := claim.checkNonces(); err != nil {
		return nil, err
	}
	h := j.hear(seed, claim)
	defer h.close()
	isChain := seed.Envelope.Kind == derive.Chain
	wantsRolls := claim.Nonces != nil || len(claim.Expect) > 0 || (isChain && claim.ServerSeed != "")
	if wantsRolls && h.rules != nil {
		var err error
		if h.game, err = h.rules.Game(claim.Game); err != nil {
			return nil, err
		}
		h.Verdict.Game = h.game.Name()
	}
	if isChain {
		return h.Verdict, h.judgeChain()
	}
	if err := h.assumeInputs(); err != nil {
		return nil, err
	}
	if err := h.checkPair(); err != nil || h.game == nil {
		return h.Verdict, err
	}
	return h.Verdict, h.rollPair()
}

// Checks is Verdict for a seed pair without the rolls, for a caller that derives many itself. The
// claim's Nonces may span any range, and its Game and Expect play no part.
func (j *Judge) Checks(seed *trust.Seed, claim Claim) (*Verdict, error) {
	if seed.Envelope.Kind == derive.Chain {
		return nil, errors.New("a chain's games need a verdict each")
	}
	h := j.hear(seed, claim)
	defer h.close()
	return h.Verdict, h.checkPair()
}

// Salt returns only the check of the salts that are logged for some nonces, if there are any.
func (j *Judge) Salt(seed *trust.Seed, nonces derive.Range) Checks {
	h := &hearing{Verdict: &Verdict{}, Claim: &Claim{Nonces: &nonces}, formula: j.formulaOf(seed), seed: seed}
	h.checkSalt()
	return h.Checks
}

// BeforePlay checks that a seed is fit to be played with: logged, and neither revealed nor retired.
func (j *Judge) BeforePlay(seed *trust.Seed, claim Claim) *Verdict {
	h := j.hear(seed, claim)
	h.close() // that its turn is over is so whoever signed for it, and accuses nobody
	const askForAnother = "Do not play with it. Ask the casino for a new seed."
	switch {
	case seed.Phase == ledger.Revealed:
		h.Checks.Failedf("sealed", Signed, "This seed was already revealed, on %s.", words.When(seed.Reveal.Time)).Next = askForAnother
	case slices.ContainsFunc(seed.Mismatches, func(bad ledger.Logged) bool { return !bad.Disputed }):
		h.Checks.Failedf("sealed", Signed, "The operator has already tried to reveal this seed, with one that does not match.").Next = askForAnother
	case seed.Phase == ledger.Retired || seed.Phase == ledger.Abandoned:
		h.Checks.Failedf("sealed", Signed, "This seed is %s: its turn on its channel is over.", seed.Phase).Next = askForAnother
	case len(seed.Mismatches) > 0:
		h.Checks.Uncheckedf("sealed", "A disputed key has signed a wrong reveal of this seed.").Next = askForAnother
	case seed.Pending:
		h.Checks.Uncheckedf("sealed", "The log has newer statements on this seed, which its witnesses have not cosigned yet.").Next = "Try again shortly."
	case seed.Reveal != nil:
		h.Checks.Provenf("sealed", "The log shows no reveal of this chain past game %d.", seed.Starts[0].Nonce+uint64(seed.Reveal.Bets)-1)
	default:
		h.Checks.Provenf("sealed", "The log shows no reveal of this seed.")
	}
	return h.Verdict
}

func (h *hearing) checkLogged() {
	commit := h.seed.Commit
	if commit.Disputed { // who published the rules does not matter: the commit names them by their hash
		h.Checks.Uncheckedf("logged", "This hash is in the log under %s's name (entry %d), but the key that signed it is revoked and disputed.", h.seed.Operator, commit.Entry).
			Next = "Someone else may have signed it. Ask the casino."
	} else {
		h.Checks.Provenf("logged", "%s committed to this hash on %s (entry %d).", h.seed.Operator, words.When(commit.Time), commit.Entry)
	}
	h.Checks.Witnessed(h.seed.Checkpoint)
}

// Witnessed adds the check that says who has cosigned a checkpoint, and when.
func (c *Checks) Witnessed(checkpoint trust.Checkpoint) {
	var cosigners []string
	for _, cosignature := range checkpoint.Cosignatures {
		cosigners = append(cosigners, cosignature.Witness+" on "+words.When(cosignature.Time))
	}
	if cosigners == nil {
		c.Openf("witnessed", "The log is unwitnessed: nobody else vouches that it shows everyone the same history.")
	} else {
		c.Provenf("witnessed", "The log's history is cosigned by %s.", strings.Join(cosigners, ", "))
	}
}

func (h *hearing) checkChannel() {
	tag, fits := h.tagFor(h.seed)
	switch {
	case fits:
		h.tag = tag
		h.Checks.Provenf("channel", "It is seed %d of your channel, and the log allows no other at that place.", h.seed.Commit.Seq)
	case h.Tag != "":
		next := "The casino gave you a seed that was not set aside for you, or the tag is mistyped."
		if api.Channel(h.seed.Operator, strings.TrimSpace(h.Tag)) == h.seed.Commit.Channel {
			next = "It fits without the white space around the tag."
		}
		h.Checks.Failedf("channel", YourRecord, "This seed is not on the channel of the tag that you gave.").Next = next
	default:
		h.Checks.Openf("channel", "Nothing shows that this seed was set aside for you, so it may be one of many that the casino chose from.").
			Next = "Pass the tag that you play under, or give the casino your own (logcli tag " + h.seed.Operator + ")."
	}
}

func (h *hearing) checkRules() {
	id := h.seed.Commit.Rules
	show := "Read them with: logcli rules show " + id.String()
	switch {
	case h.Claim.Rules != api.Hash{} && h.Claim.Rules != id:
		h.Checks.Failedf("rules", YourRecord, "The seed was committed under other rules than you expected: %s.", h.Verdict.Rules).Next = show
	case h.unreadable != nil:
		h.Checks.Uncheckedf("rules", "This program cannot read the rules that the seed was committed under: %v.", h.unreadable)
	case h.unsafe != nil:
		h.Checks.Failedf("rules", Signed, "The seed was committed under unsafe rules: %v.", h.unsafe).Next = show
	case h.rules.IsBuiltin():
		h.Checks.Provenf("rules", "The formula was fixed along with the hash: the built-in rules %q.", h.rules.Name())
	default:
		h.Checks.Openf("rules", "The formula was fixed along with the hash, but the rules are the operator's own and not built in.").Next = show
	}
}

// checkMismatches reports the reveals that did not open the commitment. After a good one they stay
// on record, but no longer put a result in doubt.
func (h *hearing) checkMismatches(madeGood bool) (failed bool) {
	for _, bad := range h.seed.Mismatches {
		reason := fmt.Sprintf("On %s (entry %d) the operator signed a reveal that does not match the hash: a mismatch.", words.When(bad.Time), bad.Entry)
		switch {
		case bad.Disputed:
			h.Checks.Openf("mismatch", "%s The key that signed it is disputed.", reason)
		case madeGood:
			h.Checks.Openf("mismatch", "%s It stays on record beside the right one.", reason)
		default:
			h.Checks.Failedf("mismatch", Signed, "%s", reason).Next = "Keep the evidence: logcli proof " + h.seed.Hash.String() + " --full --out seed.bundle"
			failed = true
		}
	}
	return failed
}

// checkUnrevealed says why there is no reveal. Only a monitor can show that there is none.
func (h *hearing) checkUnrevealed(what string) {
	seed := h.seed
	switch {
	case seed.Pending:
		h.Checks.Uncheckedf("reveal", "The log has newer statements on %s, which its witnesses have not cosigned yet.", what).Next = "Try again shortly."
	case seed.Phase == ledger.Abandoned:
		h.Checks.Uncheckedf("reveal", "On %s the operator declared %s %s, so no result under it can be checked.", words.When(seed.Abandon.Time), what, seed.Abandon.Reason).
			Next = "If you played with it, ask the casino why."
	case seed.Phase == ledger.Retired:
		h.Checks.Uncheckedf("reveal", "The channel has moved on, but the log shows no reveal of %s.", what).
			Next = "A reveal may arrive late. If it stays away, ask the casino: monitors report such seeds."
	case seed.Commit.RevealBy != 0:
		h.Checks.Uncheckedf("reveal", "The log shows no reveal of %s yet. The operator promised one by %s.", what, words.When(time.Unix(seed.Commit.RevealBy, 0)))
	case seed.Envelope.Kind == derive.Chain:
		h.Checks.Uncheckedf("reveal", "The log shows no reveal of %s yet.", what).Next = "Pass the game's own hash as the server seed, or try again later."
	default:
		h.Checks.Uncheckedf("reveal", "The log shows no reveal of %s yet.", what).Next = "Rotate your seed at the casino, then verify again."
	}
}
