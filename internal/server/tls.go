package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync/atomic"
	"time"
)

// reloadInterval is how often to look for a renewed certificate.
const reloadInterval = time.Second

// Certificate is a TLS certificate that follows its files.
type Certificate struct {
	certFile, keyFile string
	current           atomic.Pointer[tls.Certificate]
}

// LoadCertificate reads a certificate chain and its key from PEM files.
func LoadCertificate(certFile, keyFile string) (*Certificate, error) {
	c := &Certificate{certFile: certFile, keyFile: keyFile}
	return c, c.load()
}

func (c *Certificate) load() error {
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return fmt.Errorf("reading the TLS certificate %s and its key %s: %w", c.certFile, c.keyFile, err)
	}
	c.current.Store(&pair)
	return nil
}

func (c *Certificate) leaf() *x509.Certificate { return c.current.Load().Leaf }

// follow takes up renewals until the context ends. Files that do not load leave the old one in use.
func (c *Certificate) follow(ctx context.Context, logger *slog.Logger, renewed func(*x509.Certificate) error) {
	ticks := time.Tick(reloadInterval)
	failing := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		before := c.leaf()
		err := c.load()
		if err != nil && !failing {
			logger.Warn("keeping the old TLS certificate", "error", err)
		}
		failing = err != nil
		if !c.leaf().Equal(before) {
			logger.Info("serving a renewed TLS certificate", "expires", c.leaf().NotAfter)
			if err := renewed(c.leaf()); err != nil {
				logger.Warn("cannot copy the TLS certificate to the data folder", "error", err)
			}
		}
	}
}

func (c *Certificate) config() *tls.Config {
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return c.current.Load(), nil }}
}

// url returns the URL of a listener, under a name that the certificate is valid for.
func (c *Certificate) url(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if leaf := c.leaf(); leaf.VerifyHostname(host) != nil {
		for _, name := range leaf.DNSNames {
			if !strings.HasPrefix(name, "*") {
				host = name
				break
			}
		}
	}
	return "https://" + strings.TrimSuffix(net.JoinHostPort(host, port), ":443")
}
