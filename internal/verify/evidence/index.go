package evidence

import (
	"errors"
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/tree/index"
	"github.com/seedlog/seedlog/internal/verify"
)

// The findings in this file are about a manifest that is not the index of the entries before it.

// Entries reads an entry of the log.
type Entries func(index uint64) (*api.Entry, error)

func (e *examination) entryAt(at uint64) (*api.Entry, error) {
	receipt := e.bundle.Receipt(at)
	if receipt == nil {
		return nil, fmt.Errorf("the evidence does not hold entry %d", at)
	}
	return api.ParseEntry(receipt.Entry)
}

func (e *examination) manifestAt(at uint64) (api.Manifest, error) {
	entry, err := e.entryAt(at)
	if err == nil && entry.Manifest == nil {
		return nil, fmt.Errorf("entry %d is no manifest", at)
	} else if err != nil {
		return nil, err
	}
	return entry.Manifest, nil
}

// openIndex checks the bundle's proof of the index, for a claim against the log.
func (e *examination) openIndex() (*index.Reader, error) {
	if e.bundle.Index == nil {
		return nil, errors.New("the evidence holds no proof from the log's index")
	}
	manifest, err := e.manifestAt(e.bundle.Index.Manifest)
	if err != nil {
		return nil, err
	}
	return index.Open(manifest, e.bundle.Index)
}

// keysOf returns the keys that a line of an entry gives the index if it is new. The entry's own key
// goes with its first line. A reveal's key stands for that of its links too.
func keysOf(entry *api.Entry, line int) (keys []index.Key) {
	if line == 0 {
		keys = append(keys, index.Signer(entry.Signer))
	}
	if line < 0 || line >= len(entry.Statements) {
		return keys
	}
	switch s := &entry.Statements[line]; {
	case s.Kind == api.KindCommit:
		return append(keys, index.Seed(entry.Signer, s.Hash).Key(), index.Channel(entry.Signer, s.Channel).Seq(s.Seq))
	case s.IsAboutSeed():
		return append(keys, index.Seed(entry.Signer, s.Hash).Key())
	case s.Kind == api.KindRules:
		return append(keys, index.Rules(s.Rules))
	case s.Kind == api.KindExtend:
		return append(keys, index.Name(entry.Signer))
	case s.IsAboutKey():
		return append(keys, index.Name(s.Key.Name))
	}
	return append(keys, index.Name(api.Registrar)) // a freeze or a thaw
}

