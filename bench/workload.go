package main

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"iter"
	mathrand "math/rand/v2"
	"sync"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

const (
	origin     = "bench.example"
	operators  = 8
	channels   = 1 << 18 // of one workload
	clientSeed = "bench-client-seed"
)

var rules, _ = derive.Builtin("stake")

type operator struct {
	note.Signer
	vkey string
}

var casinos = func() (all []operator) {
	for i := range operators {
		private, vkey, err := note.GenerateKey(rand.Reader, fmt.Sprintf("casino-%d.example", i))
		check(err)
		all = append(all, operator{must(note.NewSigner(private)), vkey})
	}
	return all
}()

// workload is players rotating their seeds. Each client speaks for one operator and has channels of
// its own, so its requests are valid in whatever order the clients take turns.
type workload struct {
	clients []*stream
	seal    func(by operator, statements []api.Statement) []byte
	size    int // statements a request
}

type stream struct {
	operator
	next   func() (api.Statement, bool)
	queue  [][]byte
	hashes []api.Hash // of the seeds that it has revealed
}

// newWorkload returns a workload whose requests hold size statements under one signature.
func newWorkload(clients, size int) *workload {
	w := &workload{size: size, seal: func(by operator, statements []api.Statement) []byte {
		return must(api.Sign(by, origin, statements...))
	}}
	for i := range clients {
		s := &stream{operator: casinos[i%operators]}
		s.next, _ = iter.Pull(rotations(s.Name(), channels/clients))
		w.clients = append(w.clients, s)
	}
	return w
}

// rotations yields, for one random channel after another, a rotation: reveal n, start n+1, commit
// n+2. A channel's first turn is commit 0, start 0, commit 1.
func rotations(operator string, count int) iter.Seq[api.Statement] {
	type seed [32]byte
	type channel struct {
		active, next seed
		seq          uint64
	}
	fresh := func() (s seed) { rand.Read(s[:]); return s }
	hash := func(s seed) api.Hash { sum, _ := derive.Text.Hash(hex.EncodeToString(s[:])); return sum }
	return func(yield func(api.Statement) bool) {
		prefix, all := rand.Text(), make([]channel, count)
		for {
			i := mathrand.IntN(count)
			c, tag := &all[i], fmt.Sprint(prefix, i)
			commit := func(s seed) api.Statement {
				c.seq++
				return api.Commit(hash(s), api.Channel(operator, tag), c.seq-1, rules.ID(), time.Time{})
			}
			var first api.Statement
			if c.seq == 0 {
				c.next = fresh()
				first = commit(c.next)
			} else {
				first = api.Reveal(hash(c.active), hex.EncodeToString(c.active[:]), 1+mathrand.Int64N(1000))
			}
			c.active, c.next = c.next, fresh()
			if !yield(first) || !yield(api.Start(hash(c.active), 0, tag, clientSeed)) || !yield(commit(c.next)) {
				return
			}
		}
	}
}

// prepare signs requests beforehand, until about that many statements wait to be sent.
func (w *workload) prepare(statements int) {
	var signing sync.WaitGroup
	for _, s := range w.clients {
		signing.Go(func() {
			batch := make([]api.Statement, w.size)
			for len(s.queue) <= statements/w.size/len(w.clients) {
				for i := range batch {
					if batch[i], _ = s.next(); batch[i].Kind == api.KindReveal {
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
	return load{clients: len(w.clients), duration: duration, next: func(client int) (string, []byte) {
		s := w.clients[client]
		if len(s.queue) == 0 {
			return "", nil
		}
		body := s.queue[0]
		s.queue[0], s.queue = nil, s.queue[1:]
		return url, body
	}}
}

// revealed returns the hashes of the seeds that have been revealed, once all requests are sent.
func (w *workload) revealed() (hashes []api.Hash) {
	for _, s := range w.clients {
		hashes = append(hashes, s.hashes...)
	}
	return hashes
}
