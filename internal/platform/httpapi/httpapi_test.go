package httpapi_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/internal/platform/httpapi"
)

func TestPanicIsLoggedAndFailsOneRequest(t *testing.T) {
	var logged bytes.Buffer
	e := httpapi.NewEcho(slog.New(slog.NewTextHandler(&logged, nil)))
	e.GET("/", func(echo.Context) error { panic("inner detail") })
	answer := httptest.NewRecorder()
	e.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/", nil))
	if answer.Code != http.StatusInternalServerError || strings.Contains(answer.Body.String(), "inner detail") {
		t.Errorf("the client got %d %s", answer.Code, answer.Body)
	}
	if text := logged.String(); !strings.Contains(text, "inner detail") || !strings.Contains(text, "httpapi_test.go") {
		t.Errorf("the log lacks the cause or the stack: %s", text)
	}
}

// serve returns the address of a server, and a function that ends it and waits.
func serve(t *testing.T, options httpapi.Options, handler http.HandlerFunc) (address string, stop func() error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- options.Serve(ctx, listener, handler) }()
	return listener.Addr().String(), func() error { cancel(); return <-ended }
}

func send(t *testing.T, address, text string) net.Conn {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	_, _ = io.WriteString(conn, text) // a refusal shows in the answer
	return conn
}

const get = "GET / HTTP/1.1\r\nHost: log\r\n\r\n"

func status(conn net.Conn) int {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func ok(http.ResponseWriter, *http.Request) {}

func TestIdleConnectionsMakeRoom(t *testing.T) {
	var most atomic.Int64
	address, _ := serve(t, httpapi.Options{MaxConnections: 3, OnConnections: func(open int) { most.Store(max(most.Load(), int64(open))) }}, ok)
	for i := range 5 {
		if got := status(send(t, address, get)); got != http.StatusOK {
			t.Fatalf("connection %d got status %d", i, got)
		}
	}
	if most.Load() != 3 {
		t.Errorf("%d connections were open at once", most.Load())
	}
}

func TestOnePartyGetsAQuarter(t *testing.T) {
	open := make(chan int, 100)
	address, _ := serve(t, httpapi.Options{
		MaxConnections: 8, OnConnections: func(n int) { open <- n },
		PartyOf: func(string) httpapi.Party { return httpapi.Party{IsLimited: true} },
	}, ok)
	first := send(t, address, get)
	if got := fmt.Sprint(status(first), status(send(t, address, get)), status(send(t, address, get))); got != "200 200 0" {
		t.Fatalf("three connections got %s", got)
	}
	first.Close()
	if got := fmt.Sprint(<-open, <-open, <-open, status(send(t, address, get))); got != "1 2 1 200" {
		t.Errorf("the counts, and the status after one has left: %s", got)
	}
}

func TestSlowAndOversizedRequestsEnd(t *testing.T) {
	e := httpapi.NewEcho(nil)
	e.POST("/", func(c echo.Context) error {
		_, err := httpapi.ReadBody(c, 10)
		return err
	})
	patient, _ := serve(t, httpapi.Defaults(), e.ServeHTTP)
	hasty, _ := serve(t, httpapi.Options{ReadTimeout: time.Second}, e.ServeHTTP)
	const post = "POST / HTTP/1.1\r\nHost: log\r\n"
	for name, c := range map[string]struct {
		conn net.Conn
		want int
	}{
		"at the limit":    {send(t, patient, post+"Content-Length: 10\r\n\r\n0123456789"), http.StatusOK},
		"claims too much": {send(t, patient, post+"Content-Length: 9000000000\r\n\r\n"), http.StatusRequestEntityTooLarge},
		"sends too much":  {send(t, patient, post+"Transfer-Encoding: chunked\r\n\r\nb\r\n0123456789a\r\n0\r\n\r\n"), http.StatusRequestEntityTooLarge},
		"a long header":   {send(t, patient, post+"Pad: "+strings.Repeat("x", 24<<10)+"\r\n\r\n"), http.StatusRequestHeaderFieldsTooLarge},
		"half a body":     {send(t, hasty, post+"Content-Length: 10\r\n\r\n01234"), http.StatusBadRequest},
		"many headers":    {send(t, patient, post+strings.Repeat("A: b\r\n", 101)+"\r\n"), http.StatusRequestHeaderFieldsTooLarge},
	} {
		if got := status(c.conn); got != c.want {
			t.Errorf("%s: status %d, want %d", name, got, c.want)
		}
	}
	if _, err := io.ReadAll(send(t, hasty, post)); err != nil {
		t.Errorf("half a header was not hung up on: %v", err)
	}
}

func TestShutdownLetsARequestFinish(t *testing.T) {
	entered, finish := make(chan struct{}), make(chan struct{})
	address, stop := serve(t, httpapi.Options{}, func(http.ResponseWriter, *http.Request) {
		close(entered)
		<-finish
	})
	conn := send(t, address, get)
	<-entered
	go func() {
		defer close(finish)
		for probe, err := net.Dial("tcp", address); err == nil; probe, err = net.Dial("tcp", address) {
			probe.Close()
			time.Sleep(time.Millisecond)
		}
	}()
	if err := stop(); err != nil || status(conn) != http.StatusOK {
		t.Errorf("the request was cut off; Serve returned %v", err)
	}
}

func TestAFloodOfStalledUploadsDisplacesItself(t *testing.T) {
	e := httpapi.NewEcho(nil)
	e.Any("/", func(c echo.Context) error {
		_, err := httpapi.ReadBody(c, 16<<20)
		return err
	})
	for name, c := range map[string]struct {
		maxConnections uint
		sent           int
	}{"out of connections": {8, 10}, "out of memory": {0, 4 << 20}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var accepted atomic.Int32
			address, _ := serve(t, httpapi.Options{MaxConnections: c.maxConnections, PartyOf: func(string) httpapi.Party {
				if accepted.Add(1) == 1 {
					return httpapi.Party{Address: netip.IPv6Loopback()}
				}
				return httpapi.Party{}
			}}, e.ServeHTTP)
			modest := send(t, address, "POST / HTTP/1.1\r\nHost: log\r\nContent-Length: 2\r\n\r\n1")
			dropped := make(chan struct{}, 10)
			for range cap(dropped) {
				stalled := send(t, address, "POST / HTTP/1.1\r\nHost: log\r\nContent-Length: 9000000\r\n\r\n"+strings.Repeat("x", c.sent))
				go func() {
					if _, err := stalled.Read([]byte{0}); !errors.Is(err, os.ErrDeadlineExceeded) {
						dropped <- struct{}{}
					}
				}()
			}
			<-dropped
			_, _ = io.WriteString(modest, "2") // a failure shows in the answer
			if got := fmt.Sprint(status(modest), status(send(t, address, get))); got != "200 200" {
				t.Errorf("the oldest upload, which is another party's, and a new request got %s", got)
			}
		})
	}
}
