package cli

import (
	"os"
	"os/exec"
	"runtime"
	"runtime/metrics"
	"testing"

	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

func TestHeadroom(t *testing.T) {
	for live, want := range map[uint64]uint64{4: 64, 20: 64, 200: 64, 1000: 150} { // MiB
		if got := live * uint64(gcPercent(live<<20)) / 100; got != want {
			t.Errorf("with %d MiB live the headroom is %d MiB, want %d", live, got, want)
		}
	}
}

// The pacer cannot be turned off, so this test runs again in a process of its own.
func TestThePacerFollowsTheHeap(t *testing.T) {
	if os.Getenv("SEEDLOG_PACED") == "" {
		again := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), "SEEDLOG_PACED=1", "GOGC=", "GOMEMLIMIT=")
		if out, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	PaceGC()
	for _, live := range []int{1000 << 20, 0} {
		ballast := make([]byte, live) // never touched, so never resident
		testenv.Eventually(t, "the setting follows the heap", func() bool {
			runtime.GC()
			setting := []metrics.Sample{{Name: "/gc/gogc:percent"}}
			metrics.Read(setting)
			return (setting[0].Value.Uint64() == minGCPercent) == (live > 0)
		})
		runtime.KeepAlive(ballast)
	}
}
