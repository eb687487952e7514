package audit

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// examiner derives bets' outcomes. Each goroutine has its own.
type examiner struct {
	*Audit
	judge  verify.Judge
	logged *trust.Seed   // the seed that it is hearing, if the log shows it
	checks verify.Checks // those of the last run that it added

	run      *Run // the one that setups are for
	setups   map[uint32]*setup
	last     *setup // most bets are of the same kind as the one before
	lastKind uint32
}

func (a *Audit) newExaminer() *examiner { return &examiner{Audit: a, setups: map[uint32]*setup{}} }

// setup is a game that is ready to roll one kind of bet of a run, or the reason why it is not.
type setup struct {
	game   *derive.Game
	inputs derive.Inputs
	roller *derive.Roller // nil while the seed is unknown
	terms  terms
	used   bool // it has verified a bet

	status Status
	reason string
}

func (e *examiner) setupOf(s *seed, b *bet) *setup {
	if run := s.Runs[b.run]; run != e.run {
		e.run = run
		clear(e.setups)
	} else if b.kind == e.lastKind {
		return e.last
	}
	set := e.setups[b.kind]
	if set == nil {
		k := *e.kindOf(b)
		k.game = cmp.Or(k.game, s.unnamed)
		set = newSetup(s, e.run, k)
		e.setups[b.kind] = set
	}
	e.last, e.lastKind = set, b.kind
	return set
}

func newSetup(s *seed, run *Run, k kind) *setup {
	game, err := s.rules.Game(k.game)
	switch {
	case err != nil && k.game == "":
		return &setup{status: Unsupported, reason: "The records do not name their game: give it with --game."}
	case err != nil:
		return &setup{status: Unsupported, reason: fmt.Sprintf("The rules %s have no game %.40q.", s.Rules, k.game)}
	case k.layout == records.Opaque:
		return &setup{status: Unsupported, reason: fmt.Sprintf("These %s records hold their result in a form that this program cannot read.", game.Name())}
	}
	set := &setup{game: game, inputs: derive.Inputs{ServerSeed: s.opening, ClientSeed: run.ClientSeed, Salt: run.salt}, terms: termsOf(game)}
	given := k.settings()
	for _, param := range game.Params() {
		if set.inputs.Params == nil {
			set.inputs.Params = map[string]string{}
		}
		set.inputs.Params[param.Name] = given.Get(param.Name)
	}
	switch {
	case s.opening == "" && s.links == nil:
	case game.UsesClientSeed() && run.ClientSeed == "":
		set.status, set.reason = NoSeedData, "The records have no client seed: name its column with --column, or give it with --client-seed."
	case game.UsesSalt() && run.salt == "":
		set.status, set.reason = NoSeedData, "Neither the records nor a log hold the salt: give it with --salt."
	case s.links == nil:
		if set.roller, err = game.Roller(set.inputs); err != nil {
			set.status, set.reason = Unsupported, fmt.Sprintf("The game cannot be rolled: %v.", err)
		}
	}
	return set
}

// ruling is what became of a bet.
type ruling struct {
	status  Status
	reason  string
	setup   *setup         // nil without rules
	outcome derive.Outcome // valid until the next roll; empty if there was none
	differs bool           // the outcome is not the record's result
}

// examine holds a bet against its seed. It gives the same answer every time, so nothing but the
// status needs to be kept.
func (e *examiner) examine(s *seed, b *bet) ruling {
	run := s.Runs[b.run]
	f := ruling{status: Verified}
	if s.rules != nil {
		f = e.compare(s, b)
	}
	// A result that differs under a seed that opens the hash is a mismatch whatever else is open,
	// unless a thief may have chosen the formula or the salt.
	overruled := f.status == Verified || f.status == NoSeedData || (f.status == Mismatch && run.disputed)
	if run.ceiling == Mismatch || (run.ceiling != Verified && overruled) {
		f.status, f.reason, f.differs = run.ceiling, run.obstacle.Reason, false
	}
	return f
}

