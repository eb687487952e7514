package monitor_test

import (
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/tree/index"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// fakeIndex is the index of a fakeLog.
type fakeIndex struct {
	ledger.Archive
	state    *ledger.State
	pairs    []index.Pair
	editions map[uint64]index.Edition
	last     uint64 // manifest

	falsify   func([]index.Pair) []index.Pair // gets the sorted pairs of the next manifest
	withheld  bool                            // no page is served
	unstamped bool
}

func (x *fakeIndex) Add(entry uint64, record []byte, pairs []index.Pair) {
	x.Archive.Add(entry, record, pairs)
	x.pairs = append(x.pairs, pairs...)
}

// indexed makes the log add a manifest whenever it is asked for one. Without that it is a log of 1.0.
func (l *fakeLog) indexed() *fakeLog {
	l.index = &fakeIndex{Archive: ledger.NewMemory(), editions: map[uint64]index.Edition{}}
	l.index.state = ledger.New(l.origin, ledger.Salt{}, l.index)
	return l
}

// manifest covers the entries so far, unless the last one does, and returns its index.
func (l *fakeLog) manifest() uint64 {
	x, size := l.index, l.tree.Size()
	if x.last != 0 && x.last+1 == size {
		return x.last
	}
	for at := x.state.Size(); at < size; at++ {
		_, batch, err := x.state.PrepareEntry(l.leaves[at])
		if err == nil {
			_, _ = x.state.ApplyWalking(batch, at, derive.Encoding.Distance) // a refused entry is passed over below
		}
		x.state.Settle()
		if x.state.Size() == at {
			x.state.Pass(at, l.now)
			x.state.Settle()
		}
	}
	pairs := slices.Compact(slices.SortedFunc(slices.Values(x.pairs), index.Pair.Compare))
	if x.falsify != nil {
		pairs = x.falsify(pairs)
	}
	var edition index.Edition
	for place, span := range append([]index.Span{{End: size}}, index.Tiling(size)...) {
		own := slices.DeleteFunc(slices.Clone(pairs), func(p index.Pair) bool {
			return !span.Holds(uint64(p.Entry)) || (place == 0) != (p.Subject == index.NamesSubject)
		})
		run, err := index.NewRun(l.t.Context(), span, []index.Part{{Pairs: own}})
		logtest.Must(l.t, err)
		edition = append(edition, run)
	}
	dated, _, _ := api.SplitEntry(l.leaves[size-1])
	x.editions[size], x.last = edition, l.append(api.MarshalEntry(dated, edition.Manifest().Marshal()))
	return x.last
}

func (l *fakeLog) stamp(at time.Time, checkpoint []byte) *api.Stamp {
	parsed, err := trust.ParseCheckpoint(checkpoint)
	logtest.Must(l.t, err)
	signature, err := l.key.Sign(api.StampText(at, parsed.Text()))
	logtest.Must(l.t, err)
	return &api.Stamp{Time: at, Signature: signature}
}

func (l *fakeLog) head(query url.Values) []byte {
	if l.index != nil && query.Has("covering") {
		l.manifest()
	}
	bundle := api.Bundle{Checkpoint: l.checkpoint(l.tree.Size())}
	if l.index != nil && query.Has("complete") && !l.index.unstamped {
		bundle.Stamp = l.stamp(l.now, bundle.Checkpoint)
	}
	return bundle.Marshal()
}

// page answers for the last manifest only.
func (l *fakeLog) page(path string) []byte {
	var manifest, page uint64
	var run int
	if _, err := fmt.Sscanf(path, "v1/index/%d/%d/%d", &manifest, &run, &page); err != nil || l.index.withheld || manifest != l.index.last {
		return nil
	}
	reader := l.index.editions[manifest].Reader()
	reader.NotePage(run, page)
	proof, _ := reader.Prove()
	return (&api.Bundle{Index: proof, Checkpoint: l.checkpoint(l.tree.Size())}).Marshal()
}
