package main

import (
	"encoding/json"
	"fmt"

	"github.com/seedlog/seedlog/internal/verify"
)

// printPrevious streams a chain's game, and so many before it.
func (p *rollPrinter) printPrevious(verdict *verify.Verdict, count uint64) error {
	games, err := verdict.Previous(count)
	if err != nil {
		return fmt.Errorf("--previous: %w", err)
	}
	for game, err := range games {
		if err == nil {
			err = p.printPastGame(game)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *rollPrinter) printPastGame(game verify.PastGame) (err error) {
	switch {
	case p.json:
		return json.NewEncoder(p.out).Encode(struct {
			verify.PastGame
			Text  string       `json:"text"`
			Grade verify.Grade `json:"grade,omitempty"`
		}{game, game.Outcome.String(), p.grade})
	case game.Number > 0:
		_, err = fmt.Fprintf(p.out, "game %d  %s  %s\n", game.Number, game.Hash, game.Outcome)
	default:
		_, err = fmt.Fprintf(p.out, "%s  %s\n", game.Hash, game.Outcome)
	}
	return err
}
