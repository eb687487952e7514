package testenv

import (
	"net"
	"testing"
)

// FreeAddress returns a loopback address that nothing listens on, for a program that takes one.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}
