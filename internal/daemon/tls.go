package daemon

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"time"
)

// reloadInterval is how often handshakes look for a renewed certificate.
const reloadInterval = time.Second

// Certificate is a TLS certificate that follows its files.
type Certificate struct {
	certFile, keyFile string

	mu      sync.Mutex
	current *tls.Certificate
	read    time.Time
	failing bool
}

// LoadCertificate reads a certificate chain and its key from PEM files.
func LoadCertificate(certFile, keyFile string) (*Certificate, error) {
	c := &Certificate{certFile: certFile, keyFile: keyFile}
	return c, c.load()
}

func (c *Certificate) load() error {
	c.read = time.Now()
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return fmt.Errorf("reading the TLS certificate %s and its key %s: %w", c.certFile, c.keyFile, err)
	}
	c.current = &pair
	return nil
}

func (c *Certificate) config(logger *slog.Logger) *tls.Config {
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if time.Since(c.read) > reloadInterval {
			err := c.load()
			if err != nil && !c.failing {
				logger.Warn("keeping the old TLS certificate", "error", err)
			}
			c.failing = err != nil
		}
		return c.current, nil
	}}
}

// url returns the URL of a listener, under a name that the certificate is valid for.
func (c *Certificate) url(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if leaf := c.current.Leaf; leaf.VerifyHostname(host) != nil {
		for _, name := range leaf.DNSNames {
			if !strings.HasPrefix(name, "*") {
				host = name
				break
			}
		}
	}
	return "https://" + strings.TrimSuffix(net.JoinHostPort(host, port), ":443")
}
