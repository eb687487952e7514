package index

import (
	"bytes"
	"cmp"
	"iter"
	"maps"
	"math/bits"
	"slices"
	"sort"

	"github.com/seedlog/seedlog/api"
)

// scannedPages is how far an inquiry reads on from the first page that differs. That difference may
// be one that nothing proves, and after it the pages no longer line up.
const scannedPages = 64

// Pages fetches from a log the proof of one page under a manifest. It need not check it.
type Pages func(run int, page uint64) (api.RunProof, error)

// DisorderError holds pages on which Open gives ErrMalformed, which proves the manifest false.
type DisorderError struct{ Proof *api.IndexProof }

func (DisorderError) Error() string { return ErrMalformed.Error() }

// Inquiry finds out where a logged manifest departs from the right edition. Any of its reads may
// end in a DisorderError.
type Inquiry struct {
	right  Edition
	served []*servedRun // nil for a run that is right
}

// Inquire takes a manifest for which Tiles holds.
func Inquire(right Edition, logged api.Manifest, fetch Pages) *Inquiry {
	q := &Inquiry{right, make([]*servedRun, len(logged))}
	for i, head := range logged {
		if head != right[i].Head() {
			q.served[i] = &servedRun{shownRun{head: head, hashes: map[Span]api.Hash{}}, q, i, fetch}
		}
	}
	return q
}

// Reader returns a reader of the log's index, false as it is, that has been asked nothing yet.
func (q *Inquiry) Reader() *Reader {
	r := q.right.Reader()
	for i, run := range q.served {
		if run != nil {
			r.runs[i].paged = run
		}
	}
	return r
}

// Difference is a pair that only one of two runs has.
type Difference struct {
	Pair
	IsMissing bool   // from the log's run
	Page      uint64 // of the log's run, where it has the pair
}

// Differences gives the first ways in which the log's run with that place is not the right one.
func (q *Inquiry) Differences(run int) iter.Seq2[Difference, error] {
	return func(yield func(Difference, error) bool) {
		theirs, ours := q.served[run], &walker{Run: q.right[run]}
		if theirs == nil {
			return
		}
		first, err := theirs.firstDifference(ours)
		if err != nil {
			yield(Difference{}, err)
			return
		}
		i, j := first*PagePairs, first*PagePairs
		for end := i + scannedPages*PagePairs; max(i, j) < end && (i < ours.count() || j < theirs.count()); {
			our, their, order, err := compareAt(ours, i, theirs, j)
			switch {
			case err != nil:
				yield(Difference{}, err)
				return
			case order < 0 && !yield(Difference{Pair: our, IsMissing: true}, nil):
				return
			case order > 0 && !yield(Difference{Pair: their, Page: j / PagePairs}, nil):
				return
			}
			if order <= 0 {
				i++
			}
			if order >= 0 {
				j++
			}
		}
	}
}

// compareAt compares a pair of each run. The end of a run lies above every pair.
func compareAt(a sorted, i uint64, b sorted, j uint64) (inA, inB Pair, order int, err error) {
	switch {
	case i >= a.count():
		inB, err = b.at(j)
		return inA, inB, 1, err
	case j >= b.count():
		inA, err = a.at(i)
		return inA, inB, -1, err
	}
	inA, errA := a.at(i)
	inB, errB := b.at(j)
	return inA, inB, inA.Compare(inB), cmp.Or(errA, errB)
}

// servedRun is a log's run, of which it fetches the pages that are read.
type servedRun struct {
	shownRun
	inquiry *Inquiry
	place   int
	fetch   Pages
}

func pagesOf(run sorted) uint64 { return ceilDiv(run.count(), PagePairs) }

func (r *servedRun) page(number uint64) ([]byte, error) {
	if pairs, err := r.shownRun.page(number); err == nil {
		return pairs, nil
	}
	proof, err := r.fetch(r.place, number)
	if err != nil {
		return nil, err
	}
	opened, err := openPages(r.head, proof)
	if err != nil {
		return nil, err
	}
	if len(opened.pages) != 1 || opened.pages[0].Number != number {
		return nil, ErrIncomplete
	}
	maps.Copy(r.hashes, opened.hashes)
	at := sort.Search(len(r.pages), func(i int) bool { return r.pages[i].Number > number })
	r.pages = slices.Insert(r.pages, at, opened.pages[0])
	return opened.pages[0].Pairs, r.demandOrder(r.pages[max(at, 1)-1 : min(at+2, len(r.pages))])
}

func (r *servedRun) demandOrder(pages []api.Page) error {
	if (&shownRun{head: r.head, pages: pages}).isInOrder() {
		return nil
	}
	reader := r.inquiry.Reader()
	for _, page := range pages {
		reader.NotePage(r.place, page.Number)
	}
	proof, err := reader.Prove()
	if err != nil {
		return err
	}
	return DisorderError{proof}
}

func (r *servedRun) at(position uint64) (Pair, error) {
	if _, err := r.page(position / PagePairs); err != nil {
		return Pair{}, err
	}
	return r.shownRun.at(position)
}

// search bisects the pages, which fetches the two on either side of p.
func (r *servedRun) search(p Pair) (uint64, error) {
	_, err := bisect(pagesOf(r), func(number uint64) (bool, error) {
		first, err := r.at(number * PagePairs)
		return !first.less(p), err
	})
	if err != nil {
		return 0, err
	}
	return r.shownRun.search(p)
}

// firstDifference returns the number of the first page that the two runs do not share. A page's
// proof has the hashes of all pages before it.
func (r *servedRun) firstDifference(right paged) (uint64, error) {
	return bisect(min(pagesOf(r), pagesOf(right)), func(number uint64) (bool, error) {
		theirs, theirErr := r.page(number)
		ours, ourErr := right.page(number)
		if err := cmp.Or(theirErr, ourErr); err != nil || !bytes.Equal(theirs, ours) {
			return true, err
		}
		for end := number; end > 0; {
			before := Span{end - 1<<bits.TrailingZeros64(end), end}
			if hash, err := right.subtree(before.First, before.End); err != nil || hash != r.hashes[before] {
				return true, err
			}
			end = before.First
		}
		return false, nil
	})
}

// bisect is sort.Search for a test that may fail, and for counts that a log has made up.
func bisect(count uint64, holds func(uint64) (bool, error)) (uint64, error) {
	low, high := uint64(0), count
	for low < high {
		middle := low + (high-low)/2
		switch isFarEnough, err := holds(middle); {
		case err != nil:
			return 0, err
		case isFarEnough:
			high = middle
		default:
			low = middle + 1
		}
	}
	return low, nil
}

// Shown returns the pairs in the pages of a proof that Open has accepted.
func Shown(pages []api.Page) (pairs []Pair) {
	for _, page := range pages {
		for rest := page.Pairs; len(rest) >= pairSize; rest = rest[pairSize:] {
			pairs = append(pairs, readPair(rest))
		}
	}
	return pairs
}

// Before returns the last entry that the index lists under a key before another entry.
func (r *Reader) Before(key Key, end uint64) (entry uint64, found bool, _ error) {
	p, found, err := r.cursor(key.Subject).Last(key.At(0), key.At(end))
	return uint64(p.Entry), found, err
}
