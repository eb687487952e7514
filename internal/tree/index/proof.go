package index

import (
	"cmp"
	"errors"
	"slices"
	"sort"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

// Errors of a proof. Anyone on the path could have caused the first two.
var (
	ErrBadProof   = errors.New("the proof does not lead to the roots of the log's manifest")
	ErrIncomplete = errors.New("the proof leaves out a part of the index that the answer rests on")
	ErrMalformed  = errors.New("the log's manifest, or a page under it, breaks the index's rules")
)

// Open checks a proof against the manifest that the log has at the entry which the proof names.
func Open(manifest api.Manifest, proof *api.IndexProof) (*Reader, error) {
	if len(proof.Runs) != len(manifest) {
		return nil, ErrBadProof
	}
	if !Tiles(manifest, proof.Manifest) {
		return nil, ErrMalformed
	}
	r := &Reader{size: proof.Manifest}
	for i, head := range manifest {
		run, err := openPages(head, proof.Runs[i])
		if err != nil {
			return nil, err
		}
		if !run.isInOrder() {
			return nil, ErrMalformed
		}
		r.runs = append(r.runs, &witness{paged: run})
	}
	return r, nil
}

// Tiles reports whether a manifest lists the spans that the rule gives for the entries before it.
func Tiles(manifest api.Manifest, size uint64) bool {
	return slices.EqualFunc(manifest, append([]Span{{0, size}}, Tiling(size)...), func(head api.RunHead, span Span) bool {
		return Span{head.First, head.End} == span
	})
}

// shownRun is the part of a run that a proof shows.
type shownRun struct {
	head   api.RunHead
	pages  []api.Page
	hashes map[Span]api.Hash // of the subtrees that the proof gives or implies, by their pages
}

// openPages checks that a proof leads to the run's root, and uses up all its pages and hashes.
func openPages(head api.RunHead, proof api.RunProof) (*shownRun, error) {
	run := &shownRun{head: head, pages: proof.Pages, hashes: make(map[Span]api.Hash, 2*len(proof.Hashes))}
	if len(proof.Pages) == 0 && len(proof.Hashes) == 0 {
		return run, nil
	}
	if len(proof.Pages) == 0 || head.Pairs == 0 {
		return nil, ErrBadProof
	}
	root, ok := run.fold(&proof, 0, ceilDiv(head.Pairs, PagePairs))
	if !ok || root != head.Root || len(proof.Pages) > 0 || len(proof.Hashes) > 0 {
		return nil, ErrBadProof
	}
	return run, nil
}

// fold consumes what the proof has for the pages from first to before end, and returns their hash.
func (r *shownRun) fold(rest *api.RunProof, first, end uint64) (hash api.Hash, ok bool) {
	switch {
	case len(rest.Pages) == 0 || rest.Pages[0].Number >= end:
		if len(rest.Hashes) == 0 || len(rest.Hashes[0]) != len(hash) {
			return hash, false
		}
		hash, rest.Hashes = api.Hash(rest.Hashes[0]), rest.Hashes[1:]
	case end-first == 1:
		page := rest.Pages[0]
		if page.Number != first || uint64(len(page.Pairs)) != min(PagePairs, r.head.Pairs-first*PagePairs)*pairSize {
			return hash, false
		}
		hash, rest.Pages = pageHash(page.Pairs), rest.Pages[1:]
	default:
		middle := first + leftShare(end-first)
		left, ok := r.fold(rest, first, middle)
		if !ok {
			return hash, false
		}
		right, ok := r.fold(rest, middle, end)
		if !ok {
			return hash, false
		}
		hash = tiles.ParentHash(left, right)
	}
	r.hashes[Span{first, end}] = hash
	return hash, true
}

// isInOrder reports whether the shown pairs rise, and belong to the run's entries.
func (r *shownRun) isInOrder() bool {
	var last *Pair
	for _, page := range r.pages {
		for stored := range slices.Chunk(page.Pairs, pairSize) {
			p := readPair(stored)
			if (last != nil && !last.less(p)) || !(Span{r.head.First, r.head.End}).Holds(uint64(p.Entry)) {
				return false
			}
			last = &p
		}
	}
	return true
}

func (r *shownRun) count() uint64 { return r.head.Pairs }

// search needs the pairs on both sides of p to be neighbours, or at an end of the run.
func (r *shownRun) search(p Pair) (uint64, error) {
	pagesBelow := sort.Search(len(r.pages), func(i int) bool { return !readPair(r.pages[i].Pairs).less(p) })
	position := uint64(0)
	if pagesBelow > 0 {
		page := r.pages[pagesBelow-1]
		position = page.Number*PagePairs + countBelow(p, page.Pairs, pairSize)
	}
	if position == r.count() {
		return position, nil
	}
	_, err := r.page(position / PagePairs)
	return position, err
}

func (r *shownRun) at(position uint64) (Pair, error) {
	pairs, err := r.page(position / PagePairs)
	if err != nil {
		return Pair{}, err
	}
	return readPair(pairs[position%PagePairs*pairSize:]), nil
}

func (r *shownRun) page(number uint64) ([]byte, error) {
	i, shown := slices.BinarySearchFunc(r.pages, number, func(page api.Page, number uint64) int { return cmp.Compare(page.Number, number) })
	if !shown {
		return nil, ErrIncomplete
	}
	return r.pages[i].Pairs, nil
}

func (r *shownRun) subtree(first, end uint64) (api.Hash, error) {
	hash, known := r.hashes[Span{first, end}]
	if !known {
		return hash, ErrIncomplete
	}
	return hash, nil
}
