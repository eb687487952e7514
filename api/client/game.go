package client

import (
	"errors"

	"github.com/seedlog/seedlog/internal/derive"
)

// Game is one formula of some Rules. It is safe for concurrent use.
type Game struct{ game *derive.Game }

// Name returns the game's name within its rules.
func (g *Game) Name() string {
	if g.game == nil {
		return ""
	}
	return g.game.Name()
}

// Describe says in plain words how the game's outcome is derived.
func (g *Game) Describe() string {
	if g.game == nil {
		return ""
	}
	return g.game.Describe()
}

// Inputs are what a game derives its outcomes from.
type Inputs struct {
	ServerSeed string // for a chain, the game's own link
	ClientSeed string
	Salt       string
	Params     map[string]string // such as "mines": "3"
}

// Roller prepares the game for a set of inputs.
func (g *Game) Roller(in Inputs) (*Roller, error) {
	if g.game == nil {
		return nil, errors.New("a game must come from Rules.Game")
	}
	roller, err := g.game.Roller(derive.Inputs{ServerSeed: in.ServerSeed, ClientSeed: in.ClientSeed, Salt: in.Salt, Params: in.Params})
	if err != nil {
		return nil, err
	}
	return &Roller{roller}, nil
}

// Roller derives the outcomes of one game under one set of inputs. It serves one goroutine at a time.
type Roller struct{ roller *derive.Roller }

// Roll returns the outcome of a nonce.
func (r *Roller) Roll(nonce uint64) (Outcome, error) {
	if r.roller == nil {
		return Outcome{}, errors.New("a roller must come from Game.Roller")
	}
	outcome, err := r.roller.Roll(nonce)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{outcome.Clone()}, nil
}

// Outcome is the result of one roll: a number, a list or rows of them.
type Outcome struct{ outcome derive.Outcome }

// Values returns every value, row after row, without its decimal point: a roll of 75.65 is 7565.
func (o Outcome) Values() []int64 { return o.outcome.Values() }

// Rows returns the values by row. A number or a list is one row.
func (o Outcome) Rows() [][]int64 { return o.outcome.Rows() }

// Number returns the outcome as a player reads it, such as 75.65, or false for a list or rows.
func (o Outcome) Number() (float64, bool) { return o.outcome.Number() }

// Labels returns each of the values as a player sees it, such as "Q♠" or "1.98x".
func (o Outcome) Labels() []string { return o.outcome.Labels() }

// String returns the outcome on one line, as a player sees it.
func (o Outcome) String() string { return o.outcome.String() }

// Matches reports whether a result, as a casino shows it, is this outcome. The error says that the
// text is no result of this game at all.
func (o Outcome) Matches(shown string) (bool, error) { return o.outcome.Matches(shown) }

// MarshalJSON writes a value, an array of values or an array of rows. A decimal is a string.
func (o Outcome) MarshalJSON() ([]byte, error) { return o.outcome.MarshalJSON() }
