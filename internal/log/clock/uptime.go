package clock

import (
	"crypto/rand"
	"time"
)

// processClock stands in where the system's uptime cannot be had. Each process is then a boot of its own.
func processClock() Machine {
	start := time.Now()
	return Machine{Uptime: func() time.Duration { return time.Since(start) }, Boot: rand.Text()}
}
