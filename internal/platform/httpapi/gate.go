package httpapi

import (
	"context"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// gate is a listener that bounds a server's connections, and the memory of their unfinished
// requests. It makes room at the cost of the party that holds the most (room.go), so a flood
// displaces itself. Until there is room, new connections wait in its lobby.
type gate struct {
	net.Listener
	options Options
	opened  time.Time

	closed  chan struct{}
	changed chan struct{} // the lobby may have a connection to admit
	failed  chan error
	sweep   <-chan time.Time // nil unless one is due; for Accept alone

	uploads  atomic.Int64
	toRetire atomic.Int32

	favoured *lru.Cache[Party, struct{}]

	mu       sync.Mutex
	isClosed bool
	conns    map[*conn]bool // that are being served
	lobby    lobby
	byParty  map[Party]int // connections, those in the lobby too

	favouredConns uint
}

type connKey struct{}

func withConn(ctx context.Context, c *conn) context.Context {
	return context.WithValue(ctx, connKey{}, c)
}

// newGate puts a gate before a server, which must then serve it.
func newGate(listener net.Listener, server *http.Server, options Options) *gate {
	g := &gate{
		Listener: listener, options: options, opened: time.Now(), conns: map[*conn]bool{}, byParty: map[Party]int{},
		closed: make(chan struct{}), changed: make(chan struct{}, 1), failed: make(chan error),
	}
	g.favoured, _ = lru.New[Party, struct{}](maxFavoured) // fails only for a size below 1
	go g.receive()
	server.Handler = g.watch(server.Handler)
	server.ConnContext = func(ctx context.Context, accepted net.Conn) context.Context {
		return withConn(ctx, connOf(accepted))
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

// receive moves connections from the kernel's backlog to the lobby, until the gate is closed.
func (g *gate) receive() {
	for {
		accepted, err := g.Listener.Accept()
		if err != nil {
			select {
			case g.failed <- err: // net/http decides whether to go on, and when
				continue
			case <-g.closed:
				return
			}
		}
		c := &conn{Conn: accepted, gate: g}
		if g.options.PartyOf != nil {
			c.party = g.options.PartyOf(accepted.RemoteAddr().String())
		}
		if !g.arrive(c) {
			c.Close()
		}
		g.wake()
		g.awaitPlace()
	}
}

// arrive puts a connection in the lobby, and reports whether it may stay.
func (g *gate) arrive(c *conn) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	most := int(g.options.MaxConnections)
	isPastQuarter := most > 0 && c.party.IsLimited && g.byParty[c.party] >= max(1, most/4)
	if g.isClosed || isPastQuarter {
		return false
	}
	c.begin(readingHeader)
	g.offerFavour(c)
	g.lobby.add(c, g.isPreferred(c))
	g.byParty[c.party]++
	return true
}

// awaitPlace returns when the lobby can take another connection.
func (g *gate) awaitPlace() {
	for {
		dropped, isFull := g.freePlace()
		if dropped != nil {
			dropped.Close()
		}
		if !isFull {
			return
		}
		time.Sleep(sweepInterval)
	}
}

// freePlace drops a connection from a full lobby, if it may.
func (g *gate) freePlace() (dropped *conn, isStillFull bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.options.MaxConnections == 0 || uint(g.lobby.size()) < lobbyFactor*g.options.MaxConnections {
		return nil, false
	}
	dropped = g.lobby.dropOldest(g.age())
	if dropped == nil {
		return nil, true
	}
	g.forget(dropped)
	return dropped, false
}

func (g *gate) wake() {
	select {
	case g.changed <- struct{}{}:
	default:
	}
}

// Accept returns the lobby's next connection, once there is room for it.
func (g *gate) Accept() (net.Conn, error) {
	defer g.toRetire.Store(0)
	for {
		c, waiting := g.admit()
		if c != nil {
			return c, nil
		}
		if waiting > 0 && g.sweep == nil {
			g.sweep = time.After(sweepInterval)
		}
		select {
		case <-g.closed:
			return nil, net.ErrClosed
		case err := <-g.failed:
			return nil, err
		case <-g.changed:
		case <-g.sweep:
			g.sweep = nil
			g.makeRoom()
		}
	}
}

// admit takes a connection from the lobby. If it cannot yet, it returns how many wait there.
func (g *gate) admit() (c *conn, waiting int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.lobby.preferred) > 0 && g.hasRoom(0) {
		c = takeFirst(&g.lobby.preferred)
	} else if g.hasRoom(g.reserve()) {
		c = g.lobby.nextOfCrowd(time.Now())
	}
	if c == nil {
		return nil, g.lobby.size()
	}
	c.begin(readingHeader)
	g.conns[c] = true
	g.report()
	return c, 0
}

// Close also hangs up on the lobby, as the kernel does on its backlog.
func (g *gate) Close() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.isClosed {
		g.isClosed = true
		close(g.closed)
	}
	for _, c := range slices.Concat(g.lobby.preferred, g.lobby.crowd) {
		c.Close()
	}
	g.lobby = lobby{}
	return g.Listener.Close()
}

func (g *gate) leave(c *conn) {
	c.forgetUpload()
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.conns[c] { // it was dropped
		return
	}
	delete(g.conns, c)
	g.forget(c)
	g.report()
	if len(g.lobby.preferred) > 0 {
		g.wake()
	}
}

// The rest need the lock.

// reserve is how many places are kept from the crowd, so that a newcomer need not wait for a sweep.
func (g *gate) reserve() uint { return g.options.MaxConnections / sweepShare }

func (g *gate) hasRoom(beside uint) bool {
	return g.options.MaxConnections == 0 || uint(len(g.conns))+beside < g.options.MaxConnections
}

// isModest reports whether a party has under half the mean count of connections. It then keeps them all.
func (g *gate) isModest(party Party) bool {
	return 2*g.byParty[party]*len(g.byParty) < len(g.conns)+g.lobby.size()
}

// isPreferred reports whether a connection need not wait with the crowd. Of a proxy's, any may be a modest client's.
func (g *gate) isPreferred(c *conn) bool {
	return c.isFavoured || c.party.IsProxy || g.isModest(c.party)
}

func (g *gate) forget(c *conn) {
	if c.isFavoured {
		g.favouredConns--
	}
	g.byParty[c.party]--
	if g.byParty[c.party] == 0 {
		delete(g.byParty, c.party)
	}
}

func (g *gate) report() {
	if g.options.OnConnections != nil {
		g.options.OnConnections(len(g.conns))
	}
}
