//go:build linux || darwin

package clock

import (
	"time"

	"golang.org/x/sys/unix"
)

// uptimeClock counts the time that the machine has slept too, which Go's monotonic clock does not.
func uptimeClock() Machine {
	boot, err := bootID()
	if err != nil || unix.ClockGettime(sinceBoot, new(unix.Timespec)) != nil {
		return processClock()
	}
	return Machine{Boot: boot, Uptime: func() time.Duration {
		var uptime unix.Timespec
		_ = unix.ClockGettime(sinceBoot, &uptime) // it has worked above
		return time.Duration(uptime.Nano())
	}}
}
