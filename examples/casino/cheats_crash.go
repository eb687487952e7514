package main

import (
	"crypto/sha512"
	"encoding/hex"
	"errors"

	"github.com/seedlog/seedlog/api/client"
)

// pickSalt waits for the bets, and then looks for a salt that passes for a signature and busts them all.
func (c *crook) pickSalt() error {
	g := c.crash
	if g == nil {
		return errors.New("this cheat is at the crash game, which needs --beacon")
	}
	honest := g.start
	g.start = func(game crashGame, signature string) client.Play {
		play := honest(game, signature)
		for game.HasBets {
			next := sha512.Sum384([]byte(play.Salt))
			play.Salt, play.Force = hex.EncodeToString(next[:]), true
			if point, err := g.crashPoint(game.Secret, play.Salt); err != nil || point <= 100 { // a failure shows in the game itself
				break
			}
		}
		return play
	}
	return nil
}
