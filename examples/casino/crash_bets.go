package main

import (
	"encoding/csv"
	"io"
	"strconv"
	"time"

	"github.com/seedlog/seedlog/api"
)

// crashBet wins if its game reaches the multiplier at which it cashes out.
type crashBet struct {
	Time    time.Time
	Hash    api.Hash
	CashOut hundredths
	Game    *crashGame // nil until it is played
}

// Payout is 0 for a bet that has lost, or is still open.
func (b crashBet) Payout() hundredths {
	if b.Game == nil || b.Game.Point < b.CashOut {
		return 0
	}
	return usualStake * b.CashOut / 100
}

// settleCrashes gives the player's open bets the results that are out.
func (p *player) settleCrashes(f folder) error {
	for i, b := range p.Crashes {
		if b.Game != nil {
			continue
		}
		if err := f.load(resultFile(b.Hash), &p.Crashes[i].Game); err != nil {
			return err
		}
	}
	return nil
}

// writeCrashes exports the player's settled crash bets as CSV that logcli audit reads.
func (p *player) writeCrashes(w io.Writer) error {
	rows := [][]string{{"time", "game", "server_seed_hash", "server_seed", "salt", "drand_round", "nonce", "result", "cashout_at", "amount", "payout"}}
	for _, b := range p.Crashes {
		if game := b.Game; game != nil {
			rows = append(rows, []string{
				b.Time.UTC().Format(timeFormat), "crash", b.Hash.String(), game.Secret, game.Salt, strconv.FormatUint(game.Round, 10), "0",
				game.Point.String(), b.CashOut.String(), usualStake.String(), b.Payout().String(),
			})
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
