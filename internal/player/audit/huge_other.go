//go:build !linux

package audit

func preferHugePages([]byte) {}
