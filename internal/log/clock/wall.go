// The torture test builds logd with another file in this one's place, so it holds nothing else.

package clock

import "time"

// This returns the clocks of the machine that the program runs on.
func This() Machine {
	machine := uptimeClock()
	machine.Wall = time.Now
	return machine
}
