package httpapi

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

var (
	flooder  = Party{Address: netip.MustParseAddr("192.0.2.1")}
	newcomer = Party{Address: netip.MustParseAddr("192.0.2.2")}
	proxy    = Party{Address: netip.MustParseAddr("192.0.2.3"), IsProxy: true}
)

// quietGate returns a gate for 64 connections that has no listener: the test brings its connections.
func quietGate() *gate {
	g := &gate{options: Options{MaxConnections: 64}, opened: time.Now(), conns: map[*conn]bool{}, byParty: map[Party]int{}}
	g.favoured, _ = lru.New[Party, struct{}](maxFavoured)
	return g
}

func (g *gate) bring(party Party, count int) (last *conn) {
	for range count {
		ours, _ := net.Pipe()
		last = &conn{Conn: ours, gate: g, party: party}
		g.arrive(last)
	}
	return last
}

func (g *gate) admitAll() (admitted []*conn) {
	for c, _ := g.admit(); c != nil; c, _ = g.admit() {
		admitted = append(admitted, c)
	}
	return admitted
}

func TestANewcomerPassesAFloodThatFillsTheServer(t *testing.T) {
	g := quietGate()
	g.bring(flooder, 1000)
	if served := len(g.admitAll()); served != 60 {
		t.Fatalf("the flood has %d of 64 places", served)
	}
	for _, party := range []Party{newcomer, proxy} {
		own := g.bring(party, 1)
		g.bring(flooder, 10)
		if admitted := g.admitAll(); len(admitted) != 1 || admitted[0] != own {
			t.Errorf("%d were admitted beside the flood, and not just %v", len(admitted), party.Address)
		}
	}
}

func TestAWriterPassesAFloodOfPartiesAsSmall(t *testing.T) {
	g := quietGate()
	Favour(httptest.NewRequestWithContext(withConn(t.Context(), g.bring(newcomer, 3)), http.MethodPost, "/", nil))
	g.bring(flooder, 3)
	g.admitAll()
	g.lobby.nextTurn = time.Now().Add(time.Hour) // the crowd has to wait
	g.bring(flooder, 3)
	g.bring(newcomer, 10)
	passed := g.admitAll()
	if len(passed) != 4 || passed[0].party != newcomer {
		t.Fatalf("%d connections have passed, and the reserve is 4", len(passed))
	}
	g.leave(passed[0])
	if next := g.bring(newcomer, 1); !next.isFavoured {
		t.Error("a closed connection has kept its favour")
	}
}

func TestAFloodDoesNotBuryWhoCameJustBeforeIt(t *testing.T) {
	g := quietGate()
	early := g.bring(newcomer, 1)
	g.bring(flooder, 1000)
	g.admitAll()
	g.makeRoom()
	if g.admitAll(); !g.conns[early] {
		t.Error("the early connection still waits")
	}
}

func TestAFullLobbyLosesTheOldestOfTheCrowdAfterAWhile(t *testing.T) {
	g := quietGate()
	g.bring(proxy, 1)
	g.bring(flooder, 127)
	if dropped, isFull := g.freePlace(); dropped != nil || !isFull {
		t.Fatal("a burst was not left to wait")
	}
	oldest := g.lobby.crowd[0]
	g.opened = g.opened.Add(-lobbyTime)
	if dropped, isFull := g.freePlace(); dropped != oldest || isFull || g.byParty[flooder] != 126 {
		t.Errorf("another connection was lost, or the flood is counted as %d", g.byParty[flooder])
	}
}

func TestThePaceRecoversAfterTrouble(t *testing.T) {
	trouble := time.Now()
	l := lobby{crowd: make([]*conn, 100_000), lastTrouble: trouble}
	for i := range l.crowd {
		l.crowd[i] = &conn{}
	}
	for second, want := range []int{250, 500, 1000} {
		admitted := 0
		for passed := time.Duration(0); passed < time.Second; passed += sweepInterval {
			for l.nextOfCrowd(trouble.Add(time.Duration(second)*time.Second+passed)) != nil {
				admitted++
			}
		}
		if admitted < want-2 || admitted > want+2 {
			t.Errorf("second %d admitted %d, want %d", second, admitted, want)
		}
	}
	for range l.size() {
		l.nextOfCrowd(trouble.Add(time.Minute))
	}
	if l.size() != 0 {
		t.Errorf("a minute later, %d must wait", l.size())
	}
}

func TestARefusalEndsOnlyAConnectionOfACrowd(t *testing.T) {
	g := quietGate()
	ends := func(c *conn) bool {
		return endsWithRefusal(httptest.NewRequestWithContext(withConn(t.Context(), c), http.MethodGet, "/", nil))
	}
	flooding := g.bring(flooder, 16)
	if g.admitAll(); ends(flooding) {
		t.Error("a quarter of the connections is no crowd")
	}
	modest := g.bring(newcomer, 1)
	proxied := g.bring(proxy, 20)
	if g.admitAll(); !ends(flooding) || ends(modest) || ends(proxied) {
		t.Errorf("it ends the flood's: %v; the newcomer's: %v; the proxy's: %v", ends(flooding), ends(modest), ends(proxied))
	}
}
