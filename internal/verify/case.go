package verify

import (
	"context"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Subject is what a player says of a server seed or a hash chain, apart from their bets.
type Subject struct {
	Hash     api.Hash // zero if they have none
	Operator string
	Tag      string // one that they know they used, so it can fail a check
	// OfferedTag came from someone else, as in a link. It counts only where it fits, and proves nothing.
	OfferedTag string
	// PublicTag is the name of the game, which is the tag of its channel if the game is shared.
	PublicTag string

	RulesID api.Hash      // of the rules that they expect and accept
	Rules   *derive.Rules // those rules, if they are at hand

	Era *casino.Era // what the casino has published of a chain, if that is not built in

	ServerSeed string // from their own files
	SecretSalt string // revealed with it, under rules whose hash is salted
	// HashIsDerived means that their records have only the seed, and Hash was made from it.
	HashIsDerived bool
	// ExpectsLog means that they take the casino to be in the log, so a hash that is not there is a doubt.
	ExpectsLog bool
	// IsAlone means that only the seed's own statements matter, so a shared game's other seeds are not looked up.
	IsAlone bool
}

// Case is one server seed or hash chain before the judge. It is not safe for concurrent use.
type Case struct {
	*Opened
	judge   *Judge
	subject Subject
	formula *formula           // never nil, though it may have no rules
	seed    *trust.Seed        // nil if no log shows it
	unclear error              // why not, if several operators have the hash
	absence trust.Completeness // how far the logs prove that they have no seed but those that they show
	checks  Checks             // those that hold whatever the bets are

	additions   []trust.Addition
	pinnedAdded []api.Hash            // those that the pinned client seed is made from
	mayBePinned map[string][]api.Hash // the same for each client seed that may yet prove to be the pinned one

	pin           *Pin   // of this very commitment
	pinnedClient  string // the client seed that a pin of it gives, if there is a secret
	tag           string // the one that names the seed's channel, if the player has it
	isUnconfirmed bool   // no name, pin or tag says that the log's operator is the player's casino
	isOwn         bool   // that tag is from the player's secret

	offlinePin     *OfflinePin
	lacksOnlyOrder bool // no log shows the seed, and all that speaks against it is that it may have come after the bets

	clockAhead, clockBehind string // how the log's clock is known to be wrong, if it is

	borders []uint64 // the nonces at which the log's word on the bets changes, rising
	chain   chain
	draw    *draw // nil unless the seed has a beacon's round
	table   table
}

// Open makes the case of a subject, given what the logs answer about its hash.
func (j *Judge) Open(ctx context.Context, subject Subject, found trust.Found) (*Case, error) {
	pin, err := j.pinOf(subject.Hash)
	if err != nil {
		return nil, err
	}
	c := &Case{judge: j, subject: subject, absence: found.Complete, checks: make(Checks, 0, 5)}
	c.offlinePin = j.offlinePinOf(subject.Hash)
	c.seed, c.unclear = c.choose(found.Seeds, pin)
	if err := c.place(ctx); err != nil {
		return nil, err
	}
	c.formula = j.formulaOf(c.seed, subject)
	c.draw = drawOf(c.seed, c.formula)
	c.Opened = c.open()
	if c.seed == nil {
		if c.IsChain() {
			c.chain.era = c.eraOf()
		}
		c.checkUnlogged(pin != nil)
		c.offerSuccessor(ctx)
		c.checkRules()
		c.checkPinnedRules()
		return c, nil
	}
	if pin.isOf(c.seed) {
		c.pin = pin
	}
	if subject.Operator == "" && pin == nil { // a tag may yet confirm it
		c.isUnconfirmed = true
		if c.mayBeCopycat() {
			c.onCommit.copycat = strings.Clone(c.seed.Operator)
		}
	}
	c.clockAhead, c.clockBehind = c.aheadFault(), c.behindFault()
	c.findBorders()
	c.checkLogged()
	c.checks.Complete(c.seed.Complete)
	c.checkJoining(pin)
	c.offerSuccessor(ctx)
	if err := c.checkChannel(ctx); err != nil {
		return nil, err
	}
	c.findPinned()
	c.checkRules()
	c.checkPinnedRules()
	return c, c.readTable(ctx)
}

// mayBeCopycat reports whether the player has something of their own that the log's operator may
// lack, or differ from, because it has only copied the hash. A chain's links are public.
func (c *Case) mayBeCopycat() bool {
	if c.subject.ServerSeed == "" && !c.judge.hasHistory() {
		return false
	}
	if c.IsChain() || c.isHashedOtherwise() {
		return true
	}
	namesOtherRules := c.subject.RulesID != api.Hash{} && !c.namesRules
	return derive.OpensInAnyEncoding(c.subject.Hash, c.subject.ServerSeed) && (c.seed.Reveal == nil || namesOtherRules)
}

// isHashedOtherwise reports whether a hash that is logged as a pair's is, for all that the player knows, a salted one or a chain's.
func (c *Case) isHashedOtherwise() bool {
	subject := &c.subject
	if named := c.judge.formulaOf(nil, *subject).rules; named != nil {
		if envelope := named.Envelope(); envelope.Kind == derive.Chain || envelope.Salted() {
			return !c.namesRules
		}
	}
	if subject.SecretSalt != "" {
		opening, _ := derive.FindOpening(subject.Hash[:], subject.ServerSeed, subject.SecretSalt)
		return opening.Salted
	}
	return casino.ChainOf(subject.Hash) != nil
}

// Seed returns what the log shows of the seed, or nil.
func (c *Case) Seed() *trust.Seed { return c.seed }

// IsPinned reports whether the player holds a pin of this very commitment.
func (c *Case) IsPinned() bool { return c.pin != nil }

// RulesName returns the name of the rules, or their id where a name could mislead.
func (c *Case) RulesName() string {
	switch {
	case c.Rules != nil && (c.seed == nil || c.Rules.IsBuiltin()):
		return c.Rules.Name()
	case c.seed != nil:
		return c.seed.Commit.Rules.String()
	}
	return ""
}

// choose picks the subject's seed among several operators' with its hash. Anyone can copy a hash,
// so it never guesses: the operator's name, the pin or the tag must tell.
func (c *Case) choose(seeds []*trust.Seed, pin *Pin) (*trust.Seed, error) {
	named := c.subject.Operator
	if named == "" && pin != nil {
		named = pin.Operator
	}
	if named != "" {
		seeds = slices.DeleteFunc(slices.Clone(seeds), func(seed *trust.Seed) bool { return seed.Operator != named })
	}
	switch len(seeds) {
	case 0:
		return nil, nil
	case 1:
		return seeds[0], nil
	}
	var tagged []*trust.Seed
	var names []string
	for _, seed := range seeds {
		names = append(names, seed.Operator)
		if isOnChannel(seed, c.subject.Tag) || isOnChannel(seed, c.judge.secretTag(seed.Operator)) {
			tagged = append(tagged, seed)
		}
	}
	if len(tagged) == 1 { // a public game's tag is no secret, so a copycat can have it too
		return tagged[0], nil
	}
	return nil, missing(InputOperator, "several operators have committed %s (%s, in that order)",
		c.subject.Hash.Short(), strings.Join(names, ", "))
}

func (c *Case) checkLogged() {
	seed := c.seed
	switch { // who published the rules does not matter: the commit names them by their hash
	case seed.Commit.Disputed:
		c.checks.Doubtf(CheckLogged, "This hash is in the log under %s's name (%s), but the key that signed it is revoked and disputed.",
			seed.Operator, seed.Cite(&seed.Commit)).Next = "Someone else may have signed it. Ask the casino."
	case seed.Commit.Contested:
		c.checks.Doubtf(CheckLogged, "This hash is in the log under %s's name (%s), but by a key that its earlier key has not vouched for.",
			seed.Operator, seed.Cite(&seed.Commit)).Next = "Someone else may have signed it. Ask the casino to vouch for that key, or to disown it."
	default:
		c.checks.Provenf(CheckLogged, "%s committed to this hash on %s (%s).",
			seed.Operator, words.When(seed.Commit.Time), seed.Cite(&seed.Commit))
	}
	c.checks.Witnessed(seed.Checkpoint)
	c.checks.seen(seed)
}

// seen adds the check that dates a commit by the witnesses' clocks, if the policy has a quorum.
func (c *Checks) seen(seed *trust.Seed) {
	if at := seed.SeenBy(&seed.Commit); !at.IsZero() {
		c.Provenf(CheckWitnessed, "Witnesses had seen the commitment to %s by %s.", seed.Hash.Short(), words.When(at))
	}
}

// Witnessed adds the check that says who has cosigned a checkpoint, and when. Whether a log needs
// witnesses is its user's choice of policy, so their lack lowers no grade.
func (c *Checks) Witnessed(checkpoint trust.Checkpoint) {
	var signers []string
	for _, cosignature := range checkpoint.Cosignatures {
		signers = append(signers, cosignature.Witness+" on "+words.When(cosignature.Time))
	}
	if signers == nil {
		c.Remarkf(CheckWitnessed, "The log is unwitnessed: nobody else vouches that it shows everyone the same history.")
	} else {
		c.Provenf(CheckWitnessed, "The log's history is cosigned by %s.", strings.Join(signers, ", "))
	}
}

const onlyASavedHash = "Only a hash that you saved yourself before the bets shows that."

// checkUnlogged says what it means that no log shows the seed.
func (c *Case) checkUnlogged(isPinned bool) {
	const unfixed = "so nothing shows that the seed was fixed before you played."
	log, subject := c.judge.Log, c.subject
	switch {
	case c.unclear != nil:
		c.checks.Doubtf(CheckLogged, "It is unclear whose seed this is: %v.", c.unclear).Advice = Advice{Step: Give, Input: InputOperator}
	case c.isEndless(): // that depends on how its games link up
		return
	case subject.Hash == api.Hash{}, log == nil && subject.HashIsDerived && c.offlinePin == nil:
		c.checks.Doubtf(CheckLogged, "There is no hash to check against, so the casino may have made the seed up afterwards.").
			Advice = Advice{Step: c.give(), Input: InputHash}
	case isPinned && (log != nil || c.judge.AbsentFrom != ""):
		c.checks.Doubtf(CheckLogged, "The log shows no commitment to this hash, though you hold a receipt for it.").
			Next = "If that is from this log, the log is hiding an entry: tell a monitor."
		return
	case log == nil && c.judge.AbsentFrom != "":
		c.checks.Openf(CheckLogged, "The log %s does not show this hash, "+unfixed, c.judge.AbsentFrom).Next = onlyASavedHash
	case log == nil:
		c.checks.Openf(CheckLogged, "No log was asked, "+unfixed).Next = onlyASavedHash
	case !c.absence.IsDated():
		check := c.checks.Doubtf(CheckLogged, "The log %s shows no commitment to this hash%s. That is its word, and accuses nobody.",
			c.judge.Logs().Name(), byOperator(subject.Operator))
		check.Advice = Advice{Step: AuditWithoutLog}
	case subject.ExpectsLog || subject.ServerSeed == "" || !c.absence.IsProven():
		check := c.checks.Doubtf(CheckLogged, "The log %s shows no commitment to this hash%s%s.",
			c.judge.Logs().Name(), byOperator(subject.Operator), c.absence.OfNone())
		check.Advice = Advice{Step: AuditWithoutLog}
	case subject.Operator != "":
		c.checks.Openf(CheckLogged, "The log %s knows no casino named %s, "+unfixed, c.judge.Logs().Name(), subject.Operator).
			Next = "Check the name, or leave it out to see whether anyone has logged this hash."
	default:
		c.checks.Openf(CheckLogged, "The log %s proves that it did not have this hash as of %s, "+unfixed,
			c.judge.Logs().Name(), words.When(c.absence.AsOf)).
			Next = "If the casino says that it uses this log, ask it why."
	}
	c.lacksOnlyOrder = log == nil || c.checks.Grade() == GradeMatches
}

// give returns the step that asks for an input: of one claim, or of a history.
func (c *Case) give() Step {
	if c.judge.hasHistory() {
		return GiveForHistory
	}
	return Give
}

// Run is some bets under one seed that share every input but their nonces.
type Run struct {
	Game       *derive.Game  // nil if the bets name none that the rules have
	Nonces     *derive.Range // for a chain, game numbers; nil if the bets have none
	ServerSeed string        // of a pair, as the casino showed it
	SecretSalt string        // shown with it; "" for the subject's
	Link       LinkState     // of a chain
	ByHash     bool          // the games' own hashes gave their numbers, and not the record
	ClientSeed *string
	Salt       string
	Round      ShownRound
	At         Moment // of one of the bets, which all have the same Timing
}

// Check returns the checks of the seed and of a run of bets under it, apart from their results and
// their numbering. An empty run checks the seed alone.
func (c *Case) Check(ctx context.Context, run Run) (Checks, error) {
	c.settlePinned(run.ClientSeed)
	checks := append(make(Checks, 0, len(c.checks)+6), c.checks...)
	if c.IsChain() {
		c.checkLink(&checks, run)
	} else {
		c.checkOpening(&checks, run)
	}
	if err := c.checkOtherPins(ctx, &checks, run); err != nil {
		return nil, err
	}
	c.checkOtherOfflinePins(&checks, run)
	if c.seed == nil {
		c.checkOfflinePin(&checks, run)
	} else {
		c.checkCoverage(&checks, run)
		c.checkWasPlayed(&checks, run)
		c.checkClientSeed(&checks, run)
		c.checkSalt(&checks, run)
		c.checkTime(&checks, run)
		c.checkOrder(&checks, run)
		c.checkAdded(&checks, run)
	}
	if c.isDrawn(run.Game) {
		c.checkDraw(&checks, run)
		c.checkShownDraw(&checks, run)
	} else {
		c.checkShownRound(&checks, run)
	}
	c.checkParameters(&checks, run.Game)
	return c.judge.advised(checks), nil
}
