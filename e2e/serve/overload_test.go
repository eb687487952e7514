//go:build linux

package serve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// wantPeakBelow checks the most memory that the process has had resident, in MiB.
func (l *logd) wantPeakBelow(bound int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", l.process.Pid))
	must(l.t, err)
	peak, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	must(l.t, err)
	l.t.Logf("at most %d MiB were resident", peak>>10)
	if peak>>10 > bound && !testenv.DetectsRaces() { // the detector multiplies memory
		l.t.Errorf("that is above %d MiB", bound)
	}
}

// throttle lets logd run a twentieth of the time, so that one machine can offer it ten times its
// capacity. The function that it returns ends that.
func (l *logd) throttle() (release func()) {
	var done atomic.Bool
	var cycle sync.WaitGroup
	cycle.Go(func() {
		for !done.Load() {
			_ = l.process.Signal(syscall.SIGSTOP) // if it has died, the test will see that
			time.Sleep(95 * time.Millisecond)
			_ = l.process.Signal(syscall.SIGCONT)
			time.Sleep(5 * time.Millisecond)
		}
	})
	return func() {
		done.Store(true)
		cycle.Wait()
	}
}

// stall sends some text, and then neither writes nor reads.
func (l *logd) stall(text string) net.Conn {
	conn, err := net.Dial("tcp", l.address)
	must(l.t, err)
	l.t.Cleanup(func() { conn.Close() })
	go func() { _, _ = io.WriteString(conn, text) }() // logd may hang up first
	return conn
}

// receipts collects what the log has promised.
type receipts struct {
	mu      sync.Mutex
	entries map[uint64][]byte
	shed    int
}

func (r *receipts) submit(ctx context.Context, l *logd, note []byte) {
	answer, err := l.client.Submit(ctx, note) // which checks the proof, and that the log never forks
	r.mu.Lock()
	defer r.mu.Unlock()
	refusal, answered := errors.AsType[*api.Error](err)
	switch {
	case err == nil && r.entries[answer[0].Index] == nil:
		r.entries[answer[0].Index] = answer[0].Entry
	case answered && refusal.Temporary() && refusal.RetryAfter > 0, !answered && errors.Is(err, trust.ErrUnreachable):
		r.shed++
	default:
		l.t.Errorf("a submission got another's index, or this error: %v", err)
	}
}

func (r *receipts) wantInLog(l *logd) {
	checkpoint, err := l.client.Checkpoint(l.t.Context())
	must(l.t, err)
	var logged [][]byte
	for size := checkpoint.Size; uint64(len(logged)) < size; {
		id := tiles.ID{Level: tiles.EntriesLevel, Index: uint64(len(logged) / tiles.Width), Width: min(tiles.Width, int(size)-len(logged))}
		entries, err := tiles.ParseEntries([]byte(fetch(l.url+"/"+id.Path(), nil).want(l.t, http.StatusOK).body), id.Width)
		must(l.t, err)
		logged = append(logged, entries...)
	}
	for index, entry := range r.entries {
		if !bytes.Equal(logged[index], entry) {
			l.t.Errorf("entry %d is not the one in its receipt", index)
		}
	}
}

// TestTenTimesTheLoad runs for SEEDLOG_OVERLOAD_SECONDS, by default 3.
func TestTenTimesTheLoad(t *testing.T) {
	seconds, _ := strconv.Atoi(os.Getenv("SEEDLOG_OVERLOAD_SECONDS"))
	seconds = max(seconds, 3)
	l := start(t)
	var casinos []*casino
	for i := range 8 {
		casinos = append(casinos, l.admit(fmt.Sprintf("casino%d.example", i)))
	}
	signed := func(count int) (notes [][]byte) {
		for i := range count {
			c := casinos[i%len(casinos)]
			notes = append(notes, c.sign(c.commits(api.MaxStatements)...))
		}
		return notes
	}
	r, trial := &receipts{entries: map[uint64][]byte{}}, signed(256)
	release := l.throttle()
	defer release()
	var clients sync.WaitGroup
	began := time.Now()
	for _, note := range trial {
		clients.Go(func() { r.submit(t.Context(), l, note) })
	}
	clients.Wait()
	capacity := float64(len(r.entries)) / time.Since(began).Seconds()

	const post = "POST /v1/entries HTTP/1.1\r\nHost: log\r\n"
	notes, body := signed(int(10*capacity)*seconds), strings.Repeat("x", 60_000)
	for range 100 {
		l.stall(post)
		l.stall(post + "Content-Length: 65000\r\n\r\n" + body)
		l.stall(post + "Content-Length: 1000000000\r\n\r\n" + body)
		l.stall(post + "Transfer-Encoding: chunked\r\n\r\nffffff\r\n" + body + body)
	}
	began = time.Now()
	for i, note := range notes { // each at its time, whether or not the earlier ones have been answered
		time.Sleep(time.Until(began.Add(time.Duration(float64(i) / (10 * capacity) * float64(time.Second)))))
		clients.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			defer cancel()
			r.submit(ctx, l, note)
		})
	}
	release()
	clients.Wait()
	t.Logf("capacity %.0f notes a second; offered %d in %v; %d were shed", capacity, len(notes), time.Since(began), r.shed)

	testenv.Eventually(t, "the log takes writes again", func() bool { return casinos[0].post(signed(1)[0]).status == http.StatusOK })
	l.wantPeakBelow(512)
	r.wantInLog(l)
	if len(r.entries) <= len(trial) {
		t.Error("the log took nothing under load")
	}
}

func TestSlowReadersOfLargeAnswers(t *testing.T) {
	private := testenv.FreeAddress(t)
	l := start(t, "--trusted-proxies", "127.0.0.1", "--metrics-listen", private)
	c := l.admit("casino.example")
	var padding []api.Statement
	for i := range 4 {
		padding = append(padding, rules(t, "d6", fmt.Sprint(i, strings.Repeat("x", min(derive.MaxDocumentSize, 16_000)-1000))))
	}
	var hashes string
	for range tiles.Width {
		commit := c.commits(1)
		hashes += commit[0].Hash.String() + "\n"
		c.post(c.sign(append(commit, padding...)...)).want(t, http.StatusOK)
	}

	// Held all at once, these answers would take 1.8 GB.
	const addresses = 60
	var readers []net.Conn
	for i := range addresses {
		headers := "HTTP/1.1\r\nHost: log\r\nX-Forwarded-For: " + address(i) + "\r\n"
		readers = append(readers, l.stall("GET /tile/entries/000 "+headers+"\r\n"),
			l.stall(fmt.Sprintf("POST /v1/seeds %sContent-Length: %d\r\n\r\n%s", headers, len(hashes), hashes)))
	}
	statuses := map[string]int{}
	for _, conn := range readers {
		line := make([]byte, len("HTTP/1.1 200"))
		_, err := io.ReadFull(conn, line)
		must(t, err)
		statuses[string(line)]++
	}
	if len(statuses) != 2 || statuses["HTTP/1.1 200"] == 0 || statuses["HTTP/1.1 503"] == 0 {
		t.Errorf("the readers got %v", statuses)
	}
	commit := c.commits(1)
	c.post(c.sign(commit...)).want(t, http.StatusOK)
	_, err := l.client.Seeds(t.Context(), c.Name(), commit[0].Hash)
	must(t, err)
	l.wantPeakBelow(768)

	for _, conn := range readers {
		conn.Close()
	}
	testenv.Eventually(t, "the memory is free", func() bool { return metric(t, "http://"+private, "seedlog_answer_bytes") == 0 })
	fetch(l.url+"/tile/entries/000", nil).want(t, http.StatusOK)
}
