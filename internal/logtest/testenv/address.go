package testenv

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"testing"
)

// Systems pick ports from 32768 up, so no connection or listener takes one of these by chance.
const firstPort, portCount = 20_000, 12_000

// Reserve returns a loopback address that nothing listens on, and that no other test gets until the
// reservation is closed. So a program can take it late, or stop and take it again. The reservation is
// the UDP port of that number.
func Reserve() (address string, reservation io.Closer, err error) {
	for range 100 {
		address = fmt.Sprint("127.0.0.1:", firstPort+rand.N(portCount))
		reservation, err = net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		var listener net.Listener
		listener, err = net.Listen("tcp", address)
		if err == nil {
			return address, reservation, listener.Close()
		}
		reservation.Close()
	}
	return "", nil, fmt.Errorf("no port is free: %w", err)
}

// FreeAddress reserves an address until the test ends.
func FreeAddress(t testing.TB) string {
	t.Helper()
	address, reservation, err := Reserve()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { reservation.Close() })
	return address
}
