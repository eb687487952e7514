package main

import (
	"bytes"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const warmUp = 500 * time.Millisecond

// load is keep-alive clients that each make one request after another.
type load struct {
	clients int
	// Requests that end during the warm-up, while connections open and heaps grow, do not count.
	warmUp, duration time.Duration
	// rate, if set, spaces the requests evenly at this many a second in all. A request's time then
	// counts from when it was due, so a stall cannot hide the requests that it held up.
	rate float64
	// reconnects makes each request on a new connection, as a command does.
	reconnects bool
	// next returns a client's next request. With no URL, the measurement ends for all.
	next func(client int) (url string, body []byte)
	// ask, if set, is a system's own client. It makes the request in place of a bare one, from what next gave as the URL.
	ask func(subject string) error
	// answered, if set, sees each answer.
	answered func(sent time.Time, body []byte)
}

type outcome struct {
	requests  int // those of the warm-up too
	latencies []time.Duration
	elapsed   time.Duration
}

func (o outcome) perSecond() float64 { return float64(len(o.latencies)) / o.elapsed.Seconds() }

func milliseconds(latencies []time.Duration, quantile float64) float64 {
	slices.Sort(latencies)
	return latencies[int(quantile*float64(len(latencies)-1))].Seconds() * 1000
}

func (l load) run() (result outcome) {
	var running sync.WaitGroup
	var exhausted atomic.Bool
	var requests atomic.Int64
	latencies := make([][]time.Duration, l.clients)
	runtime.GC() // of what making the requests has left
	start := time.Now()
	for client := range l.clients {
		running.Go(func() {
			transport := &http.Transport{
				DisableKeepAlives: l.reconnects, DisableCompression: true, ReadBufferSize: 64 << 10, WriteBufferSize: 16 << 10,
			}
			defer transport.CloseIdleConnections()
			var answer bytes.Buffer
			for turn := client; !exhausted.Load(); turn += l.clients {
				sent := time.Now()
				if l.rate > 0 {
					sent = start.Add(time.Duration(float64(turn) / l.rate * float64(time.Second)))
				}
				if sent.Sub(start) >= l.warmUp+l.duration {
					return
				}
				url, body := l.next(client)
				if url == "" {
					exhausted.Store(true)
					return
				}
				time.Sleep(time.Until(sent))
				if l.ask != nil {
					check(l.ask(url))
				} else {
					check(exchange(transport, url, body, &answer))
				}
				requests.Add(1)
				if time.Since(start) >= l.warmUp {
					latencies[client] = append(latencies[client], time.Since(sent))
				}
				if l.answered != nil {
					l.answered(sent, answer.Bytes())
				}
			}
		})
	}
	running.Wait()
	return outcome{int(requests.Load()), slices.Concat(latencies...), time.Since(start) - l.warmUp}
}

// exchange makes one request and reads the whole answer. Anything but success is an error.
func exchange(transport http.RoundTripper, url string, body []byte, answer *bytes.Buffer) error {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	response, err := transport.RoundTrip(must(http.NewRequest(method, url, bytes.NewReader(body))))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer.Reset()
	if _, err := answer.ReadFrom(response.Body); err != nil || response.StatusCode/100 == 2 {
		return err
	}
	return fmt.Errorf("%s: status %d: %.500s", url, response.StatusCode, answer)
}
