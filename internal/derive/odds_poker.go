package derive

import (
	"iter"
	"math/bits"
	"slices"
)

// pokerCost is the work of finding the best hold for every hand.
const pokerCost = 1 << 25

const possibleHolds = 1 << handSize

// cardWays[n][k] is the number of ways to pick k of n cards.
var cardWays = func() (cardWays [deckSize + 1][handSize + 1]int32) {
	for n := range cardWays {
		cardWays[n][0] = 1
		for k := 1; n > 0 && k <= handSize; k++ {
			cardWays[n][k] = cardWays[n-1][k-1] + cardWays[n-1][k]
		}
	}
	return cardWays
}()

// handCounts is a number of hands of each class.
type handCounts [handClasses]int32

// handCensus counts, for each set of up to four cards, the hands that hold it. Sets are indexed by size, then by setIndex.
type handCensus [handSize][]handCounts

// setIndex numbers the set of rising cards at the positions that are the bits of chosen.
func setIndex(cards [handSize]card, chosen uint) (size int, index int32) {
	for ; chosen != 0; chosen &= chosen - 1 {
		size++
		index += cardWays[cards[bits.TrailingZeros(chosen)]][size]
	}
	return size, index
}

// cardSets yields every set of so many cards, each rising, in the order of setIndex.
func cardSets(size int) iter.Seq2[int, [handSize]card] {
	return func(yield func(int, [handSize]card) bool) {
		cards := [handSize]card{0, 1, 2, 3, 4}
		for index := range int(cardWays[deckSize][size]) {
			if !yield(index, cards) {
				return
			}
			i := 0
			for ; i < size-1 && cards[i]+1 == cards[i+1]; i++ {
				cards[i] = card(i)
			}
			cards[i]++
		}
	}
}

func takeCensus() *handCensus {
	var census handCensus
	for size := range census {
		census[size] = make([]handCounts, cardWays[deckSize][size])
	}
	for _, cards := range cardSets(handSize) {
		class := classify(cards)
		for i := range handSize {
			_, index := setIndex(cards, (possibleHolds-1)&^(1<<i))
			census[handSize-1][index][class]++
		}
	}
	for size := handSize - 1; size > 0; size-- {
		smaller := census[size-1]
		for index, cards := range cardSets(size) {
			for i := range size {
				_, without := setIndex(cards, (1<<size-1)&^(1<<i))
				for class, count := range census[size][index] {
					smaller[without][class] += count
				}
			}
		}
		for i := range smaller { // a hand was counted once for each of its other cards
			for class := range smaller[i] {
				smaller[i][class] /= int32(handSize - size + 1)
			}
		}
	}
	return &census
}

// bestHold returns the hold of rising cards with the highest return, and the hands that it draws to.
func (c *handCensus) bestHold(cards [handSize]card, prizes *handPrizes) (best uint, drawn handCounts) {
	var whole handCounts
	whole[classify(cards)] = 1
	var holding [possibleHolds]*handCounts
	var worth [possibleHolds]float64
	for hold := range uint(possibleHolds) {
		holding[hold] = &whole
		if size, index := setIndex(cards, hold); size < handSize {
			holding[hold] = &c[size][index]
		}
		for class, count := range holding[hold] {
			worth[hold] += float64(float64(count) * prizes[class])
		}
	}
	// Inclusion and exclusion leave out the hands that hold a discarded card.
	for bit := 1; bit < possibleHolds; bit <<= 1 {
		for hold := range possibleHolds {
			if hold&bit == 0 {
				worth[hold] -= worth[hold|bit]
			}
		}
	}
	for hold := range uint(possibleHolds) {
		worth[hold] /= float64(drawsAfter(hold))
		if worth[hold] > worth[best] {
			best = hold
		}
	}
	for more := best; more < possibleHolds; more = (more + 1) | best {
		sign := 1 - 2*int32(bits.OnesCount(more&^best)%2)
		for class, count := range holding[more] {
			drawn[class] += sign * count
		}
	}
	return best, drawn
}

func drawsAfter(hold uint) int32 { return cardWays[deckSize-handSize][handSize-bits.OnesCount(hold)] }

// suitVariants returns how many hands differ from this one only in the names of their suits, or 0
// unless it is the one that stands for them.
func suitVariants(cards [handSize]card) int {
	var ranks [4]uint16
	for _, c := range cards {
		ranks[c%4] |= 1 << (c / 4)
	}
	variants, alike := 24, 1
	for suit := 1; suit < len(ranks); suit++ {
		switch {
		case ranks[suit] > ranks[suit-1]:
			return 0
		case ranks[suit] == ranks[suit-1]:
			alike++
			variants /= alike
		default:
			alike = 1
		}
	}
	return variants
}

func (p *pokerPayer) chances(v *variant, m *model, _ Wager) ([]Chance, error) {
	if _, err := p.pay(v, m.example, Wager{}); err != nil {
		return nil, err
	}
	chances := make([]Chance, handClasses)
	for class, prize := range p.prizes {
		chances[class].Multiplier = prize
	}
	deal, ok := m.game.result.block.(*dealBlock)
	if !m.require(ok && p.isDeck(deal.first, deal.of.value(m.roller)) && m.isEven(deal)) || !m.spend(pokerCost) {
		return chances, nil
	}
	census := takeCensus()
	for _, cards := range cardSets(handSize) {
		if variants := suitVariants(cards); variants > 0 {
			hold, drawn := census.bestHold(cards, &p.prizes)
			each := float64(variants) / float64(cardWays[deckSize][handSize]) / float64(drawsAfter(hold))
			for class, count := range drawn {
				chances[class].Probability += float64(each * float64(count))
			}
		}
	}
	return chances, nil
}

// isDeck reports whether a run of numbers is the 52 cards.
func (p *pokerPayer) isDeck(first, size int64) bool {
	for value := range p.cards {
		if value < first || value >= first+size {
			return false
		}
	}
	return size == deckSize
}

// bestPlay returns a function that settles a deal with the hold that is best under a fair deck.
func (p *pokerPayer) bestPlay() func(Outcome) (payment, error) {
	census := takeCensus()
	return func(o Outcome) (payment, error) {
		dealt, ok := p.deal(o.values)
		if !ok {
			return payment{}, ErrNoPrize
		}
		slices.Sort(dealt[:handSize])
		hold, _ := census.bestHold([handSize]card(dealt[:]), &p.prizes)
		return exactly(p.afterHold(dealt, hold)), nil
	}
}
