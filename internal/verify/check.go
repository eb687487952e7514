package verify

import "fmt"

// CheckID says what a check is about. Programs may rely on it, and on nothing in a check's words.
type CheckID string

// The checks of a seed and of the bets under it. Evidence adds the kind of its claim.
const (
	CheckLogged     CheckID = "logged"
	CheckWitnessed  CheckID = "witnessed"
	CheckComplete   CheckID = "complete"
	CheckOperator   CheckID = "operator"
	CheckChannel    CheckID = "channel"
	CheckPassedOver CheckID = "passed-over"
	CheckRules      CheckID = "rules"
	CheckAdded      CheckID = "added"
	CheckShape      CheckID = "shape"
	CheckMismatch   CheckID = "mismatch"
	CheckReveal     CheckID = "reveal"
	CheckServerSeed CheckID = "server-seed"
	CheckSealed     CheckID = "sealed"
	CheckCoverage   CheckID = "coverage"
	CheckClientSeed CheckID = "client-seed"
	CheckPin        CheckID = "pin"
	CheckOfflinePin CheckID = "offline-pin"
	CheckSalt       CheckID = "salt"
	CheckBeacon     CheckID = "beacon"
	CheckParameters CheckID = "parameters"
	CheckTime       CheckID = "time"
	CheckClock      CheckID = "clock"
	CheckOrder      CheckID = "order"
	CheckTuning     CheckID = "tuning"
	CheckNonce      CheckID = "nonce"
	CheckCount      CheckID = "count"
	CheckResults    CheckID = "results"
	CheckPayout     CheckID = "payout"
	CheckOdds       CheckID = "odds"
	CheckRecords    CheckID = "records"
	CheckLink       CheckID = "link"
	CheckFile       CheckID = "file"
	CheckSigner     CheckID = "signer"
	CheckDisputed   CheckID = "disputed"
	CheckSuccessor  CheckID = "successor"
	CheckFork       CheckID = "fork"
)

// State is how a check came out.
type State string

// The states of a check.
const (
	Proven State = "proven"
	Failed State = "failed"
	Open   State = "open" // neither: the evidence at hand cannot tell
)

// Basis says what a failed check rests on.
type Basis string

// The bases of a failure.
const (
	Signed     Basis = "signed" // statements in the log, which anyone can check
	YourRecord Basis = "record" // the log against what the user supplied, which may hold a slip
)

// Check is one line of a verdict.
type Check struct {
	ID     CheckID `json:"id"`
	State  State   `json:"state"`
	Grade  Grade   `json:"grade"` // the best that a verdict with this check can have
	Reason string  `json:"reason"`
	Next   string  `json:"next,omitempty"` // what the reader can do about it
	Basis  Basis   `json:"basis,omitempty"`
	// Advice stands in for Next where the words depend on the front end, until the judge asks its Adviser.
	Advice Advice `json:"-"`

	wording     string // the Reason without its figures
	isUnchecked bool   // it counts bets that could not be checked
}

// Label says in a word how the check came out, and so what it does to the grade.
func (c Check) Label() string {
	switch {
	case c.Grade == GradeUnproven:
		return "doubt"
	case c.Grade == GradeProven && c.State == Open:
		return "note"
	}
	return string(c.State)
}

// Checks is a checklist. The methods that add a check return it, so that its advice can be set at once.
type Checks []Check

// Provenf adds a check that is proven.
func (c *Checks) Provenf(id CheckID, format string, args ...any) *Check {
	return c.add(Check{ID: id, State: Proven, Grade: GradeProven}, format, args...)
}

// Remarkf adds an open check that leaves the casino no move, and so lowers no grade.
func (c *Checks) Remarkf(id CheckID, format string, args ...any) *Check {
	return c.add(Check{ID: id, State: Open, Grade: GradeProven}, format, args...)
}

// Openf adds an open check for a cheat that is not ruled out, though nothing points to it.
func (c *Checks) Openf(id CheckID, format string, args ...any) *Check {
	return c.add(Check{ID: id, State: Open, Grade: GradeMatches}, format, args...)
}

// Doubtf adds an open check for what cannot be checked, or points to a cheat without proving it.
func (c *Checks) Doubtf(id CheckID, format string, args ...any) *Check {
	return c.add(Check{ID: id, State: Open, Grade: GradeUnproven}, format, args...)
}

// Failedf adds a check that has failed.
func (c *Checks) Failedf(id CheckID, basis Basis, format string, args ...any) *Check {
	return c.add(Check{ID: id, State: Failed, Grade: GradeFailed, Basis: basis}, format, args...)
}

func (c *Checks) add(check Check, format string, args ...any) *Check {
	check.wording = format
	check.Reason = format // fixed words are shared, as a history may have a seed for every bet
	if len(args) > 0 {
		check.Reason = fmt.Sprintf(format, args...)
	}
	*c = append(*c, check)
	return &(*c)[len(*c)-1]
}

// Grade returns the worst grade of the checks. With none, nothing is proven.
func (c Checks) Grade() Grade {
	if len(c) == 0 {
		return GradeUnproven
	}
	return c.Worst().Grade
}

// Worst returns the check that a reader should hear of first. There must be one.
func (c Checks) Worst() *Check {
	worst := &c[0]
	for i := range c {
		if c[i].Compare(worst) < 0 {
			worst = &c[i]
		}
	}
	return worst
}

// Has reports whether a check with that id is in that state.
func (c Checks) Has(id CheckID, state State) bool {
	for i := range c {
		if c[i].ID == id && c[i].State == state {
			return true
		}
	}
	return false
}

// urgency ranks the checks of one grade: money first, then what points to a cheat, then what is
// merely not known. Others follow.
var urgency = func() map[CheckID]int {
	order := []CheckID{
		CheckPayout, CheckDisputed, CheckMismatch, CheckServerSeed, CheckPin, CheckTime, CheckSealed, CheckResults, CheckRules, CheckAdded, CheckShape, CheckLogged,
		CheckReveal, CheckComplete, CheckCoverage, CheckParameters, CheckBeacon, CheckSalt, CheckRecords, CheckWitnessed, CheckClientSeed,
		CheckTuning, CheckPassedOver, CheckOrder, CheckChannel, CheckCount, CheckNonce,
	}
	ranks := make(map[CheckID]int, len(order))
	for i, id := range order {
		ranks[id] = len(order) - i
	}
	return ranks
}()

// Compare orders checks for a reader, the worst first.
func (c *Check) Compare(other *Check) int {
	if c.Grade != other.Grade {
		return int(c.Grade) - int(other.Grade)
	}
	return urgency[other.ID] - urgency[c.ID]
}
