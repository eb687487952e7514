package limit

import (
	"testing"
	"testing/synctest"
	"time"
)

func stoodAside(t *testing.T, way *rightOfWay) time.Duration {
	began := time.Now()
	way.standAside(t.Context())
	return time.Since(began)
}

func TestReadsStandAsideUntilTheLastWriteEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var way rightOfWay
		if got := stoodAside(t, &way); got != 0 {
			t.Errorf("with no write, a read waits %v", got)
		}
		for _, lasts := range []time.Duration{time.Millisecond, 3 * time.Millisecond} {
			way.claim()
			time.AfterFunc(lasts, way.release)
		}
		if got := stoodAside(t, &way); got != 3*time.Millisecond {
			t.Errorf("a read waits %v", got)
		}
	})
}

func TestEndlessWritesLeaveReadsHalfOfAllTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var way rightOfWay
		way.claim()
		const steps = 1000
		free := 0
		for range steps {
			way.claim()
			way.release()
			if !time.Now().Before(way.until) {
				free++
			}
			time.Sleep(time.Millisecond)
		}
		if free != steps/2 {
			t.Errorf("reads could run in %d of %d ms", free, steps)
		}
	})
}
