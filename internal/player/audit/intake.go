package audit

import (
	"math"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// intake is the audit as a records.Sink.
type intake struct{ *Audit }

func (a intake) Seed(seed string) { a.revealed = append(a.revealed, strings.Clone(seed)) }

func (a intake) BadRow(line int, cause string) {
	a.flaws[verify.BadRow]++
	a.addProblem(Problem{File: a.sources[len(a.sources)-1].name, Line: line, Cause: cause})
}

func (a intake) Link(number uint64, hash string) {
	if link, err := api.ParseHash(hash); err == nil {
		a.linkNumbers[link] = number
	}
}

func (a intake) Columns(usage records.Usage) { a.sources[len(a.sources)-1].usage = usage }

func (a intake) Bet(r *records.Record) {
	switch {
	case len(r.ID) > math.MaxUint8 || len(r.Result) > math.MaxUint16 || len(r.Picks) > maxPicksLength:
		a.BadRow(r.Line, "its id, its result or its picks are too long to be such")
		return
	case a.bets.isFull():
		a.tooLarge = true
		return
	}
	playIndex, p := a.plays.find(a.playKeyOf(r), a.newPlay)
	if p.err != nil {
		a.BadRow(r.Line, p.err.Error())
		return
	}
	kindIndex, _ := a.kinds.find(kind{
		game: r.Game, params: r.Params, currency: r.Currency, certainty: r.Certainty, payment: r.Payment, direction: r.Direction,
		hasPicks: r.Picks != "", picksAreSteps: r.PicksAreSteps, cashedOut: r.CashedOut, hasBadTime: r.BadTime,
		isUnsettled: r.IsUnsettled, others: r.Others,
	}, newKind)
	b := bet{
		nonce: r.Nonce, stake: r.Stake, payout: r.Payout, target: r.Target, time: uint32(r.Time), timeDays: r.TimeDays,
		line: uint32(r.Line), play: playIndex, kind: kindIndex, status: NoSeedData,
		statedStake: r.Stake, profit: r.Profit, multiplier: float32(r.Multiplier),
	}
	if r.Payment == records.OnOffer {
		b.stake = 1
	}
	b.setIf(hasNonce, r.HasNonce)
	b.setIf(hasNumber, r.HasNumber)
	b.setIf(timeHasZone, r.TimeHasZone)
	b.setIf(timeIsPlacing, r.TimeIsPlacing)
	b.setIf(badAmount, r.BadAmount)
	b.setIf(stillOpen, r.IsOpen)
	b.setIf(calledOffWin, r.IsCalledOff && b.stake != 0 && !(b.payout <= b.stake))
	if isPaidInOtherUnit(r) { // so the amounts cannot be compared
		b.flags |= badAmount | otherUnit
		b.payout, b.profit = math.NaN(), math.NaN()
	}
	a.learnWritten(&b, r.Places)
	if !math.IsNaN(r.Payout) && r.Payment != records.OnOffer {
		a.sources[len(a.sources)-1].hasPayouts = true
	}
	a.bets.add(b, r.ID, r.Result, r.Picks)
}

func (a intake) playKeyOf(r *records.Record) playKey {
	key := playKey{
		hash: r.Hash, shown: r.ServerSeed, client: r.ClientSeed, blankClient: r.BlankClientSeed, salt: r.Salt, secretSalt: r.SecretSalt,
		origin: origin{r.Site, r.Layout, r.LayoutIsOwn}, source: uint32(len(a.sources) - 1),
		round: r.Round, roundIsPresumed: r.RoundIsPresumed, hashIsLoose: r.HashIsLoose, guessed: r.Guessed,
	}
	if r.ClientSeed == "" || r.Hash == "" {
		key.game, key.isNumbered = r.Game, r.HasNonce || r.HasNumber
	}
	return key
}