// LinesGiving returns the lines of an entry that would give the index a key, if they were new.
func LinesGiving(entry *api.Entry, key index.Key) (lines []int) {
	for line := range max(len(entry.Statements), 1) {
		isReveal := entry.Manifest == nil && entry.Statements[line].Kind == api.KindReveal
		for _, given := range keysOf(entry, line) {
			if given == key || (isReveal && given.Links() == key) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// HashAt returns the Hash of a claim of the kind HiddenEntry about that line.
func HashAt(entry *api.Entry, line int) (hash api.Hash) {
	if line < len(entry.Statements) {
		return entry.Statements[line].Hash
	}
	return hash
}

// Hides reports whether an index owes a key for a line of an entry, and lacks it.
//
// A repeat gives no pair, but its first appearance does. So if the index lists no entry up to this one
// that says the same, it hides one or the other. That holds whatever else the log has taken.
func Hides(r *index.Reader, entryAt Entries, at uint64, line int, key index.Key) (bool, error) {
	entry, err := entryAt(at)
	if err != nil || at >= r.Size() {
		return false, err
	}
	if key == index.Signer(entry.Signer) {
		listed, err := r.Between(key.At(at), key.At(at))
		return err == nil && len(listed) == 0, err
	}

	var listed []uint64
	if s := &entry.Statements[line]; s.Kind == api.KindReveal {
		key = index.Seed(entry.Signer, s.Hash).Key()
		if listed, err = linksFrom(r, entryAt, at, entry.Signer, s); err != nil {
			return false, err
		}
	}
	earlier, err := r.Between(key.At(0), key.At(at))
	if err != nil {
		return false, err
	}
	for _, other := range append(listed, earlier...) {
		if said, err := entryAt(other); err != nil || saysTheSame(said, entry, line) {
			return false, err
		}
	}
	return true, nil
}

// linksFrom lists a chain's entries back from one, as far as they may hold a reveal's position.
// Positions rise, so a long chain needs only one or two.
func linksFrom(r *index.Reader, entryAt Entries, at uint64, signer string, reveal *api.Statement) (listed []uint64, _ error) {
	for end := at + 1; ; {
		last, found, err := r.Before(index.Seed(signer, reveal.Hash).Key().Links(), end)
		if err != nil || !found {
			return listed, err
		}
		entry, err := entryAt(last)
		if err != nil {
			return nil, err
		}
		highest, hasLink := int64(0), false
		for _, s := range entry.Statements {
			if entry.Signer == signer && s.Kind == api.KindReveal && s.Hash == reveal.Hash {
				highest, hasLink = max(highest, s.Bets), true
			}
		}
		if hasLink && highest < reveal.Bets {
			return listed, nil
		}
		listed, end = append(listed, last), last
	}
}

// saysTheSame reports whether the ledger may take a line for a repeat of one in the other entry.
func saysTheSame(other, entry *api.Entry, line int) bool {
	kind := entry.Statements[line].Kind
	isSameSigner := other.Signer == entry.Signer || kind == api.KindAdmit // the log admits the registrar's keys too
	isSameKey := other.KeyID == entry.KeyID || (kind != api.KindVouch && kind != api.KindAffirm && kind != api.KindExtend)
	return isSameSigner && isSameKey && slices.Contains(other.Lines, entry.Lines[line])
}

func (e *examination) hiddenEntry() (string, error) {
	if e.Answer != nil {
		return e.hiddenFromAnswer()
	}
	reader, err := e.openIndex()
	if err != nil {
		return "", err
	}
	entry, err := e.entryAt(e.Entry)
	if err != nil {
		return "", err
	}
	for _, key := range keysOf(entry, e.Line) {
		// The proof answers for one of the keys, and is incomplete for the others.
		if isHidden, _ := Hides(reader, e.entryAt, e.Entry, e.Line, key); !isHidden || e.Hash != HashAt(entry, e.Line) {
			continue
		}
		what := fmt.Sprint("entry ", e.Entry)
		if key != index.Signer(entry.Signer) {
			what = fmt.Sprintf("the %s in %s", entry.Statements[e.Line].Kind, what)
		}
		if e.Hash != (api.Hash{}) {
			what += ", about " + e.Hash.Short()
		}
		return e.proven("The index that the log signed in entry %d leaves out %s. Its look-ups can pass for complete without it.",
			reader.Size(), what), nil
	}
	return "", fmt.Errorf("the evidence does not show that the index leaves out line %d of entry %d", e.Line, e.Entry)
}

func (e *examination) falseIndex() (string, error) {
	manifest, err := e.manifestAt(e.Entry)
	if err != nil {
		return "", err
	}
	const claim = "The index that the log signed in entry %d is false: %s. Trust none of its proofs that something is not logged."
	proof := e.bundle.Index
	switch {
	case !index.Tiles(manifest, e.Entry):
		return e.proven(claim, e.Entry, "its runs do not have the spans of the rule"), nil
	case proof == nil:
		e.checks.Provenf(verify.CheckLogged, "The log %s signed an index of its entries in entry %d.", e.Log, e.Entry)
		e.unproven("That this index is false rests on the sender's word. Any replay of the first %d entries gives the right one.", e.Entry)
		return fmt.Sprintf(claim, e.Entry, "the entries before it give other roots"), nil
	case proof.Manifest != e.Entry:
		return "", fmt.Errorf("the evidence holds no pages of the index in entry %d", e.Entry)
	}

	if _, err := index.Open(manifest, proof); errors.Is(err, index.ErrMalformed) {
		return e.proven(claim, e.Entry, "it has pairs out of order, or outside their run's span"), nil
	} else if err != nil {
		return "", err
	}
	for run := range proof.Runs {
		for _, pair := range index.Shown(proof.Runs[run].Pages) {
			if entry, err := e.entryAt(uint64(pair.Entry)); err == nil && IsStray(entry, run, pair) {
				return e.proven(claim, e.Entry, fmt.Sprintf("a run has a pair that entry %d does not give it", pair.Entry)), nil
			}
		}
	}
	return "", fmt.Errorf("the evidence shows nothing wrong with the index in entry %d", e.Entry)
}

// IsStray reports whether a pair's entry cannot have given it to the run with that place.
func IsStray(entry *api.Entry, run int, pair index.Pair) bool {
	return (run == 0) != (pair.Subject == index.NamesSubject) || len(LinesGiving(entry, pair.Key)) == 0
}
