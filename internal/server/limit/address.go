package limit

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/seedlog/seedlog/internal/platform/httpapi"
)

// Proxies are the networks whose X-Forwarded-For header is believed. It is a flag's value.
type Proxies []netip.Prefix

// Set adds addresses and networks, parted by commas or spaces.
func (p *Proxies) Set(list string) error {
	for word := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		network, err := netip.ParsePrefix(word)
		if address, notOne := netip.ParseAddr(word); notOne == nil {
			network, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return fmt.Errorf("%q is neither an IP address nor a network such as 10.0.0.0/8", word)
		}
		*p = append(*p, network)
	}
	return nil
}

func (p Proxies) String() string { return strings.Trim(fmt.Sprint([]netip.Prefix(p)), "[]") }

// Type names the value in help.
func (Proxies) Type() string { return "networks" }

func (p Proxies) contain(address netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(address) })
}

// client returns the last address on a request's way that is not a trusted proxy's. Whatever stands
// to the left of that in X-Forwarded-For is the client's own claim.
func (p Proxies) client(request *http.Request) netip.Addr {
	address := parseAddress(request.RemoteAddr)
	if !p.contain(address) {
		return address
	}
	hops := strings.Join(request.Header["X-Forwarded-For"], ",")
	for hops != "" && p.contain(address) {
		comma := strings.LastIndexByte(hops, ',')
		previous := parseAddress(strings.TrimSpace(hops[comma+1:]))
		if !previous.IsValid() {
			break
		}
		address = previous
		hops = hops[:max(comma, 0)]
	}
	return address
}

// PartyOf returns to whom a connection from that address belongs. Loopback and trusted proxies
// speak for many, so they may have every connection.
func (p Proxies) PartyOf(remote string) httpapi.Party {
	address := parseAddress(remote)
	isProxy := p.contain(address)
	return httpapi.Party{Address: group(address), IsLimited: !isProxy && !address.IsLoopback(), IsProxy: isProxy}
}

// parseAddress reads an address with or without a port, or returns the zero address.
func parseAddress(text string) netip.Addr {
	withPort, err := netip.ParseAddrPort(text)
	address := withPort.Addr()
	if err != nil {
		address, _ = netip.ParseAddr(text)
	}
	return address.Unmap().WithZone("")
}

// group maps an IPv6 address to its /64, all of which one subscriber holds.
func group(address netip.Addr) netip.Addr {
	if address.Is6() && !address.IsLoopback() {
		return netip.PrefixFrom(address, 64).Masked().Addr()
	}
	return address
}

// Sender holds the accounts of one address.
type Sender struct {
	guard           *Guard
	reads, refusals account
	sending         atomic.Int64 // bytes
	isSpared        bool         // from the limits on one address's reads
}

// Sender returns the accounts that a request is charged to.
func (g *Guard) Sender(request *http.Request) *Sender {
	address := group(g.config.TrustedProxies.client(request))
	if known, found := g.senders.Get(address); found {
		return known
	}
	sender := &Sender{guard: g, refusals: newAccount(g.config.RefusalRate)}
	sender.isSpared = g.config.SpareLoopback && address.IsLoopback()
	if !sender.isSpared {
		sender.reads = newAccount(g.config.LookupRate)
	}
	if known, found, _ := g.senders.PeekOrAdd(address, sender); found {
		return known
	}
	return sender
}
