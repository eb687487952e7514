package monitor_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

const playersPerCasino = 12

// simCasino is a casino of the simulation, with an agent that holds its calls while the log is away.
type simCasino struct {
	signer
	*simulation
	outbox  [][]api.Statement
	players [playersPerCasino][]seed
	left    [playersPerCasino]int // how many players have had each place
	tags    int

	chain                   playedChain
	chainSeq, first, played uint64

	commitments uint64
}

func (c *simCasino) call(statements ...api.Statement) {
	c.outbox = append(c.outbox, statements)
	c.flush()
}

func (c *simCasino) flush() {
	for ; len(c.outbox) > 0 && !c.log.down; c.outbox = c.outbox[1:] {
		c.send(c.outbox[0]...)
	}
}

// fresh returns a seed, and its commit to a channel of its own.
func (c *simCasino) fresh() (seed, api.Statement) {
	s := newSeed()
	c.tags, c.commitments = c.tags+1, c.commitments+1
	return s, c.commitment(s, fmt.Sprint("tag ", c.tags), 0)
}

func (c *simCasino) committed() seed {
	s, commit := c.fresh()
	c.call(commit)
	return s
}

// promised commits a seed that is due in two hours.
func (c *simCasino) promised() (seed, api.Statement) {
	s, commit := c.fresh()
	commit.RevealBy = c.log.now.Add(2 * time.Hour).Unix()
	return s, commit
}

func (c *simCasino) rotatePlayer() {
	player, next := c.IntN(playersPerCasino), newSeed()
	seeds := c.players[player]
	statements := []api.Statement{c.commitment(next, fmt.Sprint("player ", player, c.left[player]), uint64(len(seeds)))}
	if n := len(seeds); n > 0 {
		statements = append(statements, seeds[n-1].start())
		if n > 1 {
			statements = append(statements, seeds[n-2].reveal())
		}
	}
	c.players[player], c.commitments = append(seeds, next), c.commitments+1
	c.call(statements...)
}

// losePlayer is a closed account, or a changed tag: the last two seeds are revealed, the second unplayed.
func (c *simCasino) losePlayer() {
	player := c.IntN(playersPerCasino)
	seeds := c.players[player]
	if n := len(seeds); n > 1 {
		c.call(seeds[n-2].reveal(), seeds[n-1].unplayed())
		c.players[player] = nil
		c.left[player]++
	}
}

// playRound promises a seed, and hands its reveal to the agent in time.
func (c *simCasino) playRound() {
	s, commit := c.promised()
	c.call(commit)
	c.after(1, func() { c.call(s.reveal()) })
}

// playChain plays five games. Before them it replaces a chain that is at its end.
func (c *simCasino) playChain() {
	if c.played == 20 || c.chainSeq == 0 {
		c.replaceChain()
	}
	c.played += 5
	c.call(api.Reveal(c.chain.hash(), c.chain.links[c.played].text, int64(c.played)))
}

func (c *simCasino) replaceChain() {
	c.first = 1 + 20*c.chainSeq
	c.chain = c.nextChain(c.chainSeq, c.first)
	c.chainSeq, c.played, c.commitments = c.chainSeq+1, 0, c.commitments+1
}

func (c *simCasino) rotateKey() {
	old := c.key
	c.signer = c.spare()
	c.log.registrar.send(api.Revoke(old, api.MaxNumber))
}

func (c *simCasino) launchGame() {
	document := strings.Replace(classic.Document, `"games":{`, `"games":{"coin":{"result":{"block":"draw","of":2}},`, 1)
	added := api.Rules([]byte(strings.Replace(document, `"name":"classic"`, `"name":"coin"`, 1)))
	c.call(added)
	c.call(api.Extend(classic.Rules, added.Rules))
}

// cheat is what a finding must be about.
type cheat struct {
	operator string
	kind     evidence.Kind
	hash     api.Hash
}

func (c *simCasino) confess(kind evidence.Kind, hash api.Hash) {
	c.cheats[cheat{c.Name(), kind, hash}] = true
}

var waysToCheat = []func(c *simCasino){
	func(c *simCasino) { // a wrong reveal
		s := c.committed()
		c.call(s.wrongReveal())
		c.confess(evidence.Mismatch, s.hash)
	},
	func(c *simCasino) { // a seed that is retired in silence
		c.tags, c.commitments = c.tags+1, c.commitments+2
		c.confess(evidence.Unrevealed, c.retire(fmt.Sprint("tag ", c.tags)).hash)
	},
	func(c *simCasino) { // a broken promise
		s, commit := c.promised()
		c.call(commit)
		c.confess(evidence.Unrevealed, s.hash)
	},
	func(c *simCasino) { c.revealLate(1) },
	func(c *simCasino) { // a seed that is picked after the bets
		s, commit := c.fresh()
		c.call(commit, s.reveal())
		c.confess(evidence.NeverSealed, s.hash)
	},
	func(c *simCasino) { // a second salt
		s := c.committed()
		c.call(s.salted(0, "announced"))
		c.call(s.salted(1, "preferred"))
		c.call(s.reveal())
		c.confess(evidence.SaltChanged, s.hash)
	},
	func(c *simCasino) { // a salt that is picked last
		s := c.committed()
		c.call(s.reveal())
		c.call(s.salted(0, "preferred"))
		c.confess(evidence.SaltLate, s.hash)
	},
	func(c *simCasino) { // a chain that is replaced with games withheld
		for c.played != 5 {
			c.playChain()
		}
		c.confess(evidence.Withheld, c.chain.hash())
		c.replaceChain()
		c.playChain()
	},
	func(c *simCasino) { // a copy of an honest casino's hash
		victim := c.casinos[c.IntN(honestCasinos)]
		s := victim.committed()
		c.tags, c.commitments = c.tags+1, c.commitments+1
		c.call(c.commitment(s, fmt.Sprint("tag ", c.tags), 0))
		c.after(3, func() { victim.call(s.reveal()) })
		c.confess(evidence.Reused, s.hash)
	},
	func(c *simCasino) { // a new tag in place of a rotation, which only the scoreboard can show
		for range 20 {
			s, commit := c.fresh()
			c.call(commit, s.start())
		}
	},
}

// revealLate promises so many seeds at once, and reveals them four days later.
func (c *simCasino) revealLate(count int) {
	var commits, reveals []api.Statement
	for range count {
		s, commit := c.promised()
		commits, reveals = append(commits, commit), append(reveals, s.reveal())
		c.confess(evidence.Unrevealed, s.hash)
	}
	for batch := range slices.Chunk(commits, 8) {
		c.call(batch...)
	}
	c.late[c.Name()] += uint64(count)
	c.after(4*24, func() { c.call(reveals...) })
}
