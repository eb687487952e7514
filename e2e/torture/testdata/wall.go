// This file takes the place of internal/log/clock/wall.go in the torture test's build of logd, and in
// no other. Its wall clock is off by the duration in the file that $CLOCK_STEP_FILE names.

package clock

import (
	"os"
	"time"
)

func This() Machine {
	machine := uptimeClock()
	machine.Wall = func() time.Time {
		text, _ := os.ReadFile(os.Getenv("CLOCK_STEP_FILE"))
		step, _ := time.ParseDuration(string(text))
		return time.Now().Add(step)
	}
	return machine
}
