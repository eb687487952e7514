package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	crowdAddresses = 200
	// clientDeadline is when a client of an overloaded log hangs up.
	clientDeadline = time.Second
	// pooledCallers is the connections of clients that bound them, or of a proxy that does.
	pooledCallers = 1000
	// maxCallers is a little more than logd and the kernel's backlog hold together. The kernel would drop the rest.
	maxCallers = 9000
)

// dialFrom connects to a log from one of the crowd's loopback addresses.
func dialFrom(number int, address string, deadline time.Time) (net.Conn, error) {
	dialer := net.Dialer{
		LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 1, byte(1+number%crowdAddresses))}, Deadline: deadline, KeepAlive: -1,
		Control: func(_, _ string, conn syscall.RawConn) error { // or else bind searches for a port, which is slow among thousands
			return conn.Control(func(fd uintptr) { check(unix.SetsockoptInt(int(fd), unix.IPPROTO_IP, unix.IP_BIND_ADDRESS_NO_PORT, 1)) })
		},
	}
	return dialer.Dial("tcp", address)
}

func get(path string, headers ...any) []byte {
	return fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: log\r\n%s\r\n", path, fmt.Sprint(headers...))
}

func post(path string, body []byte) []byte {
	return fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: log\r\nContent-Length: %d\r\n\r\n%s", path, len(body), body)
}

// caller is one keep-alive connection. It costs far less than net/http's client, so one core can overload another.
type caller struct {
	address string
	number  int
	conn    net.Conn
	answers *bufio.Reader
	end     []byte // of the last answer
}

// call returns the status of an answer that has arrived whole by the deadline, or else 0.
func (c *caller) call(request []byte, deadline time.Time) (status int) {
	if c.conn == nil {
		conn, err := dialFrom(c.number, c.address, deadline)
		if err != nil {
			return 0
		}
		c.conn, c.answers = conn, bufio.NewReader(conn)
	}
	check(c.conn.SetDeadline(deadline))
	_, _ = c.conn.Write(request) // an answer may have come all the same
	answer, err := http.ReadResponse(c.answers, nil)
	if err == nil {
		err = errors.Join(c.drain(answer.Body), answer.Body.Close())
	}
	if err != nil || answer.Close {
		c.hangUp()
	}
	if err != nil {
		return 0
	}
	return answer.StatusCode
}

var scraps = sync.Pool{New: func() any { return new([64 << 10]byte) }}

func (c *caller) drain(body io.Reader) error {
	scrap := scraps.Get().(*[64 << 10]byte)
	defer scraps.Put(scrap)
	for {
		n, err := body.Read(scrap[:])
		c.end = append(c.end[max(0, len(c.end)-32):], scrap[max(0, n-32):n]...)
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (c *caller) hangUp() {
	if c.conn != nil {
		c.conn.Close()
		c.conn = nil
	}
}

// crowd is requests from many addresses, of which any may be refused or come too late.
type crowd struct {
	log              *process
	warmUp, duration time.Duration
	next             func() []byte
	mark             []byte               // what the end of a good answer holds
	refused          func(request []byte) // may be nil

	good, sent atomic.Int64
}

// tally is what a crowd has got after its warm-up, each second.
type tally struct{ good, sent, goodPerCPU float64 }

func (c *crowd) ask(by *caller, due time.Time) {
	request := c.next()
	c.sent.Add(1)
	switch status := by.call(request, due.Add(clientDeadline)); {
	case status == http.StatusOK && bytes.Contains(by.end, c.mark):
		c.good.Add(1)
	case status != 0 && status != http.StatusOK && !isShed(status):
		check(fmt.Errorf("status %d for %.100q", status, request))
	case status != http.StatusOK && c.refused != nil:
		c.refused(request)
	}
}

func isShed(status int) bool {
	return status == http.StatusServiceUnavailable || status == http.StatusTooManyRequests
}

// measure counts while a function sends requests until the time that it is given.
func (c *crowd) measure(send func(end time.Time)) tally {
	var sending sync.WaitGroup
	defer sending.Wait()
	end := time.Now().Add(c.warmUp + c.duration)
	sending.Go(func() { send(end) })
	time.Sleep(c.warmUp)
	start, good, sent, cpu := time.Now(), c.good.Load(), c.sent.Load(), cpuTime(c.log.pid)
	time.Sleep(time.Until(end))
	seconds, answers := time.Since(start).Seconds(), float64(c.good.Load()-good)
	return tally{answers / seconds, float64(c.sent.Load()-sent) / seconds, answers / (cpuTime(c.log.pid) - cpu).Seconds()}
}

// inTurn has so many callers each wait for their answer.
func (c *crowd) inTurn(callers int) tally {
	return c.measure(func(end time.Time) {
		var all sync.WaitGroup
		for number := range callers {
			all.Go(func() {
				by := &caller{address: c.log.address(), number: number}
				defer by.hangUp()
				for time.Now().Before(end) {
					c.ask(by, time.Now())
				}
			})
		}
		all.Wait()
	})
}

// atRate sends each request when it is due, whatever has become of the others. It takes an idle
// connection if there is one, and otherwise opens another. With so many open, the request is lost.
func (c *crowd) atRate(perSecond float64, mostCallers int) tally {
	return c.measure(func(end time.Time) {
		var all sync.WaitGroup
		connected, unconnected := make(chan time.Time), make(chan time.Time)
		serve := func(number int, due time.Time) {
			by := &caller{address: c.log.address(), number: number}
			defer by.hangUp()
			for more := true; more; {
				c.ask(by, due)
				if by.conn != nil {
					due, more = <-connected
				} else {
					due, more = <-unconnected
				}
			}
		}
		callers := 0
		for start, i := time.Now(), 0; time.Now().Before(end); i++ {
			due := start.Add(time.Duration(float64(i) / perSecond * float64(time.Second)))
			time.Sleep(time.Until(due))
			if time.Since(due) > clientDeadline/10 { // this process is behind, which is not the log's fault
				continue
			}
			if !offer(connected, due) && !offer(unconnected, due) && callers < mostCallers {
				callers++
				number := callers
				all.Go(func() { serve(number, due) })
			}
		}
		close(connected)
		close(unconnected)
		all.Wait()
	})
}

func offer(idle chan<- time.Time, due time.Time) bool {
	select {
	case idle <- due:
		return true
	default:
		return false
	}
}
