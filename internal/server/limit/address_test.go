package limit

import (
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"testing"
)

func from(remote string, forwarded ...string) *http.Request {
	return &http.Request{RemoteAddr: remote, Header: http.Header{"X-Forwarded-For": forwarded}}
}

func proxies(t testing.TB, list string) (p Proxies) {
	t.Helper()
	if err := p.Set(list); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestClientAddress(t *testing.T) {
	trusted := proxies(t, "10.0.0.0/8, 127.0.0.1 fd00::/8")
	for name, c := range map[string]struct {
		request *http.Request
		want    string
	}{
		"direct":                  {from("192.0.2.1:1"), "192.0.2.1"},
		"a stranger's header":     {from("192.0.2.1:1", "192.0.2.9"), "192.0.2.1"},
		"unlisted loopback":       {from("127.0.0.2:1", "192.0.2.9"), "127.0.0.2"},
		"one proxy":               {from("10.0.0.1:1", "192.0.2.9"), "192.0.2.9"},
		"the client's own claim":  {from("10.0.0.1:1", "198.51.100.1, 192.0.2.9"), "192.0.2.9"},
		"two proxies, two lines":  {from("10.0.0.1:1", "198.51.100.1", "192.0.2.9,10.0.0.2"), "192.0.2.9"},
		"with a port":             {from("[fd00::1]:1", "[2001:db8::1]:443"), "2001:db8::1"},
		"mapped into IPv6":        {from("[::ffff:10.0.0.1]:1", "::ffff:192.0.2.9"), "192.0.2.9"},
		"the proxy's own request": {from("127.0.0.1:1"), "127.0.0.1"},
		"nonsense":                {from("10.0.0.1:1", "192.0.2.9, unknown"), "10.0.0.1"},
	} {
		if got := trusted.client(c.request).String(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	if err := new(Proxies).Set("proxy.example"); err == nil || !strings.Contains(err.Error(), "proxy.example") {
		t.Errorf("a host name gives %v", err)
	}
}

func FuzzForwardedFor(f *testing.F) {
	f.Add("198.51.100.1, 10.0.0.2")
	f.Add(",,[::1]:80,")
	trusted := proxies(f, "10.0.0.0/8")
	f.Fuzz(func(t *testing.T, claim string) {
		if got := trusted.client(from("10.0.0.1:1", claim+", 192.0.2.9")); got != netip.MustParseAddr("192.0.2.9") {
			t.Fatalf("the client passed for %s", got)
		}
		if !trusted.client(from("10.0.0.1:1", claim)).IsValid() {
			t.Fatal("no address")
		}
	})
}

func FuzzProxies(f *testing.F) {
	f.Add("10.0.0.0/8,::1 ::ffff:192.0.2.1")
	f.Fuzz(func(t *testing.T, list string) {
		var p Proxies
		if p.Set(list) == nil && proxies(t, p.String()).String() != p.String() {
			t.Fatalf("%q does not read back", p)
		}
	})
}

func TestIPv6CountsBySubnet(t *testing.T) {
	g := New(Defaults())
	first := g.Sender(from("[2001:db8:0:1::1]:1"))
	if first != g.Sender(from("[2001:db8:0:1:ffff::2]:2")) || first == g.Sender(from("[2001:db8:0:2::1]:1")) {
		t.Error("a /64 is not one sender")
	}
}

func TestTableIsBounded(t *testing.T) {
	g := New(Defaults())
	for i := range 2 * maxSenders {
		g.Sender(from(fmt.Sprintf("[2001:db8:%x::1]:1", i)))
	}
	if g.senders.Len() != maxSenders {
		t.Errorf("it holds %d senders", g.senders.Len())
	}
}

func TestConnectionsOfProxiesAndLoopbackDoNotCount(t *testing.T) {
	trusted := proxies(t, "10.0.0.1")
	for remote, want := range map[string]bool{"10.0.0.1:1": false, "127.0.0.9:1": false, "[::1]:1": false, "10.0.0.2:1": true} {
		if party := trusted.PartyOf(remote); party.IsLimited != want || party.IsProxy != (remote == "10.0.0.1:1") {
			t.Errorf("%s is the party %+v", remote, party)
		}
	}
}
