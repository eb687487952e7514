package verify

import (
	"crypto/sha256"
	"math"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/derive"
)

// A casino chooses a game's name, display and decimal places, so those can make two games alike, but never tell them apart.
// Only the outcomes do, and only by what no player can miss: a crash point has a fraction, and a wheel's slot has none.

// areAlike reports whether a bet on one game could have been settled by the other.
func (j *Judge) areAlike(a, b *derive.Game) bool {
	if a.Name() == b.Name() || (a.Display().Kind == derive.ShowMultiplier && b.Display().Kind == derive.ShowMultiplier) {
		return true
	}
	return j.grainOf(a)&j.grainOf(b) != 0
}

// grain is the set of the kinds of value that a game often gives.
type grain uint8

const (
	wholeValues grain = 1 << iota
	fractionalValues
	anyValues = wholeValues | fractionalValues
)

func (j *Judge) grainOf(game *derive.Game) grain {
	found, _ := j.grains.get(game, func() (grain, error) { return sampleGrain(game), nil })
	return found
}

func sampleGrain(game *derive.Game) grain {
	const rolls, rare = 64, 4 // a kind is rare below one value in 4
	places := game.Display().Places
	if places == 0 {
		return wholeValues
	}
	if len(game.Params()) > 0 { // a sample under one setting says nothing of the others
		return anyValues
	}
	var whole, all int
	seed := api.Hash(game.Rules().ID()) // so no formula can be written to suit the sample
	for range rolls {
		seed = sha256.Sum256(seed[:])
		var salt beacon.Signature
		copy(salt[:], seed[:])
		roller, err := game.Roller(derive.Inputs{ServerSeed: seed.String(), ClientSeed: seed.String(), Salt: salt.String()})
		if err != nil {
			return anyValues
		}
		outcome, err := roller.Roll(game.Rules().FirstNonce())
		if err != nil {
			return anyValues
		}
		for _, value := range outcome.Values() {
			all++
			if value%int64(math.Pow10(places)) == 0 {
				whole++
			}
		}
	}
	switch {
	case whole*rare < all:
		return fractionalValues
	case (all-whole)*rare < all:
		return wholeValues
	}
	return anyValues
}
