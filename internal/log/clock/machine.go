package clock

import (
	"crypto/rand"
	"time"
)

// Machine is the clocks of a machine.
type Machine struct {
	Wall   func() time.Time
	Uptime func() time.Duration
	Boot   string // uptimes can be compared only under the same one
}

// processClock stands in where the system's uptime cannot be had. Each process is then a boot of its own.
func processClock() Machine {
	start := time.Now()
	return Machine{Uptime: func() time.Duration { return time.Since(start) }, Boot: rand.Text()}
}
