package trust

import (
	"errors"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/tree/index"
)

// Completeness says how far an answer is proven to leave nothing out. The zero value is no proof.
type Completeness struct {
	Level   Level
	Entries uint64    // nothing on the subject is missing from the log's first so many entries
	AsOf    time.Time // those are all that it had logged before this time
}

// Level is how much may rest on an answer. A better level is a larger one.
type Level uint8

// The levels. Only a reader that asks the log can tell Stale and Current from Complete.
const (
	NoProof   Level = iota
	Lagging         // the proof ends before entries that are known to exist
	Postdated       // its time has yet to come, by the reader's clock
	Stale           // it is complete as of a time so long ago that it may be a replay
	Complete        // it reaches every statement that the answer shows on its subject
	Current         // it also reaches all that the log had when it was asked, a moment ago
)

// ClockSkew is how far the clocks of two logs, or of a log and its reader, may be apart.
const ClockSkew = 5 * time.Minute

// IsProven reports whether a verdict may rest on the answer.
func (c Completeness) IsProven() bool { return c.Level >= Complete }

// IsDated reports whether the answer is the whole truth as of its time, which may be long ago.
func (c Completeness) IsDated() bool { return c.Level >= Stale }

// OfNone returns the clause to follow "the log shows no such thing", or "" if that is only the log's word.
func (c Completeness) OfNone() string {
	if !c.IsDated() {
		return ""
	}
	return ", and proves that it had none as of " + words.When(c.AsOf)
}

// And returns what holds for two answers together. Entries then means something only if they are from one log.
func (c Completeness) And(other Completeness) Completeness {
	if other.AsOf.Before(c.AsOf) {
		c.AsOf = other.AsOf
	}
	return Completeness{min(c.Level, other.Level), min(c.Entries, other.Entries), c.AsOf}
}

// reaching returns the completeness of an answer that shows these entries on its subject.
func (c Completeness) reaching(shown []uint64) Completeness {
	if slices.ContainsFunc(shown, func(entry uint64) bool { return entry >= c.Entries }) {
		c.Level = min(c.Level, Lagging)
	}
	return c
}

// Question asks the index which entries an answer owes.
type Question func(*index.Reader) ([]uint64, error)

// indexProof is a bundle's proof of the index, checked against its manifest.
type indexProof struct {
	reader   *index.Reader // only its Fresh copies are asked
	manifest api.Inclusion
	stamp    *api.Stamp
	asOf     time.Time
}

// openIndex checks the proof of the index and the stamp in an excerpt's bundle. It returns nil if there is no proof.
func (p *Policy) openIndex(x *Excerpt) (*indexProof, error) {
	shown, stamp := x.Bundle.Index, x.Bundle.Stamp
	if stamp != nil && !p.IsStamped(x.Checkpoint, stamp) {
		return nil, ErrBadAnswer.Errorf("the log %s has not signed the stamp that dates its answer", x.Checkpoint.Origin)
	}
	if shown == nil {
		return nil, nil
	}
	entry := x.Entry(shown.Manifest)
	if entry == nil || entry.Manifest == nil {
		return nil, ErrBadAnswer.Errorf("the answer lacks the manifest in entry %d, on which its proof of completeness rests", shown.Manifest)
	}
	reader, err := index.Open(entry.Manifest, shown)
	if err != nil {
		return nil, ErrBadAnswer.Errorf("the answer's proof of completeness is wrong: %w", err)
	}
	proof := &indexProof{reader: reader, manifest: x.inclusions([]uint64{shown.Manifest})[0], asOf: entry.Time}
	if stamp != nil && shown.Manifest+1 == x.Checkpoint.Size && stamp.Time.After(entry.Time) {
		proof.stamp, proof.asOf = stamp, stamp.Time
	}
	// A log must not be able to freshen an old checkpoint by itself.
	if cosigned := p.CosignedAt(x.Checkpoint.Cosignatures); p.NeedsWitnesses() && cosigned.Before(proof.asOf) {
		proof.asOf = cosigned
	}
	return proof, nil
}

// IsStamped reports whether the checkpoint's log has signed the stamp on it.
func (p *Policy) IsStamped(checkpoint Checkpoint, stamp *api.Stamp) bool {
	return slices.ContainsFunc(p.Logs, func(log Log) bool {
		return log.Key.Name == checkpoint.Origin && log.verifier.Verify(api.StampText(stamp.Time, checkpoint.Text()), stamp.Signature)
	})
}

