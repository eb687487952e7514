package main

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

const (
	origin        = "bench.example"
	operators     = 8 // but for rotations
	manyOperators = 1000
	channels      = 1 << 18 // of one workload
	clientSeed    = "bench-client-seed"
)

var rules, _ = derive.Builtin("stake")

type operator struct {
	note.Signer
	vkey string
}

var (
	manyCasinos = newCasinos(manyOperators)
	casinos     = manyCasinos[:operators]
)

func newCasinos(count int) (all []operator) {
	for i := range count {
		private, vkey, err := note.GenerateKey(rand.Reader, fmt.Sprintf("casino-%d.example", i))
		check(err)
		all = append(all, operator{must(note.NewSigner(private)), vkey})
	}
	return all
}

// workload is players rotating their seeds. Each client speaks for one operator and has channels of
// its own, so its requests are valid in whatever order the clients take turns.
type workload struct {
	clients []*stream
	seal    func(by operator, statements []api.Statement) []byte
	size    int // statements a request
}

type stream struct {
	operator
	prefix       string // of its tags
	channels     []channel
	rotations    int
	turnsInBatch int             // at most
	playsGames   bool            // in place of rotations
	turn         []api.Statement // what is left of the last rotation
	queue        [][]byte
	hashes       []api.Hash // of some seeds that it has revealed
}

type channel struct {
	active, next seed
	seq          uint64
	restsUntil   int // in its stream's rotations
}

type seed [32]byte

func freshSeed() (s seed) {
	rand.Read(s[:])
	return s
}

func (s seed) text() string { return hex.EncodeToString(s[:]) }

func (s seed) hash() api.Hash { return sha256.Sum256([]byte(s.text())) }

// newWorkload returns a workload whose requests hold size statements under one signature.
func newWorkload(clients, size int) *workload { return newWorkloadOf(casinos, channels, clients, size) }

func newWorkloadOf(casinos []operator, channels, clients, size int) *workload {
	const leastChannels = 4
	w := &workload{size: size, seal: func(by operator, statements []api.Statement) []byte {
		return must(api.Sign(by, origin, statements...))
	}}
	for i := range clients {
		w.clients = append(w.clients, &stream{
			operator: casinos[i%len(casinos)], prefix: rand.Text(), channels: make([]channel, max(channels/clients, leastChannels)),
			turnsInBatch: size/2 + 2, // a first game has only two statements
		})
	}
	return w
}

// pick returns a random channel, but none twice for one batch: that would log a seed beside its hash.
func (s *stream) pick() int {
	s.rotations++
	for {
		i := mathrand.IntN(len(s.channels))
		if c := &s.channels[i]; c.restsUntil < s.rotations {
			c.restsUntil = s.rotations + s.turnsInBatch
			return i
		}
	}
}

// rotate returns a random channel's next turn: reveal n, start n+1, commit n+2. A channel's first
// is commit 0, start 0, commit 1.
func (s *stream) rotate() []api.Statement {
	i := s.pick()
	c, tag := &s.channels[i], s.prefix+strconv.Itoa(i)
	commitNext := func() api.Statement {
		c.active, c.next, c.seq = c.next, freshSeed(), c.seq+1
		return api.Commit(c.next.hash(), api.Channel(s.Name(), tag), c.seq-1, rules.ID(), time.Time{})
	}
	first := api.Reveal(c.active.hash(), c.active.text(), 1+mathrand.Int64N(1000))
	if c.seq == 0 {
		first = commitNext()
	}
	start := api.Start(c.next.hash(), 0, tag, clientSeed)
	return []api.Statement{first, start, commitNext()}
}

// play reveals an earlier game's seed, and commits and starts a new game's under a tag of its own.
func (s *stream) play() (turn []api.Statement) {
	c := &s.channels[s.pick()]
	if c.seq > 0 {
		turn = append(turn, api.Reveal(c.active.hash(), c.active.text(), 1))
	}
	c.active, c.seq = freshSeed(), 1
	tag := fmt.Sprint(s.prefix, s.rotations)
	commit := api.Commit(c.active.hash(), api.Channel(s.Name(), tag), 0, rules.ID(), time.Time{})
	return append(turn, commit, api.Start(commit.Hash, 0, tag, clientSeed))
}

func (s *stream) next() (statement api.Statement) {
	if len(s.turn) == 0 && s.playsGames {
		s.turn = s.play()
	} else if len(s.turn) == 0 {
		s.turn = s.rotate()
	}
	statement, s.turn = s.turn[0], s.turn[1:]
	return statement
}

// prepare signs requests beforehand, until about that many statements wait to be sent.
func (w *workload) prepare(statements int) {
	var signing sync.WaitGroup
	for _, s := range w.clients {
		signing.Go(func() {
			batch := make([]api.Statement, w.size)
			for len(s.queue) <= statements/w.size/len(w.clients) {
				for i := range batch {
					batch[i] = s.next()
					if batch[i].Kind == api.KindReveal && batch[i].Hash[0]%8 == 0 {
						s.hashes = append(s.hashes, batch[i].Hash)
					}
				}
				s.queue = append(s.queue, w.seal(s.operator, batch))
			}
		})
	}
	signing.Wait()
}

// to returns the load that posts the prepared requests.
func (w *workload) to(url string, duration time.Duration) load {
	return load{clients: len(w.clients), warmUp: warmUp, duration: duration, next: func(client int) (string, []byte) {
		s := w.clients[client]
		if len(s.queue) == 0 {
			return "", nil
		}
		body := s.queue[0]
		s.queue[0], s.queue = nil, s.queue[1:]
		return url, body
	}}
}

// unsent returns the workload of the clients that have requests left.
func (w *workload) unsent() *workload {
	rest := *w
	rest.clients = slices.DeleteFunc(slices.Clone(w.clients), func(s *stream) bool { return len(s.queue) == 0 })
	return &rest
}

// revealed returns an eighth of the hashes of the revealed seeds, once all requests are sent.
func (w *workload) revealed() (hashes []api.Hash) {
	for _, s := range w.clients {
		hashes = append(hashes, s.hashes...)
	}
	return hashes
}
