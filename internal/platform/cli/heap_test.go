package cli

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestPaceGC(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	PaceGC()
	for _, c := range []struct{ live, headroom int64 }{{0, 64}, {200, 64}, {1000, 150}, {20, 64}} { // MiB
		ballast := make([]byte, c.live<<20) // never touched, so never resident
		samples := []metrics.Sample{{Name: "/gc/heap/goal:bytes"}, {Name: "/gc/heap/live:bytes"}}
		for try := 0; ; try++ {
			runtime.GC()
			time.Sleep(10 * time.Millisecond)
			metrics.Read(samples)
			headroom := int64(samples[0].Value.Uint64()-samples[1].Value.Uint64()) >> 20
			if c.headroom-8 <= headroom && headroom <= c.headroom+2 {
				break
			} else if try == 200 {
				t.Fatalf("with %d MiB live the headroom is %d MiB, want %d", c.live, headroom, c.headroom)
			}
		}
		runtime.KeepAlive(ballast)
	}
}
