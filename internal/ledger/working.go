package ledger

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"github.com/seedlog/seedlog/internal/tree/index"
)

// working is the seeds and channels that are in memory. It reads any other from the archive.
//
// After a read has failed it finds nothing more, and keeps the error: whoever asks it must look at
// that before acting on an answer.
type working struct {
	archive Archive
	size    uint64 // it reads the entries below this one
	err     error

	seeds    table[usual]
	extras   table[*extra]
	channels table[channel]

	// Those that were read or changed since the last sweep.
	usedSeeds, usedChannels []index.Digest
}

// The most open seeds, seeds with extras and channels that stay in memory, at about 100, 400 and 60
// bytes each. Others are read when they are needed.
const (
	maxOpenSeeds    = 750_000
	maxExtras       = 100_000
	maxOpenChannels = maxOpenSeeds / 2
)

// sweep drops what is closed, and what is open beyond the limits. The archive must have it all.
func (w *working) sweep() {
	for _, digest := range w.usedSeeds {
		if s, held := w.heldSeed(digest); held && s.isClosed() {
			w.dropSeed(digest)
		}
	}
	for _, digest := range w.usedChannels {
		if c, held := w.channels.get(digest); held && c.isClosed() {
			w.channels.remove(digest)
		}
	}
	w.usedSeeds, w.usedChannels = w.usedSeeds[:0], w.usedChannels[:0]
	for w.extras.count > maxExtras {
		w.dropSeed(w.extras.anyDigest())
	}
	for w.seeds.count > maxOpenSeeds {
		w.dropSeed(w.seeds.anyDigest())
	}
	for w.channels.count > maxOpenChannels {
		w.channels.remove(w.channels.anyDigest())
	}
}

// forget drops everything. The archive must have it all.
func (w *working) forget() { *w = working{archive: w.archive, size: w.size, err: w.err} }

func (w *working) dropSeed(digest index.Digest) {
	w.seeds.remove(digest)
	w.extras.remove(digest)
}

func (w *working) heldSeed(digest index.Digest) (s seed, held bool) {
	s.digest, s.extra = digest, &noExtra
	s.usual, held = w.seeds.get(digest)
	if s.is(hasExtra) {
		s.extra, _ = w.extras.get(digest)
	}
	return s, held
}

func (w *working) putSeed(s *seed) {
	w.seeds.put(s.digest, s.usual)
	if s.is(hasExtra) {
		w.extras.put(s.digest, s.extra)
	}
	if s.isClosed() {
		w.usedSeeds = append(w.usedSeeds, s.digest)
	}
}

func (w *working) putChannel(digest index.Digest, c channel) {
	w.channels.put(digest, c)
	if c.isClosed() {
		w.usedChannels = append(w.usedChannels, digest)
	}
}

// failed keeps the first error, and reports whether there has been one.
func (w *working) failed(err error) bool {
	w.err = cmp.Or(w.err, err)
	return w.err != nil
}

func (w *working) cursor(subject uint64) index.Cursor { return w.cursorFrom(subject, 0) }

func (w *working) cursorFrom(subject, first uint64) index.Cursor {
	cursor, err := w.archive.Find(subject, first)
	if w.failed(err) {
		return index.Cursor{}
	}
	return cursor
}

// entries gives a key's entries from one on, rising.
func (w *working) entries(cursor index.Cursor, key index.Key, from uint64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for from < w.size {
			p, found, err := cursor.First(key.At(from), key.At(w.size-1))
			if w.failed(err) || !found || !yield(uint64(p.Entry)) {
				return
			}
			from = uint64(p.Entry) + 1
		}
	}
}

// entriesBelow gives a key's entries below one, falling.
func (w *working) entriesBelow(cursor index.Cursor, key index.Key, end uint64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for end = min(end, w.size); ; {
			p, found, err := cursor.Last(key.At(0), key.At(end))
			if w.failed(err) || !found || !yield(uint64(p.Entry)) {
				return
			}
			end = uint64(p.Entry)
		}
	}
}

// effectsOf returns those of an entry's effects that keep picks.
func (w *working) effectsOf(entry uint64, keep func(storedEffect) bool) []effect {
	record, err := w.archive.Record(entry)
	if w.failed(err) {
		return nil
	}
	effects, err := readEffects(entry, record, keep)
	if w.failed(err) {
		return nil
	}
	return effects
}

