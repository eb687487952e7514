package verify

import (
	"context"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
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
	// LacksClientSeed means that their records show none, as in a shared game.
	LacksClientSeed bool
	// ExpectsLog means that they take the casino to be in the log, so a hash that is not there is a doubt.
	ExpectsLog bool
	// IsAlone means that only the seed's own statements matter, so a shared game's other seeds are not looked up.
	IsAlone bool

	isTyped bool // by the player, and not read from a file or a link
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
	c.heedPin(pin)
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
		c.checkUnlogged(pin)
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
		showsNeighbour, err := c.showsNeighbour(ctx, run)
		if err != nil {
			return nil, err
		}
		c.checkOpening(&checks, run, showsNeighbour)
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
