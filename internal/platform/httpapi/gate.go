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

	"golang.org/x/time/rate"
)

const (
	// maxUploads bounds the bytes of all requests that have arrived in part.
	maxUploads = 32 << 20
	// A full server looks this often for connections that have been stalled for stallTime.
	sweepInterval = 25 * time.Millisecond
	stallTime     = 250 * time.Millisecond
	// sweepShare is the part of the connections or uploads that one sweep frees, so that sweeps are rare.
	sweepShare = 16
	// retireRate is how many busy connections a second a full server closes after their answer.
	retireRate = 500
)

// gate is a listener that bounds a server's connections, and the memory of their unfinished
// requests. It makes room at the cost of the party that has the most connections, so a flood
// displaces itself. Until there is room, new connections wait in the kernel's backlog.
type gate struct {
	net.Listener
	options Options
	opened  time.Time

	freed  chan struct{}
	closed chan struct{}
	close  func()
	sweeps <-chan time.Time

	uploads  atomic.Int64
	crowded  atomic.Bool // a connection waits for room
	retiring *rate.Limiter

	mu      sync.Mutex
	conns   map[*conn]bool
	byParty map[netip.Addr]int
}

type connKey struct{}

// newGate puts a gate before a server, which must then serve it.
func newGate(listener net.Listener, server *http.Server, options Options) *gate {
	g := &gate{
		Listener: listener, options: options, opened: time.Now(), conns: map[*conn]bool{}, byParty: map[netip.Addr]int{},
		freed: make(chan struct{}, 1), closed: make(chan struct{}), sweeps: time.Tick(sweepInterval),
		retiring: rate.NewLimiter(retireRate, retireRate/10),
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
	defer g.crowded.Store(false)
	for g.isFull() {
		g.crowded.Store(true)
		select {
		case <-g.closed:
			return false
		case <-g.freed:
		case <-g.sweeps:
			g.dropStalled()
		}
	}
	return true
}

// dropStalled closes some connections that are idle, or slow to send or to read.
func (g *gate) dropStalled() {
	g.mu.Lock()
	stalled := g.inDropOrder(func(c *conn, stalled time.Duration) bool { return stalled >= stallTime && !g.isModest(c.party) })
	g.mu.Unlock()
	for _, c := range stalled[:min(len(stalled), 1+int(g.options.MaxConnections/sweepShare))] {
		c.Close()
	}
}

// dropUploads closes connections in the middle of a request, until the rest fit.
func (g *gate) dropUploads() {
	var dropped []*conn
	g.mu.Lock()
	if g.uploads.Load() > maxUploads { // or else another has just seen to it
		for _, c := range g.inDropOrder(func(c *conn, _ time.Duration) bool { return c.upload.Load() > 0 }) {
			if g.uploads.Load() > maxUploads-maxUploads/sweepShare {
				c.forgetUpload()
				dropped = append(dropped, c)
			}
		}
	}
	g.mu.Unlock()
	for _, c := range dropped {
		c.Close()
	}
}

// inDropOrder returns the connections that a function picks: those of the largest party first, and
// among equals the one that has been stalled longest.
func (g *gate) inDropOrder(picks func(c *conn, stalled time.Duration) bool) []*conn {
	type candidate struct {
		*conn
		partySize int
		stalled   time.Duration
	}
	var candidates []candidate
	now := g.age()
	for c := range g.conns {
		if stalled := c.stalled(now); picks(c, stalled) {
			candidates = append(candidates, candidate{c, g.byParty[c.party], stalled})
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
	if !g.crowded.Load() {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return !g.isModest(c.party) && g.retiring.Allow()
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
	delete(g.conns, c)
	g.byParty[c.party]--
	if g.byParty[c.party] == 0 {
		delete(g.byParty, c.party)
	}
	g.report()
	select {
	case g.freed <- struct{}{}:
	default:
	}
}

func (g *gate) report() {
	if g.options.OnConnections != nil {
		g.options.OnConnections(len(g.conns))
	}
}
