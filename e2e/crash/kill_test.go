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
	"github.com/seedlog/seedlog/e2e/logdtest"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// SEEDLOG_KILLS sets the number of rounds, and SEEDLOG_KILL_SEED their timing.
func TestKillUnderLoad(t *testing.T) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		random := rand.New(rand.NewPCG(uint64(logdtest.Count(t, "SEEDLOG_KILL_SEED", 1)), 0))
		d := logdtest.Start(t, place)
		w := storetest.NewWorkload(t, place.Folder(), d.Submit)
		finish := d.Load(w)
		for range logdtest.Count(t, "SEEDLOG_KILLS", 8) {
			d.AwaitReceipts(logdtest.Senders + random.Int64N(100))
			time.Sleep(time.Duration(random.Int64N(int64(5 * time.Millisecond))))
			d.Kill()
			if random.IntN(4) == 0 { // once more, while it recovers
				d.Launch()
				time.Sleep(time.Duration(random.Int64N(int64(50 * time.Millisecond))))
				d.Kill()
			}
			d.Start()
		}
		finish()
		d.Audit(w)
	})
}

// A limit on the size of files fails writes as a full disk does, and needs no privilege.
func TestFullDisk(t *testing.T) {
	prlimit := testenv.Program(t, "prlimit")
	place := storetest.Place{Dir: t.TempDir()}
	d := logdtest.Start(t, place)
	w := storetest.NewWorkload(t, place.Folder(), d.Submit)
	limit := func(bytes string) {
		must(t, exec.Command(prlimit, "--pid", strconv.Itoa(d.Process.Pid), "--fsize="+bytes+":").Run())
	}
	for _, restart := range []bool{false, true} {
		limit("1000000")
		var err error
		var note []byte
		for next, sent := w.Channel(), 0; err == nil && sent < 1000; sent++ {
			note = next()
			err = w.Send(t.Context(), d.Submit, note)
		}
		if !api.HasCode(err, api.CodeUnavailable) {
			t.Fatalf("with the disk full, a submission gave %v", err)
		}
		testenv.Eventually(t, "logd names the cause", func() bool { return strings.Contains(d.Said(), "free some space") })
		w.Audit(t, d.Fetch)
		if restart {
			d.Kill()
			d.Start()
		} else {
			limit("unlimited")
		}
		must(t, w.Send(t.Context(), d.Submit, note))
	}
	d.Audit(w)
}