// CosignedAt returns the latest time at or after which a whole quorum has cosigned.
func (p *Policy) CosignedAt(cosignatures []Cosignature) time.Time {
	newestFirst := slices.SortedFunc(slices.Values(cosignatures), func(a, b Cosignature) int { return b.Time.Compare(a.Time) })
	for i, cosignature := range newestFirst {
		if p.QuorumMet(newestFirst[:i+1]) {
			return cosignature.Time
		}
	}
	return time.Time{}
}

// Completeness is that of whatever the excerpt's methods return without an error, but for seeds, which have their own.
func (x *Excerpt) Completeness() Completeness {
	if x.index == nil {
		return Completeness{}
	}
	if time.Until(x.index.asOf) > ClockSkew {
		return Completeness{Postdated, x.index.manifest.Index, x.index.asOf}
	}
	return Completeness{Complete, x.index.manifest.Index, x.index.asOf}
}

// Demand returns the entries that an answer to the questions owes, and gives ErrBadAnswer unless the
// excerpt has them all. An excerpt without a proof owes none: see its Completeness.
func (x *Excerpt) Demand(questions ...Question) (owed []uint64, _ error) {
	if x.index == nil {
		return nil, nil
	}
	reader := x.index.reader.Fresh()
	for _, ask := range questions {
		entries, err := ask(reader)
		if err != nil {
			return nil, ErrBadAnswer.Errorf("the answer of the log %s is not complete: %w", x.Checkpoint.Origin, err)
		}
		owed = append(owed, entries...)
	}
	for _, entry := range owed {
		if x.Entry(entry) == nil {
			return nil, ErrBadAnswer.Errorf("the answer leaves out entry %d, which the index of the log %s lists", entry, x.Checkpoint.Origin)
		}
	}
	return owed, nil
}

// Cut returns the smallest bundle that holds these entries of the excerpt, and proves its answer to the questions complete.
func (x *Excerpt) Cut(entries []uint64, questions ...Question) (*api.Bundle, error) {
	owed, err := x.Demand(questions...)
	if err != nil {
		return nil, err
	}
	return x.index.bundle(x.Checkpoint, x.inclusions(append(owed, entries...)), questions), nil
}

// bundle adds to some entries the proof for questions that Demand has passed. A nil proof adds nothing.
func (p *indexProof) bundle(checkpoint Checkpoint, entries []api.Inclusion, questions []Question) *api.Bundle {
	bundle := &api.Bundle{Entries: entries, Checkpoint: checkpoint.Raw}
	if p == nil {
		return bundle
	}
	reader := p.reader.Fresh()
	var failed error
	for _, ask := range questions {
		_, err := ask(reader)
		failed = errors.Join(failed, err)
	}
	cut, err := reader.Prove()
	if failed != nil || err != nil {
		return bundle // it then claims less, and nothing false
	}
	bundle.Index, bundle.Stamp = cut, p.stamp
	if at, has := slices.BinarySearchFunc(entries, p.manifest.Index, compareIndex); !has {
		bundle.Entries = slices.Insert(slices.Clone(entries), at, p.manifest)
	}
	return bundle
}

// AboutName asks for the statements about the keys of a name and of the registrar, and for freezes.
func AboutName(name string) Question {
	return func(r *index.Reader) ([]uint64, error) { return r.Name(name) }
}

// AboutHash asks for all statements about an operator's hash or, if the operator is "", about anyone's but for links of chains.
func AboutHash(operator string, hash api.Hash) Question {
	if operator == "" {
		return func(r *index.Reader) ([]uint64, error) { return r.Hash(hash) }
	}
	return aboutSeed(index.Seed(operator, hash).Key(), 0, 0)
}

func aboutSeed(key index.Key, firstLink, lastLink uint64) Question {
	return func(r *index.Reader) ([]uint64, error) { return r.Seed(key, firstLink, lastLink) }
}

// AboutChannel asks for a channel's commits from one sequence number to another. They have no gaps, so one that is missing is its end.
func AboutChannel(operator string, channel api.Hash, first, last uint64) Question {
	return func(r *index.Reader) ([]uint64, error) { return r.Channel(operator, channel, first, last) }
}

// AboutSigner asks for the entries that a name has signed, from first to before end.
func AboutSigner(name string, first, end uint64) Question {
	return func(r *index.Reader) ([]uint64, error) { return r.Signed(name, first, end) }
}

func aboutRules(id api.Hash, last uint64) Question {
	return func(r *index.Reader) ([]uint64, error) { return r.Rules(id, last) }
}
