//go:build !linux && !darwin

package clock

func uptimeClock() Machine { return processClock() }
