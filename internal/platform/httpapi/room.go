package httpapi

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

const (
	// maxUploads bounds the bytes of all requests that have arrived in part.
	maxUploads = 32 << 20
	// A full server looks this often for connections that have been stalled for stallTime.
	sweepInterval = 25 * time.Millisecond
	stallTime     = 250 * time.Millisecond
	// sweepShare is the part of the connections or uploads that one sweep frees, so that sweeps are rare.
	sweepShare = 16
	// retiredAtOnce is how many busy connections are closed after their answer, if a sweep finds no other room.
	retiredAtOnce = 8
)

// makeRoom is the sweep. It closes some connections of a full server that are idle, or slow to send or to read.
func (g *gate) makeRoom() {
	g.mu.Lock()
	g.lobby.promote(g.isPreferred)
	g.mu.Unlock()
	for _, c := range g.excessConnections() {
		c.Close()
		g.leave(c)
	}
}

func (g *gate) excessConnections() []*conn {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.hasRoom(g.reserve()) {
		return nil
	}
	g.lobby.lastTrouble = time.Now()
	g.toRetire.Store(retiredAtOnce)
	stalled := g.inDropOrder(g.byParty, func(c *conn, stalled time.Duration) bool { return stalled >= stallTime && !g.isModest(c.party) })
	return stalled[:min(len(stalled), 1+int(g.options.MaxConnections/sweepShare))]
}

// retires reports whether a busy connection is to make room after its answer.
func (g *gate) retires(c *conn) bool {
	if g.toRetire.Load() <= 0 {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return !g.isModest(c.party) && g.toRetire.Add(-1) >= 0
}

// endsWithRefusal reports whether a request that is refused for want of time is to be its connection's last.
// Thousands of connections that ask again and again would take that time from those that are served.
func endsWithRefusal(r *http.Request) bool {
	c, isGated := r.Context().Value(connKey{}).(*conn)
	if !isGated {
		return false
	}
	g := c.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.options.MaxConnections == 0 || uint(len(g.conns)) <= g.options.MaxConnections/4 || g.isPreferred(c) {
		return false
	}
	g.lobby.lastTrouble = time.Now()
	return true
}

// dropUploads closes connections in the middle of a request, until the rest fit.
func (g *gate) dropUploads() {
	for _, c := range g.excessUploads() {
		c.Close()
	}
}

func (g *gate) excessUploads() (excess []*conn) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.uploads.Load() <= maxUploads { // another has just seen to it
		return nil
	}
	g.lobby.lastTrouble = time.Now()
	// The sum is taken once: what arrives meanwhile must not make this sweep reach the small parties.
	byParty, total := map[Party]int{}, 0
	for c := range g.conns {
		size := int(c.upload.Load())
		byParty[c.party] += size
		total += size
	}
	for _, c := range g.inDropOrder(byParty, func(c *conn, _ time.Duration) bool { return c.upload.Load() > 0 }) {
		if total > maxUploads-maxUploads/sweepShare {
			total -= int(c.forgetUpload())
			excess = append(excess, c)
		}
	}
	return excess
}

// inDropOrder returns the connections that a function picks: those of the largest party first, and
// among equals the one that has been stalled longest.
func (g *gate) inDropOrder(sizes map[Party]int, picks func(c *conn, stalled time.Duration) bool) []*conn {
	type candidate struct {
		*conn
		partySize int
		stalled   time.Duration
	}
	var candidates []candidate
	now := g.age()
	for c := range g.conns {
		if stalled := c.stalled(now); picks(c, stalled) {
			candidates = append(candidates, candidate{c, sizes[c.party], stalled})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.partySize, a.partySize), cmp.Compare(b.stalled, a.stalled))
	})
	ordered := make([]*conn, len(candidates))
	for i, c := range candidates {
		ordered[i] = c.conn
	}
	return ordered
}
