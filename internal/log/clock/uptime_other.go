//go:build !linux

package clock

func uptimeClock() Machine { return processClock() }
