package verify

import (
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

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
func (c *Case) checkUnlogged(pin *Pin) {
	const unfixed = "so nothing shows that the seed was fixed before you played."
	log, subject := c.judge.Log, c.subject
	isPinnedInLog := pin != nil && (log != nil || c.judge.AbsentFrom != "")
	switch {
	case c.unclear != nil:
		c.checks.Doubtf(CheckLogged, "It is unclear whose seed this is: %v.", c.unclear).Advice = Advice{Step: Give, Input: InputOperator}
	case c.isEndless(): // that depends on how its games link up
		return
	case subject.Hash == api.Hash{}, log == nil && subject.HashIsDerived && c.offlinePin == nil:
		c.checks.Doubtf(CheckLogged, "There is no hash to check against, so the casino may have made the seed up afterwards.").
			Advice = Advice{Step: c.give(), Input: InputHash}
	case isPinnedInLog && subject.Operator != "" && subject.Operator != pin.Operator:
		c.checks.Doubtf(CheckLogged, "You pinned this hash as a seed of %s, and not of %s.", pin.Operator, subject.Operator).
			Next = "If you played it at another casino, check it under that name. If not, ask yours why it uses a second name."
		return
	case isPinnedInLog:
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
