package httpapi

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"time"
)

// headerLineSize is what net/http keeps for a line of a header, beyond its text.
const headerLineSize = 128

// The steps of a request. In all but working, the server waits for the client.
const (
	readingHeader = iota // or idle
	readingBody
	working
	answering
)

// conn is a connection that tells its gate whether it waits for its client, and with how much memory.
type conn struct {
	net.Conn
	gate  *gate
	party Party

	isFavoured      bool // set before it is served
	hasEarnedFavour atomic.Bool

	step   atomic.Int32
	since  atomic.Int64 // when that step began, as the gate's age
	upload atomic.Int64 // bytes of a request that has not yet arrived whole
}

// connOf returns the conn under one that a server has accepted.
func connOf(accepted net.Conn) *conn {
	if secure, ok := accepted.(*tls.Conn); ok {
		accepted = secure.NetConn()
	}
	return accepted.(*conn)
}

func (c *conn) begin(step int32) {
	c.since.Store(int64(c.gate.age()))
	c.step.Store(step)
	if step == readingHeader || step == working {
		c.forgetUpload()
	}
}

func (c *conn) forgetUpload() (size int64) {
	size = c.upload.Swap(0)
	c.gate.uploads.Add(-size)
	return size
}

// stalled returns for how long the connection has waited for its client.
func (c *conn) stalled(now time.Duration) time.Duration {
	if c.step.Load() == working {
		return 0
	}
	return now - time.Duration(c.since.Load())
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	step := c.step.Load()
	if n == 0 || step >= working {
		return n, err
	}
	size := int64(n)
	if step == readingHeader {
		size += headerLineSize * int64(bytes.Count(p[:n], []byte("\n")))
	}
	c.upload.Add(size)
	if c.gate.uploads.Add(size) > maxUploads {
		c.gate.dropUploads()
	}
	return n, err
}

func (c *conn) Write(p []byte) (int, error) {
	if c.step.Load() == working {
		c.begin(answering)
	}
	return c.Conn.Write(p)
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending.
func (c *conn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

// watchedBody tells its connection when it has arrived whole.
type watchedBody struct {
	io.ReadCloser
	conn *conn
}

func (b watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		b.conn.begin(working)
	}
	return n, err
}
