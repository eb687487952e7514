package httpapi

import (
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"
)

// sweepInterval is how often a full server closes its idle connections.
const sweepInterval = time.Second

// gate is a listener that bounds a server's connections. When they are all taken, new ones wait in
// the kernel's backlog while idle ones make room.
type gate struct {
	net.Listener
	server  *http.Server
	options Options

	freed  chan struct{}
	closed chan struct{}
	close  func()
	sweeps <-chan time.Time

	mu      sync.Mutex
	open    int
	byParty map[netip.Addr]uint
}

func newGate(listener net.Listener, server *http.Server, options Options) *gate {
	g := &gate{
		Listener: listener, server: server, options: options, byParty: map[netip.Addr]uint{},
		freed: make(chan struct{}, 1), closed: make(chan struct{}), sweeps: time.Tick(sweepInterval),
	}
	g.close = sync.OnceFunc(func() { close(g.closed) })
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateClosed || state == http.StateHijacked {
			g.leave(conn)
		}
	}
	return g
}

func (g *gate) Accept() (net.Conn, error) {
	for {
		conn, err := g.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if g.awaitRoom() && g.enter(conn) {
			return conn, nil
		}
		conn.Close()
	}
}

func (g *gate) Close() error {
	g.close()
	return g.Listener.Close()
}

func (g *gate) awaitRoom() bool {
	// Without keep-alive, idle connections close at once and busy ones after their answer.
	defer g.server.SetKeepAlivesEnabled(true)
	for g.isFull() {
		select {
		case <-g.closed:
			return false
		case <-g.freed:
		case <-g.sweeps:
			g.server.SetKeepAlivesEnabled(false)
		}
	}
	return true
}

func (g *gate) isFull() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.options.MaxConnections > 0 && uint(g.open) >= g.options.MaxConnections
}

func (g *gate) party(conn net.Conn) (party netip.Addr, counts bool) {
	if g.options.Party == nil || g.options.MaxConnections == 0 {
		return party, false
	}
	return g.options.Party(conn.RemoteAddr().String())
}

func (g *gate) enter(conn net.Conn) bool {
	party, counts := g.party(conn)
	g.mu.Lock()
	defer g.mu.Unlock()
	if counts {
		if g.byParty[party] >= max(1, g.options.MaxConnections/4) {
			return false
		}
		g.byParty[party]++
	}
	g.count(+1)
	return true
}

func (g *gate) leave(conn net.Conn) {
	party, counts := g.party(conn)
	g.mu.Lock()
	defer g.mu.Unlock()
	if counts {
		g.byParty[party]--
		if g.byParty[party] == 0 {
			delete(g.byParty, party)
		}
	}
	g.count(-1)
	select {
	case g.freed <- struct{}{}:
	default:
	}
}

func (g *gate) count(change int) {
	g.open += change
	if g.options.OnConnections != nil {
		g.options.OnConnections(g.open)
	}
}
