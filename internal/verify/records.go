package verify

import (
	"errors"

	"github.com/seedlog/seedlog/internal/present/words"
)

// Flaw is something about a history's records, apart from their seeds, that bears on its verdict.
type Flaw uint8

// The flaws.
const (
	Unpaid        Flaw = iota // a win with no payout
	PaidShort                 // a win with less than any such game pays
	NoSeedData                // a bet in a game of the rules, with no hash and no seed
	NoHash                    // a bet with a nonce or a client seed, but no hash and no seed
	ForeignGame               // a record with no seed data, in a game that the rules lack
	BadRow                    // a row that cannot be read
	UnreadFile                // a file that cannot be read
	BadAmount                 // a stake, payout or target that cannot be read
	BadTime                   // a time that cannot be read, or could be read in two ways
	IdenticalRows             // a record that seems to repeat another, though no id says that they are one bet
	FlawCount                 // the number of flaws
)

// AddFlaw counts so many records, or files, with a flaw.
func (t *Tally) AddFlaw(flaw Flaw, count int) {
	if count == 0 {
		return
	}
	var checks Checks
	const askCasino = "Compare with your balance, then ask the casino."
	records := words.Plural(count, "record")
	switch flaw {
	case Unpaid:
		checks.Doubtf(CheckPayout, "By your records, %s went unpaid.", words.Plural(count, "win")).Next = askCasino
	case PaidShort:
		checks.Doubtf(CheckPayout, "By your records, the casino paid short on %s.", words.Plural(count, "win")).Next = askCasino
	case NoSeedData:
		checks.Doubtf(CheckRecords, "Seed data is missing from %s of games that should have it, so those results may be made up.", records).
			Next = "Ask the casino for an export with the hash, client seed and nonce of every bet."
	case NoHash:
		checks.Doubtf(CheckRecords, "There is a nonce or a client seed, but no hash and no server seed, in %s.", records).
			Advice = Advice{Step: GiveForHistory, Input: InputHash}
	case ForeignGame:
		t.leftOut = count
		checks.Remarkf(CheckRecords, "The verdict leaves out %s with no seed data, as third-party games and sports bets have none.", records)
	case BadRow:
		checks.Doubtf(CheckRecords, "%s could not be read.", words.Plural(count, "row"))
	case UnreadFile:
		checks.Doubtf(CheckRecords, "%s could not be read.", words.Plural(count, "file"))
	case BadAmount:
		checks.Openf(CheckRecords, "The amounts in %s could not be read, so their payouts were not checked.", records)
	case BadTime:
		checks.Openf(CheckRecords, "The time in %s is unreadable or ambiguous, so it could not be fully checked.", records).
			Next = "Write times as in 2027-01-02T15:04:05Z."
	case IdenticalRows:
		checks.Openf(CheckNonce,
			"The same nonce and result stand again in %s. Those count as repeats, but the casino may have served a roll twice.",
			records).Next = "Check one export on its own, with ids or times."
	}
	t.addEach(checks, count)
}

// AddUnchecked counts bets whose outcomes could not be derived or compared, for that cause.
func (t *Tally) AddUnchecked(cause error, bets int) {
	var checks Checks
	check := checks.Doubtf(CheckResults, "%s", words.Sentence(cause.Error()))
	if lack, lacks := errors.AsType[*MissingError](cause); lacks {
		check.Advice = Advice{Step: GiveForHistory, Input: lack.Input, About: lack.Name}
	}
	t.addEach(checks, bets)
}
