package verify

import (
	"encoding/binary"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

// Knot is where a link leads: the last hash of interest that hashing it again and again comes to.
type Knot struct {
	End   api.Hash // the link itself, if it meets none
	Steps uint64
}

// Thread hashes each link until it meets another, or one of the ends. All walk at once in growing
// strides, so that a few which lead nowhere cost one long walk together, and hold up none of the rest.
func (j *Judge) Thread(encoding derive.Encoding, links, ends []api.Hash) map[api.Hash]Knot {
	type walker struct {
		from, at api.Hash
		steps    uint64
	}
	next := make(map[api.Hash]Knot, len(links)+len(ends))
	mayStop := new([1 << 16]bool) // spares most steps the map
	add := func(hash api.Hash) (isNew bool) {
		_, known := next[hash]
		next[hash], mayStop[binary.BigEndian.Uint16(hash[30:])] = Knot{End: hash}, true
		return !known
	}
	for _, end := range ends {
		add(end)
	}
	var walkers []walker
	for _, link := range links {
		if add(link) {
			walkers = append(walkers, walker{from: link, at: link})
		}
	}
	meets := func(w *walker, stride uint64) bool {
		for range stride {
			w.at, w.steps = encoding.Walk(w.at, 1), w.steps+1
			if !mayStop[binary.BigEndian.Uint16(w.at[30:])] {
				continue
			}
			if _, met := next[w.at]; met {
				return true
			}
		}
		return false
	}
	const longestStride = 1 << 18
	reach, walked := j.reach(), uint64(0) // walked is by each that is still on its way
	for stride := uint64(1); len(walkers) > 1 || (len(walkers) == 1 && len(ends) > 0); stride = min(4*stride, longestStride) {
		inVain := walked * uint64(len(walkers))
		if inVain >= reach {
			break
		}
		stride = max(1, min(stride, (reach-inVain)/uint64(len(walkers))))
		rest := walkers[:0]
		for _, w := range walkers {
			if meets(&w, stride) {
				next[w.from] = Knot{w.at, w.steps}
			} else {
				rest = append(rest, w)
			}
		}
		walkers, walked = rest, walked+stride
		if j.Progress != nil && stride == longestStride {
			j.Progress(inVain, reach)
		}
	}
	tighten(next)
	return next
}

// tighten turns each link's next stop into its last.
func tighten(next map[api.Hash]Knot) {
	var trail []api.Hash
	for link := range next {
		for trail = trail[:0]; next[next[link].End].Steps > 0; link = next[link].End {
			trail = append(trail, link)
		}
		for i := len(trail) - 1; i >= 0; i-- {
			own := next[trail[i]]
			then := next[own.End]
			next[trail[i]] = Knot{then.End, own.Steps + then.Steps}
		}
	}
}
