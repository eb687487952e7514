//go:build !linux

package history

func preferHugePages([]byte) {}
