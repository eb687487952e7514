//go:build unix

package crash

import (
	"math/rand/v2"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// SEEDLOG_KILLS sets the number of rounds, and SEEDLOG_KILL_SEED their timing.
func TestKillUnderLoad(t *testing.T) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		random := rand.New(rand.NewPCG(uint64(count(t, "SEEDLOG_KILL_SEED", 1)), 0))
		d := newLogd(t, place)
		w := storetest.NewWorkload(t, place.Folder(), d.submit)
		finish := d.load(w)
		for range count(t, "SEEDLOG_KILLS", 8) {
			d.awaitReceipts(senders + random.Int64N(100))
			time.Sleep(time.Duration(random.Int64N(int64(5 * time.Millisecond))))
			if d.kill(); random.IntN(4) == 0 { // once more, while it recovers
				d.launch()
				time.Sleep(time.Duration(random.Int64N(int64(50 * time.Millisecond))))
				d.kill()
			}
			d.start()
		}
		finish()
		d.audit(w)
	})
}

// A limit on the size of files fails writes as a full disk does, and needs no privilege.
func TestFullDisk(t *testing.T) {
	prlimit := testenv.Program(t, "prlimit")
	place := storetest.Place{Dir: t.TempDir()}
	d := newLogd(t, place)
	w := storetest.NewWorkload(t, place.Folder(), d.submit)
	limit := func(bytes string) {
		must(t, exec.Command(prlimit, "--pid", strconv.Itoa(d.process.Pid), "--fsize="+bytes+":").Run())
	}
	for _, restart := range []bool{false, true} {
		limit("1000000")
		var err error
		var note []byte
		for next, sent := w.Channel(), 0; err == nil && sent < 1000; sent++ {
			note = next()
			err = w.Send(t.Context(), d.submit, note)
		}
		if !api.HasCode(err, api.CodeUnavailable) {
			t.Fatalf("with the disk full, a submission gave %v", err)
		}
		testenv.Eventually(t, "logd names the cause", func() bool { return strings.Contains(d.said(), "free some space") })
		w.Audit(t, d.fetch)
		if restart {
			d.kill()
			d.start()
		} else {
			limit("unlimited")
		}
		must(t, w.Send(t.Context(), d.submit, note))
	}
	d.audit(w)
}
