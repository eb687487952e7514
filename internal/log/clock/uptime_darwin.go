package clock

import "golang.org/x/sys/unix"

const sinceBoot = unix.CLOCK_MONOTONIC

func bootID() (string, error) { return unix.Sysctl("kern.bootsessionuuid") }
