package clock

import (
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// uptimeClock counts the time that the machine has slept too, which Go's monotonic clock does not.
func uptimeClock() Machine {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil || unix.ClockGettime(unix.CLOCK_BOOTTIME, new(unix.Timespec)) != nil {
		return processClock()
	}
	return Machine{Boot: strings.TrimSpace(string(boot)), Uptime: func() time.Duration {
		var uptime unix.Timespec
		_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) // it has worked above
		return time.Duration(uptime.Nano())
	}}
}
