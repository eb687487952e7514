package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	minHeadroom  = 64 << 20
	minGCPercent = 15
	// The runtime also scales its smallest heap, 4 MiB, by the percentage.
	maxGCPercent = 100 * minHeadroom / (4 << 20)
)

// PaceGC lets the heap grow between two collections by 64 MiB or 15%, whichever is more, unless
// GOGC or GOMEMLIMIT is set. A ledger is large and holds no pointers: collecting it often is cheap,
// and Go's default would double its memory. Filling a log with 5 million statements peaked at 301 MB
// with this, and at 420 MB without, for no more CPU time. A process calls this once.
func PaceGC() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		repace(0)
	}
}

// repace sets the percentage, and has itself called again after the next collection.
func repace(current int) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(samples)
	base := uint64(1) // what the runtime takes the percentage of
	for _, sample := range samples {
		base += sample.Value.Uint64()
	}
	percent := gcPercent(base)
	if percent != current { // setting it stops the world
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*byte), repace, percent)
}

// gcPercent returns the setting that gives a heap of that many bytes its headroom.
func gcPercent(base uint64) int {
	return int(min(max(100*minHeadroom/base, minGCPercent), maxGCPercent))
}
