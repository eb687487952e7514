package index

import (
	"math"
	"slices"

	"github.com/seedlog/seedlog/api"
)

// Edition is the index of a log's first entries: the run of the names, then one for each span of
// the tiling.
type Edition []*Run

// Manifest returns the entry that commits to the edition.
func (e Edition) Manifest() (manifest api.Manifest) {
	for _, run := range e {
		manifest = append(manifest, run.Head())
	}
	return manifest
}

// Reader returns a reader that has been asked nothing yet.
func (e Edition) Reader() *Reader {
	r := &Reader{size: e[0].End}
	for _, run := range e {
		r.runs = append(r.runs, &witness{paged: &walker{Run: run}})
	}
	return r
}

// paged is a run with its Merkle tree, whole or in part.
type paged interface {
	sorted
	page(number uint64) ([]byte, error)
	// subtree returns the hash of the tree's node over the pages from first to before end.
	subtree(first, end uint64) (api.Hash, error)
}

// witness notes the pages that it takes to repeat the reads of a run.
type witness struct {
	paged
	pages []uint64
}

func (w *witness) note(position uint64) {
	number := position / PagePairs
	if position < w.count() && !slices.Contains(w.pages[max(0, len(w.pages)-2):], number) {
		w.pages = append(w.pages, number)
	}
}

// search notes the pairs on both sides of p, which show that none lies between them.
func (w *witness) search(p Pair) (uint64, error) {
	position, err := w.paged.search(p)
	if err == nil {
		w.note(max(position, 1) - 1)
		w.note(position)
	}
	return position, err
}

func (w *witness) at(position uint64) (Pair, error) {
	w.note(position)
	return w.paged.at(position)
}

// Reader says which entries an answer owes, among the first Size of a log. On an edition it can
// then prove that. On a proof, it gives ErrIncomplete for whatever the proof does not show. It is
// not safe for concurrent use.
//
// Keys are short, so an entry that is owed may turn out to be about something else.
type Reader struct {
	size uint64
	runs []*witness
}

// Size returns how many entries the index covers, which is also the place of its manifest.
func (r *Reader) Size() uint64 { return r.size }

// Fresh returns a reader of the same index that has been asked nothing yet, for a smaller proof.
// On a proof, the two may be used at the same time.
func (r *Reader) Fresh() *Reader {
	fresh := &Reader{size: r.size}
	for _, run := range r.runs {
		fresh.runs = append(fresh.runs, &witness{paged: run.paged})
	}
	return fresh
}

func (r *Reader) cursor(subject uint64) (c Cursor) {
	for i, run := range r.runs {
		if (i == 0) == (subject == NamesSubject) {
			c.sources = append(c.sources, run)
		}
	}
	return c
}

// Between returns the entries of the pairs from one to another of the same subject, both included.
func (r *Reader) Between(from, to Pair) ([]uint64, error) {
	pairs, err := r.cursor(from.Subject).Append(nil, from, to)
	return entriesOf(pairs), err
}

func entriesOf(pairs []Pair) (entries []uint64) {
	for _, p := range pairs {
		entries = append(entries, uint64(p.Entry))
	}
	return entries
}

// Seed returns the entries about the seed with that key. Of a chain's links it leaves out those after
// the entry firstLink and before the entry lastLink. Both are 0 if the answer shows no link.
func (r *Reader) Seed(key Key, firstLink, lastLink uint64) ([]uint64, error) {
	start, end := key.At(0), key.Links().At(math.MaxUint32)
	if lastLink <= firstLink {
		return r.Between(start, end)
	}
	late, err := r.Between(key.Links().At(lastLink), end)
	if err != nil {
		return nil, err
	}
	// An entry that only repeats an old link has no pair, and must not hide the newer links before it.
	if lastLink < r.size && !slices.Contains(late, lastLink) {
		return r.Between(start, end)
	}
	early, err := r.Between(start, key.Links().At(firstLink))
	return append(early, late...), err
}

// Hash returns the entries about every operator's seed with that hash, but for the links of chains.
func (r *Reader) Hash(hash api.Hash) ([]uint64, error) {
	subject := HashSubject(hash)
	pairs, err := r.cursor(subject).SeedPairs(subject)
	return entriesOf(pairs), err
}

// Channel returns the entries that commit a channel's seeds with the sequence numbers from first to
// last. They have no gaps, so the first that is missing shows where the channel ends.
func (r *Reader) Channel(operator string, id api.Hash, first, last uint64) ([]uint64, error) {
	channel := Channel(operator, id)
	return r.Between(channel.Seq(first).At(0), channel.Seq(last).At(math.MaxUint32))
}

// Name returns the entries about the keys of a name and of the registrar.
func (r *Reader) Name(name string) ([]uint64, error) {
	own, err := r.Between(Name(name).All())
	if err != nil {
		return nil, err
	}
	registrars, err := r.Between(Name(api.Registrar).All())
	return append(own, registrars...), err
}

// Rules returns the entries that publish a rules document, up to the entry last. That is the one
// which the answer shows, or api.MaxNumber if it shows none.
func (r *Reader) Rules(id api.Hash, last uint64) ([]uint64, error) {
	return r.Between(Rules(id).At(0), Rules(id).At(last))
}

// Signed returns the entries that a name has signed, from first to before end.
func (r *Reader) Signed(name string, first, end uint64) ([]uint64, error) {
	if end == 0 {
		return nil, nil
	}
	return r.Between(Signer(name).At(first), Signer(name).At(end-1))
}

// NotePage adds a page of the manifest's run with that place to the proof. It is false if there is none.
func (r *Reader) NotePage(run int, number uint64) bool {
	exists := run >= 0 && run < len(r.runs) && number < ceilDiv(r.runs[run].count(), PagePairs)
	if exists {
		r.runs[run].note(number * PagePairs)
	}
	return exists
}

// Prove returns the proof of all that the reader has been asked.
func (r *Reader) Prove() (*api.IndexProof, error) {
	proof := &api.IndexProof{Manifest: r.size, Runs: make([]api.RunProof, len(r.runs))}
	for i, run := range r.runs {
		slices.Sort(run.pages)
		run.pages = slices.Compact(run.pages)
		if len(run.pages) == 0 {
			continue
		}
		if err := prove(&proof.Runs[i], run.paged, run.pages, 0, ceilDiv(run.count(), PagePairs)); err != nil {
			return nil, err
		}
	}
	return proof, nil
}

// prove adds the subtree over the pages from first to before end, of which the wanted ones are shown.
func prove(proof *api.RunProof, run paged, wanted []uint64, first, end uint64) error {
	switch {
	case len(wanted) == 0:
		hash, err := run.subtree(first, end)
		proof.Hashes = append(proof.Hashes, hash[:])
		return err
	case end-first == 1:
		pairs, err := run.page(first)
		proof.Pages = append(proof.Pages, api.Page{Number: first, Pairs: pairs})
		return err
	}
	middle := first + leftShare(end-first)
	onLeft, _ := slices.BinarySearch(wanted, middle)
	if err := prove(proof, run, wanted[:onLeft], first, middle); err != nil {
		return err
	}
	return prove(proof, run, wanted[onLeft:], middle, end)
}