// compare says Verified where nothing speaks against it. The run's checks have the last word.
func (e *examiner) compare(s *seed, b *bet) ruling {
	set := e.setupOf(s, b)
	f := ruling{status: set.status, reason: set.reason, setup: set}
	if f.reason != "" {
		return f
	}
	roller := set.roller
	if link, known := s.links[b.nonce]; known {
		set.inputs.ServerSeed = link.String()
		roller, _ = set.game.Roller(set.inputs) // without one the bet stays unchecked
	}
	var err error
	switch {
	case !b.hasNonce && (set.game.UsesNonce() || s.links != nil):
		f.status, f.reason = NoSeedData, "The records have no nonce: name its column with --column nonce=HEADER."
		return f
	case roller == nil && e.run.ceiling == Verified:
		f.status, f.reason = Unsupported, "The game cannot be rolled with the parameters in these records."
		return f
	case roller == nil:
		f.status = Verified
		return f
	}
	if f.outcome, err = roller.Roll(b.nonce); err != nil {
		f.status, f.reason = Unsupported, fmt.Sprintf("The rules give no outcome: %v.", err)
		return f
	}
	switch same, err := matches(f.outcome, e.resultOf(s, b), s.links != nil); {
	case err != nil:
		f.status, f.reason = BadRow, unreadable(e.bets.result(b), set.game)
	case same:
		f.status = Verified
	default:
		f.status, f.differs = Mismatch, true
	}
	return f
}

// unreadable does not quote the cell, which may be anything that slipped into its place.
func unreadable(result string, game *derive.Game) string {
	switch {
	case result == "":
		return "it has no result"
	case game.Display().Depth > 0:
		return "its result is not a whole result of " + game.Name() + " with these parameters"
	case strings.Contains(result, ","):
		return "the comma in its result is ambiguous: write it with a decimal point and no grouping"
	}
	return "its result is not a number: if another column holds the roll, name it with --column result=HEADER"
}

// matches also takes the bounds that a crash bet gives in place of the round's multiplier.
func matches(outcome derive.Outcome, result string, isChain bool) (bool, error) {
	if point, isNumber := outcome.Number(); isChain && isNumber {
		if text, found := strings.CutPrefix(result, "<"); found {
			bound, err := strconv.ParseFloat(text, 64)
			return point <= bound, err // sites differ on who wins a tie
		}
		if text, found := strings.CutPrefix(result, ">="); found {
			bound, err := strconv.ParseFloat(text, 64)
			return point >= bound-0.011, err // it comes from a rounded payout
		}
	}
	return outcome.Matches(result)
}

// resultOf returns a bet's result in the numbering of the rules.
func (e *examiner) resultOf(s *seed, b *bet) string {
	result := e.bets.result(b)
	if !s.fromZero || e.kindOf(b).layout != records.AnyBase {
		return result
	}
	tiles := strings.FieldsFunc(result, func(r rune) bool { return r < '0' || r > '9' })
	for i, tile := range tiles {
		number, _ := strconv.Atoi(tile) // too large a one matches nothing either way
		tiles[i] = strconv.Itoa(number + 1)
	}
	return strings.Join(tiles, " ")
}

func (a *Audit) isPresumed(s *seed, b *bet) bool {
	return s.presumed || a.kindOf(b).layout != records.Certain
}

// decide examines a bet and keeps the answer.
func (e *examiner) decide(s *seed, b *bet) {
	f := e.examine(s, b)
	if b.status = f.status; f.status == Mismatch && e.isPresumed(s, b) && (f.differs || (s.presumed && s.Runs[b.run].obstacle.ID == "server-seed")) {
		b.flags |= doubtful
	}
	if run := s.Runs[b.run]; f.status == Verified && !f.setup.used {
		f.setup.used = true
		run.Checks.OpenInputs(f.setup.game)
	}
	if b.payout == 0 && b.stake > 0 && f.setup != nil && f.status != BadRow && f.setup.terms.won(e.rollOf(b, f), b.target, e.kindOf(b).direction) {
		b.flags |= unpaid
	}
}

// learnConventions settles what the records leave unsaid, once for the whole seed so that a casino
// cannot have it both ways: the reading under which most of a sample of its bets match.
func (e *examiner) learnConventions(s *seed) {
	if s.rules == nil || s.opening == "" {
		return
	}
	const sampleSize = 32
	var unnamed, anyBase []*bet
	for _, index := range s.bets {
		b := e.bets.at(index)
		if k := e.kindOf(b); k.game == "" && len(unnamed) < sampleSize {
			unnamed = append(unnamed, b)
		} else if k.layout == records.AnyBase && len(anyBase) < sampleSize {
			anyBase = append(anyBase, b)
		}
	}
	mostMatch := func(sample []*bet) bool {
		matched := 0
		for _, b := range sample {
			if e.compare(s, b).status == Verified {
				matched++
			}
		}
		e.run = nil
		return matched > 0 && 2*matched >= len(sample)
	}
	if s.fromZero = true; !mostMatch(anyBase) {
		s.fromZero = false
	}
	if len(unnamed) > 0 && len(s.rules.Games()) > 1 {
		// Only dice is guessed: its rolls are too many to match by chance.
		if s.unnamed = "dice"; !mostMatch(unnamed) {
			s.unnamed = ""
		}
	}
}
