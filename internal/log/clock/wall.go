package clock

import "time"

// This returns the clocks of the machine that the program runs on.
func This() Machine {
	machine := uptimeClock()
	machine.Wall = time.Now
	return machine
}
