package ledger

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/tree/index"
)

// Batch is a note on its way into a state. Making it, checking its signature and walking its
// chains are the slow parts of applying a note, and none of them needs the state to stand still.
type Batch struct {
	Note     *api.Note
	Manifest api.Manifest // in place of the note's statements. The ledger does not check it.
	Time     time.Time    // of its entry; PrepareEntry sets it

	signer   uint64 // the subject of the note's signer in the index
	lines    []prepared
	signedBy api.Key // zero until the signature has been checked
	walks    map[walk]distance
	wanted   []walk
}

type prepared struct {
	skip     bool
	print    linePrint
	seed     index.Digest
	channel  index.Digest    // commit
	opens    derive.Encoding // reveal: the encoding in which the seed hashes to its commitment, if any
	envelope *derive.Envelope
	badRules error

	unseenBelow uint64 // commit: no entry below this one has its hash
}

type walk struct {
	encoding     derive.Encoding
	link, anchor [32]byte
	limit        uint64
}

type distance struct {
	steps   uint64
	reached bool
}

// Prepare does the hashing for a note. Any goroutine may call it at any time.
func (s *State) Prepare(note *api.Note) *Batch { return s.PrepareOnly(note, nil) }

// PrepareOnly is Prepare for a partial state that will pass over the statements which keep rejects.
func (s *State) PrepareOnly(note *api.Note, keep func(*api.Statement) bool) *Batch {
	b := &Batch{Note: note, signer: index.Signer(note.Signer).Subject, lines: make([]prepared, len(note.Statements))}
	for i := range note.Statements {
		statement, line := &note.Statements[i], &b.lines[i]
		line.skip = keep != nil && !keep(statement)
		if line.skip {
			continue
		}
		if statement.IsAboutSeed() {
			line.print, line.seed = s.print(note, i), index.Seed(note.Signer, statement.Hash)
		}
		switch statement.Kind {
		case api.KindRules:
			envelope, err := derive.ParseEnvelope([]byte(statement.Document))
			line.envelope, line.badRules = &envelope, err
		case api.KindCommit:
			line.channel = index.Channel(note.Signer, statement.Channel)
		case api.KindReveal:
			for _, encoding := range encodings {
				if hash, ok := encoding.Hash(statement.Seed); ok && hash == statement.Hash {
					line.opens = encoding
					break
				}
			}
		}
	}
	return b
}

func (s *State) print(note *api.Note, line int) linePrint {
	var buffer [512]byte
	text := append(buffer[:0], s.salt[:]...)
	if note.Statements[line].Kind == api.KindAffirm { // each key affirms for itself, as the one before may be disputed in turn
		text = binary.BigEndian.AppendUint32(text, note.KeyID)
	}
	sum := sha256.Sum256(append(text, note.Lines[line]...))
	return linePrint(sum[:])
}

var encodings = [...]derive.Encoding{derive.Text, derive.Bytes}

// PrepareSigned is Prepare that first checks the signature, with the key that SigningKey returned.
// After Prepare alone, Apply checks it.
func (s *State) PrepareSigned(note *api.Note, key api.Key) (*Batch, error) {
	if !note.SignedBy(key) {
		return nil, badSignature(key)
	}
	b := s.Prepare(note)
	b.signedBy = key
	s.searchAhead(b)
	return b, nil
}

// searchAhead looks for the hashes of a batch's commits in the archive, which may mean reading a disk.
// Apply then has to search only the entries that come in between.
func (s *State) searchAhead(b *Batch) {
	size := s.settled.Load().size
	for i := range b.lines {
		if b.Note.Statements[i].Kind != api.KindCommit {
			continue
		}
		subject := b.lines[i].seed.Key().Subject
		cursor, findErr := s.archive.Find(subject, 0)
		_, found, err := cursor.First(index.AllOf(subject))
		if findErr == nil && err == nil && !found { // Apply will meet an error for itself
			b.lines[i].unseenBelow = size
		}
	}
}

// PrepareEntry parses an entry of the log and prepares it, ahead of a replay. It checks the
// signature if the key is admitted by now. Apply has the last word: it checks again unless that was
// the key that it demands. An entry that cannot be read may still have a time.
func (s *State) PrepareEntry(leaf []byte) (received time.Time, batch *Batch, _ error) {
	entry, err := api.ParseEntry(leaf)
	if err != nil {
		received, _, _ = api.SplitEntry(leaf)
		return received, nil, err
	}
	batch = s.Prepare(entry.Note)
	batch.Time, batch.Manifest = entry.Time, entry.Manifest
	if key := s.settled.Load().byName[entry.Signer].key(entry.KeyID); key != nil && entry.SignedBy(key.Key) {
		batch.signedBy = key.Key
	}
	return entry.Time, batch, nil
}

func badSignature(key api.Key) error {
	return api.Errorf(api.CodeBadSignature,
		"the signature is not %s's for this text: sign every byte before the empty line, the last line break included", key.Name)
}

// ErrWalk is how Apply asks for a call of the batch's Walk, after which it can be tried again.
var ErrWalk = errors.New("a chain has to be walked first")

// Walker finds how many steps lead from a link to an earlier one, as derive.Encoding.Distance does.
type Walker func(encoding derive.Encoding, link, anchor [32]byte, limit uint64) (steps uint64, reached bool)

// Walk hashes the chains that Apply asked for, and returns the number of links that it may have taken.
func (b *Batch) Walk(walker Walker) (links uint64) {
	if b.walks == nil {
		b.walks = map[walk]distance{}
	}
	for _, w := range b.wanted {
		steps, reached := walker(w.encoding, w.link, w.anchor, w.limit)
		b.walks[w] = distance{steps, reached}
		links += w.limit
	}
	b.wanted = nil
	return links
}
