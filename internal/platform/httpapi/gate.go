package httpapi

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxUploads bounds the bytes of all requests that have arrived in part.
	maxUploads = 32 << 20
	// A full server looks this often for room, and for connections that have been stalled for stallTime.
	// To take each place as soon as it is free would spend it on clients that gave up in the backlog.
	sweepInterval = 25 * time.Millisecond
	stallTime     = 250 * time.Millisecond
	// sweepShare is the part of the connections or uploads that one sweep frees, so that sweeps are rare.
	sweepShare = 16
	// retiredAtOnce is how many busy connections are closed after their answer, if a sweep finds no other room.
	retiredAtOnce = 8
)

// gate is a listener that bounds a server's connections, and the memory of their unfinished
// requests. It makes room at the cost of the party that holds the most, so a flood
// displaces itself. Until there is room, new connections wait in the kernel's backlog.
type gate struct {
	net.Listener
	options Options
	opened  time.Time

	closed chan struct{}
	close  func()

	uploads  atomic.Int64
	toRetire atomic.Int32

	mu      sync.Mutex
	conns   map[*conn]bool
	byParty map[netip.Addr]int
}

type connKey struct{}

// newGate puts a gate before a server, which must then serve it.
func newGate(listener net.Listener, server *http.Server, options Options) *gate {
	g := &gate{
		Listener: listener, options: options, opened: time.Now(), conns: map[*conn]bool{}, byParty: map[netip.Addr]int{},
		closed: make(chan struct{}),
	}
	g.close = sync.OnceFunc(func() { close(g.closed) })
	server.Handler = g.watch(server.Handler)
	server.ConnContext = func(ctx context.Context, accepted net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, connOf(accepted))
	}
	server.ConnState = func(accepted net.Conn, state http.ConnState) {
		switch state {
		case http.StateIdle:
			connOf(accepted).begin(readingHeader)
		case http.StateClosed, http.StateHijacked:
			g.leave(connOf(accepted))
		default:
		}
	}
	return g
}

func (g *gate) age() time.Duration { return time.Since(g.opened) }

// watch follows each request's steps.
func (g *gate) watch(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := r.Context().Value(connKey{}).(*conn)
		if headerLines(r.Header) > maxHeaderLines {
			w.Header().Set("Connection", "close")
			http.Error(w, "the request has too many headers", http.StatusRequestHeaderFieldsTooLarge)
			return
		}
		if g.retires(c) {
			w.Header().Set("Connection", "close")
		}
		if r.ContentLength == 0 {
			c.begin(working)
		} else {
			c.begin(readingBody)
			r = new(*r) // net/http goes by the type of its own request's body
			r.Body = watchedBody{r.Body, c}
		}
		next.ServeHTTP(w, r)
	})
}

func headerLines(header http.Header) (lines int) {
	for _, values := range header {
		lines += len(values)
	}
	return lines
}

func (g *gate) Accept() (net.Conn, error) {
	for {
		accepted, err := g.Listener.Accept()
		if err != nil {
			return nil, err
		}
		c := &conn{Conn: accepted, gate: g}
		if g.options.Party != nil {
			c.party, c.counts = g.options.Party(accepted.RemoteAddr().String())
		}
		if !g.isPastQuarter(c) && g.awaitRoom() {
			g.enter(c)
			return c, nil
		}
		accepted.Close()
	}
}

func (g *gate) Close() error {
	g.close()
	return g.Listener.Close()
}

func (g *gate) awaitRoom() bool {
	defer g.toRetire.Store(0)
	for g.isFull() {
		select {
		case <-g.closed:
			return false
		case <-time.After(sweepInterval):
		}
		if g.isFull() {
			g.toRetire.Store(retiredAtOnce)
			g.dropStalled()
		}
	}
	return true
}

// dropStalled closes some connections that are idle, or slow to send or to read.
func (g *gate) dropStalled() {
	g.mu.Lock()
	stalled := g.inDropOrder(g.byParty, func(c *conn, stalled time.Duration) bool { return stalled >= stallTime && !g.isModest(c.party) })
	g.mu.Unlock()
	for _, c := range stalled[:min(len(stalled), 1+int(g.options.MaxConnections/sweepShare))] {
		c.Close()
		g.leave(c)
	}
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
	// The sum is taken once: what arrives meanwhile must not make this sweep reach the small parties.
	byParty, total := map[netip.Addr]int{}, 0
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
func (g *gate) inDropOrder(sizes map[netip.Addr]int, picks func(c *conn, stalled time.Duration) bool) []*conn {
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

func (g *gate) isFull() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.options.MaxConnections > 0 && uint(len(g.conns)) >= g.options.MaxConnections
}

func (g *gate) isPastQuarter(c *conn) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return c.counts && g.options.MaxConnections > 0 && uint(g.byParty[c.party]) >= max(1, g.options.MaxConnections/4)
}

// isModest reports whether a party has under half the mean count of connections. It then keeps them all.
func (g *gate) isModest(party netip.Addr) bool {
	return 2*g.byParty[party]*len(g.byParty) < len(g.conns)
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

func (g *gate) enter(c *conn) {
	c.begin(readingHeader)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.conns[c] = true
	g.byParty[c.party]++
	g.report()
}

func (g *gate) leave(c *conn) {
	c.forgetUpload()
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.conns[c] { // it was dropped
		return
	}
	delete(g.conns, c)
	g.byParty[c.party]--
	if g.byParty[c.party] == 0 {
		delete(g.byParty, c.party)
	}
	g.report()
}

func (g *gate) report() {
	if g.options.OnConnections != nil {
		g.options.OnConnections(len(g.conns))
	}
}
