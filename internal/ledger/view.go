package ledger

import (
	"math"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/tree/index"
)

// Everything stands for a log's size when a view should leave no entry out.
const Everything = math.MaxUint64

// View answers questions about a log's first entries. Names, their keys and their rules are as of
// the last settled entry. It is for one goroutine and one task, as it remembers what it reads.
//
// If the archive cannot be read, a view finds nothing. Look at Err before acting on its answers.
type View struct {
	*registry
	working
	partial bool
}

// View returns a view of the first size entries, which must be settled. A partial state can only
// be viewed whole.
func (s *State) View(size uint64) *View {
	from := s.settled.Load()
	v := &View{&from.registry, working{archive: remember(s.archive), size: min(size, from.size)}, s.partial}
	if s.partial { // where numbers jump, the archive cannot tell where a channel ends
		v.seeds, v.extras, v.channels = s.seeds.clone(), s.extras.clone(), s.channels.clone()
	}
	return v
}

// Size returns the number of entries in view.
func (v *View) Size() uint64 { return v.size }

// Err returns the first failure to read the archive.
func (v *View) Err() error { return v.err }

// Find returns the seeds with that hash, one for each operator that committed it, in the log's order.
func (v *View) Find(hash api.Hash) (ids []SeedID) {
	for _, commit := range v.commitsOf(hash, v.commitsUnder(index.HashSubject(hash), 0)) {
		ids = append(ids, commit.position().SeedID())
	}
	return ids
}

// commitsOf keeps those of a subject's commits that are of the hash.
func (r *registry) commitsOf(hash api.Hash, commits []effect) []effect {
	return slices.DeleteFunc(commits, func(commit effect) bool {
		return commit.seed != index.Seed(r.operators[commit.operator].name, hash)
	})
}

// FindOwn returns an operator's seed with that hash, or 0.
func (v *View) FindOwn(operator string, hash api.Hash) SeedID {
	s, _ := v.seed(index.Seed(operator, hash))
	return s.id()
}

// HasNewer reports whether one of the pairs from one to before another, of the same subject, is of
// an entry beyond the view.
func (v *View) HasNewer(from, to index.Pair) bool {
	for cursor := v.cursor(from.Subject); ; {
		p, found, err := cursor.Last(from, to)
		if v.failed(err) || !found {
			return false
		}
		if uint64(p.Entry) >= v.Size() {
			return true
		}
		to = p.At(0)
	}
}

// maxViewed bounds the seeds and channels that a view holds. To read a channel takes all of its queue.
const maxViewed = 4 * MaxAhead

// byID returns a seed, if it is committed.
func (v *View) byID(id SeedID) (seed, bool) {
	if v.seeds.count+v.channels.count > maxViewed && !v.partial {
		v.forget()
	}
	at := id.Commit()
	commits := v.effectsOf(at.Entry, func(e storedEffect) bool { return e.kind() == commitSeed && e.line() == at.Line })
	if commits == nil {
		return seed{extra: &noExtra}, false
	}
	return v.seed(commits[0].seed)
}

// OwnerOf returns the name of the operator that committed a seed.
func (v *View) OwnerOf(id SeedID) string {
	return v.operators[v.header(id.Commit().Entry).operator].name
}

func (v *View) header(entry uint64) header {
	record, err := v.archive.Record(entry)
	if v.failed(err) || len(record) < headerSize {
		return header{}
	}
	return readHeader(record)
}

// Channel returns up to limit seeds of a channel from a sequence number on, and the number that
// the channel's next commit must have.
func (v *View) Channel(operator string, id api.Hash, from uint64, limit int) (ids []SeedID, next uint64) {
	digest := index.Channel(operator, id)
	next = uint64(v.channel(digest).next)
	for seq := from; seq < next && seq-from < uint64(max(limit, 0)); seq++ {
		if s, committed := v.seedAt(digest, seq); committed {
			ids = append(ids, s.id())
		}
	}
	return ids, next
}

// EntriesOf returns the indexes of up to limit entries that a name has signed below an index, the
// newest first.
func (v *View) EntriesOf(name string, below uint64, limit int) (indexes []uint64) {
	key := index.Signer(name)
	for entry := range v.entriesBelow(v.cursor(key.Subject), key, below) {
		if len(indexes) == limit {
			break
		}
		indexes = append(indexes, entry)
	}
	return indexes
}

// LastManifest returns the index of the last manifest, or 0 if there is none.
func (v *View) LastManifest() uint64 {
	for _, entry := range v.EntriesOf("", Everything, 1) {
		return entry
	}
	return 0
}

// TimeOf returns the time that an entry's batch had, to the millisecond.
func (v *View) TimeOf(entry uint64) time.Time { return time.UnixMilli(v.header(entry).time).UTC() }

// FindRules returns where a rules document was first published.
func (v *View) FindRules(id api.Hash) (Position, bool) {
	key := index.Rules(id)
	for entry := range v.entries(v.cursor(key.Subject), key, 0) {
		for _, e := range v.effectsOf(entry, func(e storedEffect) bool { return e.kind() == publishRules }) {
			if e.published.ID == id {
				return e.position(), true
			}
		}
	}
	return Position{}, false
}
