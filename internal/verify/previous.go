package verify

import (
	"errors"
	"iter"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

// PastGame is a game of a hash chain that follows from the hash of a later one.
type PastGame struct {
	Back    uint64         `json:"back"`             // games before the one that was given, which has 0
	Number  uint64         `json:"number,omitempty"` // 0 if nothing numbers the games
	Hash    api.Hash       `json:"hash"`
	Outcome derive.Outcome `json:"outcome"`
}

// Previous derives the game of a verdict from Unlogged, and then up to count games before it, the
// latest first. They are numbered from the claim's game or else by their distance from the
// terminating hash. The list ends at that hash, at game 1, and with an error at an era that the rules do not give,
// and is empty if the game is not on the chain.
func (v *Verdict) Previous(count uint64) (iter.Seq2[PastGame, error], error) {
	if v.Formula == nil || v.Formula.Envelope().Kind != derive.Chain || v.Seed != nil {
		return nil, errors.New("only on a hash chain do earlier games follow from a game's hash, and these rules have none")
	}
	if v.replay == nil {
		return func(func(PastGame, error) bool) {}, nil
	}
	inputs := v.replay.inputs
	link, err := api.ParseHash(inputs.ServerSeed)
	if err != nil || link.String() != inputs.ServerSeed {
		return nil, errors.New("a game's hash is 64 hex digits in lower case")
	}
	latest := PastGame{Number: v.nonces.First, Hash: link}
	if latest.Number == 0 {
		latest.Number = v.publishedNumber()
	}
	return func(yield func(PastGame, error) bool) {
		for game := latest; game.Hash != v.Hash; game = game.before(v.Formula.Envelope().Commit) {
			var err error
			inputs.ServerSeed = game.Hash.String()
			if v.era != nil && v.position > 0 && v.era.Rules().ID() == v.Formula.ID() {
				if refusal := v.era.Refusal(v.publishedNumber() - game.Back); refusal != "" {
					yield(game, errors.New(refusal))
					return
				}
			}
			game.Outcome, err = v.replay.rollUnder(inputs, game.Number)
			if !yield(game, err) || err != nil || game.Back == count || game.Number == 1 {
				return
			}
		}
	}, nil
}

// publishedNumber returns the number of the verdict's game as its casino counts, or else its position.
func (v *Verdict) publishedNumber() uint64 {
	if v.era != nil && v.era.First != 0 && v.position > 0 {
		return v.era.First - 1 + v.position
	}
	return v.position
}

func (g PastGame) before(encoding derive.Encoding) PastGame {
	return PastGame{Back: g.Back + 1, Number: max(g.Number, 1) - 1, Hash: encoding.Walk(g.Hash, 1)}
}