// seed returns the seed with that digest, if it is committed.
func (w *working) seed(digest index.Digest) (s seed, committed bool) {
	if s, held := w.heldSeed(digest); held {
		return s, true
	}
	cursor := w.cursor(digest.Key().Subject)
	for entry := range w.entries(cursor, digest.Key(), 0) {
		for _, e := range w.effectsOf(entry, func(e storedEffect) bool { return e.isAbout(digest) && e.kind() != revealChainLink }) {
			s.add(&e)
		}
	}
	if !s.commit.exists() {
		return seed{extra: &noExtra}, false
	}
	if !s.is(hasReveal) {
		first := w.firstLinks(w.entries(cursor, digest.Key().Links(), 0), digest)
		last := w.firstLinks(w.entriesBelow(cursor, digest.Key().Links(), w.size), digest)
		for _, e := range append(first, last...) {
			s.add(&e)
		}
	}
	if w.err != nil {
		return seed{extra: &noExtra}, false
	}
	w.putSeed(&s)
	return s, true
}

// firstLinks returns a chain's links in the first of the entries that has any.
func (w *working) firstLinks(entries iter.Seq[uint64], chain index.Digest) []effect {
	for entry := range entries {
		if links := w.effectsOf(entry, func(e storedEffect) bool { return e.isAbout(chain) && e.kind() == revealChainLink }); links != nil {
			return links
		}
	}
	return nil
}

// settledLink returns a chain's link at a position. Positions rise with their entries.
func (w *working) settledLink(chain *seed, position uint64) (link event) {
	cursor, key := w.cursor(chain.digest.Key().Subject), chain.digest.Key().Links()
	sort.Search(int(chain.lastLink.entry-chain.firstLink.entry)+1, func(i int) bool {
		links := w.firstLinks(w.entries(cursor, key, uint64(chain.firstLink.entry)+uint64(i)), chain.digest)
		for _, e := range links {
			if e.number == position {
				link = e.event
			}
		}
		return links == nil || links[len(links)-1].number >= position
	})
	return link
}

// commitsUnder returns the commits of every settled seed with that subject, in the log's order.
// The caller knows that none lies below the entry first.
func (w *working) commitsUnder(subject, first uint64) (commits []effect) {
	pairs, err := w.cursorFrom(subject, first).SeedPairs(subject)
	if w.failed(err) {
		return nil
	}
	for _, p := range pairs {
		if uint64(p.Entry) < w.size {
			commits = append(commits, w.effectsOf(uint64(p.Entry), func(e storedEffect) bool {
				return e.kind() == commitSeed && e.seed().Key() == p.Key
			})...)
		}
	}
	slices.SortFunc(commits, func(a, b effect) int { return a.position().compare(b.position()) })
	return commits
}

// seedAt returns the settled seed with that sequence number on a channel.
func (w *working) seedAt(channel index.Digest, seq uint64) (seed, bool) {
	key := channel.Seq(seq)
	for entry := range w.entries(w.cursor(key.Subject), key, 0) {
		commits := w.effectsOf(entry, func(e storedEffect) bool {
			return e.kind() == commitSeed && e.number() == seq && e.channel() == channel
		})
		if commits != nil {
			return w.seed(commits[0].seed)
		}
	}
	return seed{extra: &noExtra}, false
}

// channel returns the channel with that digest. It is zero if there is none.
func (w *working) channel(digest index.Digest) (c channel) {
	if c, held := w.channels.get(digest); held {
		return c
	}
	from, end := index.AllOf(digest.Key().Subject)
	highest, found, err := w.cursor(from.Subject).Last(from, end)
	if w.failed(err) || !found {
		return c
	}
	// The highest pair may be of a later entry, or of another channel with the same subject.
	next := uint64(highest.Detail) + 1
	if !w.hasSeq(digest, next-1) {
		next = uint64(sort.Search(int(next), func(seq int) bool { return !w.hasSeq(digest, uint64(seq)) }))
	}
	// The last two seeds make the channel, and with them the queue back to the seed that retires the rest.
	var seeds []seed
	for seq, front := next, uint64(0); seq > 0 && (seq > front || len(seeds) < 2) && w.err == nil; seq-- {
		s, _ := w.seedAt(digest, seq-1)
		seeds, front = append(seeds, s), max(front, uint64(s.retiresBelow()))
	}
	for _, s := range slices.Backward(seeds) {
		c.follow(&s)
	}
	if w.err != nil {
		return channel{}
	}
	w.putChannel(digest, c)
	return c
}

func (w *working) hasSeq(channel index.Digest, seq uint64) bool {
	_, committed := w.seedAt(channel, seq)
	return committed
}
