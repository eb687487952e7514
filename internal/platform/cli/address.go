package cli

import (
	"fmt"
	"net"
	"strconv"
	"strings"
)

// Listen opens the address that a flag gives. A port alone is for this machine only.
func Listen(flag, address string) (net.Listener, error) {
	if _, err := strconv.ParseUint(address, 10, 16); err == nil {
		address = net.JoinHostPort("127.0.0.1", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w\nchoose another address with --%s, as PORT or HOST:PORT", err, flag)
	}
	return listener, nil
}

// IsURL reports whether a text starts as a web address does.
func IsURL(text string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(text), "://")
	return found && (scheme == "https" || scheme == "http")
}
