package verify

import (
	"errors"
	"strings"

	"github.com/seedlog/seedlog/internal/present/words"
)

// Flaw is something about a history's records, apart from their seeds, that bears on its verdict.
type Flaw uint8

// The flaws.
const (
	NoSeedData        Flaw = iota // a bet in a game of the rules, with no hash and no seed
	NoHash                        // a bet with a nonce or a client seed, but no hash and no seed
	ForeignGame                   // a record with no seed data, in a game that the rules lack
	BadRow                        // a row that cannot be read
	UnreadFile                    // a file that cannot be read
	BadAmount                     // a stake, payout or target that cannot be read
	BadTime                       // a time that cannot be read, or could be read in two ways
	IdenticalRows                 // a record that seems to repeat another, though no id says that they are one bet
	DisputedBet                   // a bet that a file lacks, though it has that game and bets on both sides
	PayoutMisread                 // a payout that is plainly the multiplier or the profit
	PayoutMayBeProfit             // a win that is short by just its stake, as all in its file are
	OtherBase                     // tiles that count from another number than the rules do
	GuessedGame                   // a result that matches, in a game that nothing singles out
	MixedResults                  // a result that matches as the outcome, where others of its game are multipliers
	UnlikeCurrencies              // a bet whose records name its currency in ways that may not mean the same
	OtherUnit                     // a payout in another unit than its stake
	CalledOffWin                  // a bet that is marked as called off, and may have won
	FlawCount                     // the number of flaws
)

// AddFlaw counts so many records, or files, with a flaw.
func (t *Tally) AddFlaw(flaw Flaw, count int) {
	if count == 0 {
		return
	}
	var checks Checks
	records := words.Plural(count, "record")
	switch flaw {
	case PayoutMisread:
		checks.Openf(CheckPayout, "In %s, the column that was taken for the payout holds the multiplier or the profit, so they were not checked.", records).
			Advice = Advice{Step: NameColumn, About: "payout"}
	case PayoutMayBeProfit:
		checks.Doubtf(CheckPayout, "In %s, the win is short by just its stake. That is right only if the column holds the profit.", records).
			Advice = Advice{Step: NameColumn, About: "profit"}
	case OtherBase:
		checks.Openf(CheckRecords, "In %s, the tiles match only if they count from another number than the rules' do.", records).
			Next = "Check on the casino's board that they do."
	case GuessedGame:
		checks.Openf(CheckRecords, "It is not certain which game you played in %s, so the casino may have picked the formula that suits it.", records).
			Advice = Advice{Step: GiveForHistory, Input: InputGame}
	case MixedResults:
		checks.Openf(CheckRecords, "A game's results match as outcomes in %s, and some as multipliers, so the casino may have shown whichever pays less.",
			records).Next = "Check one export on its own."
	case UnlikeCurrencies:
		checks.Openf(CheckPayout, "Your files name the currency of %s differently, so a win may have been paid in another.", words.Plural(count, "bet")).
			Next = "Compare with your balance, or write each currency alike in all files."
	case OtherUnit:
		checks.Openf(CheckPayout, "In %s, the payout is in another unit than the stake, so a win may have been paid short.", records).
			Next = "Compare with your balance, or ask the casino for an export in one currency."
	case CalledOffWin:
		checks.Openf(CheckPayout, "The casino marked %s as cancelled or void, so a win may have been taken back.", records).
			Next = "Compare with your balance, then ask the casino why."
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
	case DisputedBet:
		checks.Openf(CheckRecords, "Your files disagree: one has %s that another lacks among its bets of that game, so the casino may have made some up.",
			words.Plural(count, "bet")).Next = "Check that you placed them, and audit your own record alone."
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
	check.isUnchecked = true
	if lack, lacks := errors.AsType[*MissingError](cause); lacks {
		check.Advice = Advice{Step: GiveForHistory, Input: lack.Input, About: lack.Name}
		if lack.Input == InputCasino {
			check.Advice = Advice{Step: NameCasino}
		}
	}
	t.addEach(checks, bets)
}

// AddUnreadHashes notes a file's columns of 64 hex digits that were not read. Where no other column
// gave the hash, one of them may be what the casino committed to.
func (t *Tally) AddUnreadHashes(file string, columns []string, lacksHash bool) {
	var checks Checks
	const unread = "In %.80s, 64 hex digits stand in a column that was not read: %.200s."
	if lacksHash {
		checks.Doubtf(CheckRecords, unread+" It may be the hash that the casino showed you.", file, strings.Join(columns, ", ")).
			Advice = Advice{Step: NameColumn, About: string(InputHash)}
	} else {
		checks.Remarkf(CheckRecords, unread, file, strings.Join(columns, ", "))
	}
	t.addEach(checks, 0)
}

// AddStraySeeds notes the revealed seeds that open no hash in the records.
func (t *Tally) AddStraySeeds(seeds []string, someAreSealed bool) {
	if len(seeds) == 0 {
		return
	}
	var checks Checks
	check := checks.Remarkf(CheckReveal, "Your files hold %s that no hash of these bets is made from, such as %.8s…", words.Plural(len(seeds), "seed"), seeds[0])
	if someAreSealed {
		check.Next = "If the casino revealed that for one of these hashes, it is not the seed that it committed to."
	}
	t.addEach(checks, 0)
}
