package main

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/seedlog/seedlog/api"
)

// hundredths is an amount of play money, or a roll from 0.00 to 99.99.
type hundredths int64

func (h hundredths) String() string {
	if h < 0 {
		return "-" + (-h).String()
	}
	return fmt.Sprintf("%d.%02d", h/100, h%100)
}

const (
	usualStake hundredths = 100
	timeFormat            = "2006-01-02T15:04:05.000Z"
)

// player is one account. Its tag names its channel in the log.
type player struct {
	Tag     string
	Seeds   []*seed // by sequence number; the last is the next
	Active  uint64
	Owed    debt
	Bets    []bet
	Crashes []crashBet `json:",omitempty"`

	FormerTag string `json:",omitempty"` // the one that they had before they brought this one
}

// debt is what the log has yet to hear of a player. It is saved along with the change that causes
// it, so that a crash cannot come between the two.
type debt string

const (
	owesNothing  debt = ""
	owesCommits  debt = "commits"
	owesStart    debt = "start"
	owesChange   debt = "change" // of the client seed alone
	owesRotation debt = "rotation"
	owesReveals  debt = "reveals" // of the two seeds before the active one, as the player has left the tag
)

type seed struct {
	Secret     string
	Hash       api.Hash
	Logged     bool   // its receipt is in hand, so the hash may be shown
	ClientSeed string // empty until play starts
	Nonce      uint64 // of the next bet
	Since      uint64 // the nonce from which ClientSeed holds
}

func (p *player) active() *seed { return p.Seeds[p.Active] }
func (p *player) next() *seed   { return p.Seeds[p.Active+1] }

// upcoming returns the seed that the player's next client seed will start.
func (p *player) upcoming() *seed {
	if p.active().ClientSeed == "" {
		return p.active()
	}
	return p.next()
}

type bet struct {
	Time       time.Time
	Hash       api.Hash
	ClientSeed string
	Nonce      uint64
	Result     string
	Stake      hundredths // 0 in older files, for the usual stake
	Under      hundredths // the seed-pair game's target; 0 at the table
	Payout     hundredths
	Secret     string // at the table, where the seed is revealed at once
}

// Staked is what the bet cost.
func (b bet) Staked() hundredths { return cmp.Or(b.Stake, usualStake) }

// Balance is what the player has won or lost.
func (p *player) Balance() (balance hundredths) {
	for _, b := range p.Bets {
		balance += b.Payout - b.Staked()
	}
	for _, b := range p.Crashes {
		balance += b.Payout() - usualStake
	}
	return balance
}

// writeHistory exports the player's bets as CSV that logcli audit reads.
func (p *player) writeHistory(w io.Writer) error {
	revealed := map[api.Hash]string{}
	for _, s := range p.Seeds[:p.Active] {
		revealed[s.Hash] = s.Secret
	}
	rows := [][]string{
		{"time", "game", "server_seed_hash", "server_seed", "client_seed", "nonce", "result", "condition", "target", "amount", "payout"},
	}
	for _, b := range p.Bets {
		secret, condition, target := b.Secret, "", ""
		if b.Under != 0 {
			secret, condition, target = revealed[b.Hash], "under", b.Under.String()
		}
		when := []string{b.Time.UTC().Format(timeFormat), "dice"}
		seeds := []string{b.Hash.String(), secret, b.ClientSeed, strconv.FormatUint(b.Nonce, 10)}
		if b.Hash == (api.Hash{}) { // only a cheat leaves it out
			clear(seeds)
		}
		rows = append(rows, slices.Concat(when, seeds, []string{b.Result, condition, target, b.Staked().String(), b.Payout.String()}))
	}
	return csv.NewWriter(w).WriteAll(rows)
}
