//go:build unix

package pgtest

import (
	"bytes"
	"net"
	"strings"
	"sync"
	"testing"
)

// Proxy is a network path to a cluster. A cut one passes nothing on, not even a close, so neither
// end can tell that the other is gone.
type Proxy struct {
	cluster  *Cluster
	listener net.Listener

	mu      sync.Mutex
	mended  *sync.Cond
	cut     bool
	trigger []byte
	onCut   chan struct{}
	conns   []net.Conn
}

// Proxy starts a proxy until the test ends.
func (c *Cluster) Proxy(t testing.TB) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{cluster: c, listener: listener}
	p.mended = sync.NewCond(&p.mu)
	go p.accept()
	t.Cleanup(func() {
		listener.Close()
		p.Mend()
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, conn := range p.conns {
			conn.Close()
		}
	})
	return p
}

// Through returns one of the cluster's URLs, led through the proxy.
func (p *Proxy) Through(url string) string {
	return strings.Replace(url, p.cluster.Address, p.listener.Addr().String(), 1)
}

// CutBefore cuts the path just before these bytes next go to the server, and then closes the channel.
func (p *Proxy) CutBefore(trigger string) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trigger, p.onCut = []byte(trigger), make(chan struct{})
	return p.onCut
}

// Mend passes on all that was held up.
func (p *Proxy) Mend() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut, p.trigger = false, nil
	p.mended.Broadcast()
}

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", p.cluster.Address)
		if err != nil {
			client.Close()
			continue
		}
		p.mu.Lock()
		p.conns = append(p.conns, client, server)
		p.mu.Unlock()
		go p.pass(client, server, true)
		go p.pass(server, client, false)
	}
}

func (p *Proxy) pass(from, to net.Conn, toServer bool) {
	defer to.Close()
	for buffer := make([]byte, 1<<20); ; {
		n, readErr := from.Read(buffer)
		data := buffer[:n]
		p.mu.Lock()
		if at := bytes.Index(data, p.trigger); toServer && p.trigger != nil && at >= 0 {
			_, _ = to.Write(data[:at]) // the next write will fail too
			data, p.cut, p.trigger = data[at:], true, nil
			close(p.onCut)
		}
		for p.cut {
			p.mended.Wait()
		}
		p.mu.Unlock()
		if _, err := to.Write(data); err != nil || readErr != nil {
			return
		}
	}
}
