package audit

import (
	"math"
	"strings"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
)

// bet is a record in 88 bytes with no pointer, so that a million cost the collector nothing.
type bet struct {
	nonce                 uint64
	stake, payout, target float64
	statedStake, profit   float64 // as written. Where the payout is a multiplier on offer, the stake above is 1
	multiplier            float32
	time                  uint32
	line                  uint32
	play, kind            uint32 // in the audit's tables
	run                   uint32 // in its seed's runs
	text                  uint32 // where its id, result and picks are
	resultLength          uint16
	idLength              uint8
	timeDays              uint8 // see verify.Moment
	status                Status
	agreement             verify.Agreement
	flags                 flags
}

type flags uint32

const (
	// What the record says.
	hasNonce  flags = 1 << iota
	hasNumber       // see records.Record
	timeHasZone
	timeIsPlacing
	lacksRound    // though other records of its file have a beacon's
	badAmount     // a stake, payout or target that cannot be read
	otherUnit     // its amount is bad as it was paid in another unit than it was staked in
	calledOffWin  // it is marked as called off, and its amounts show neither a loss nor a refund
	stillOpen     // its round is not over, so nothing is due yet
	assumesPin    // it has no client seed, and the casino signed for the pinned one
	guessesClient // it has none, and takes a word such as "null", or the one that the user gave for all though that was changed
	borrowsAmount // its stake or payout is from another record of the bet

	// What the audit has found.
	inConflict
	signedClient // see weighClientSeed
	respeltClient
	outOfStep
	beyondCount
	unpaid
	paidShort
	settled    // its payout was held against a table
	byTable    // it won just what its casino's table gives
	belowTable // it won less than a table that is not sure gives
	roundedFar // rounding excuses a large part of what some table gives

	assumesClient   = assumesPin | guessesClient
	settlementFlags = unpaid | paidShort | settled | byTable | belowTable | roundedFar
	findingFlags    = inConflict | outOfStep | beyondCount | unpaid | paidShort
)

func (b *bet) is(flag flags) bool { return b.flags&flag != 0 }

func (b *bet) setIf(flag flags, holds bool) {
	if holds {
		b.flags |= flag
	}
}

func (b *bet) moment() verify.Moment {
	return verify.Moment{Unix: int64(b.time), HasZone: b.is(timeHasZone), IsPlacing: b.is(timeIsPlacing), Days: b.timeDays}
}

// nonces returns nil for a bet that has none.
func (b *bet) nonces() *derive.Range {
	if !b.is(hasNonce) {
		return nil
	}
	return &derive.Range{First: b.nonce, Last: b.nonce}
}

const (
	pageBits       = 12
	textBits       = 17 // a page of text holds the longest id, result and picks
	maxPicksLength = 4096
	maxBets        = 100_000_000
)

// store keeps bets in pages, which unlike one slice are never copied as they grow.
type store struct {
	count uint32
	pages [][]bet
	texts []*strings.Builder // each bet's id and result, then any picks and a zero byte
}

func (s *store) isFull() bool {
	return s.count == maxBets || len(s.texts) == math.MaxUint32>>textBits
}

func (s *store) add(b bet, id, result, picks string) {
	if len(s.texts) == 0 || s.texts[len(s.texts)-1].Len()+len(id)+len(result)+len(picks) >= 1<<textBits-1 {
		page := new(strings.Builder)
		page.Grow(1 << textBits)
		s.texts = append(s.texts, page)
	}
	page := s.texts[len(s.texts)-1]
	b.text = uint32((len(s.texts)-1)<<textBits | page.Len())
	b.idLength, b.resultLength = uint8(len(id)), uint16(len(result))
	page.WriteString(id)
	page.WriteString(result)
	if picks != "" {
		page.WriteString(picks)
		page.WriteByte(0)
	}

	if int(s.count>>pageBits) == len(s.pages) {
		s.pages = append(s.pages, make([]bet, 1<<pageBits))
	}
	*s.at(s.count) = b
	s.count++
}

func (s *store) at(index uint32) *bet { return &s.pages[index>>pageBits][index&(1<<pageBits-1)] }

func (s *store) textOf(b *bet) string {
	return s.texts[b.text>>textBits].String()[b.text&(1<<textBits-1):]
}

func (s *store) id(b *bet) string { return s.textOf(b)[:b.idLength] }

func (s *store) result(b *bet) string { return s.textOf(b)[b.idLength:][:b.resultLength] }

// picks is only for a bet that has some.
func (s *store) picks(b *bet) string {
	picks, _, _ := strings.Cut(s.textOf(b)[int(b.idLength)+int(b.resultLength):], "\x00")
	return picks
}
