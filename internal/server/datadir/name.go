package datadir

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Name says what a log is called and where it is found.
type Name struct {
	Origin   string // by default the URL without its scheme; it never changes
	URL      string // the public one, if it was given
	LocalURL string // where this process listens
}

func (n Name) url() string { return strings.TrimRight(cmp.Or(n.URL, n.LocalURL), "/") }

func (n Name) isLocal() bool { return IsLoopbackURL(n.url()) }

// NewOrigin returns the origin that a new log of this name gets: by default its URL without the scheme.
func (n Name) NewOrigin() string {
	_, address, _ := strings.Cut(n.url(), "://")
	return cmp.Or(n.Origin, address)
}

// check finds what is wrong with a new log's name before the log is made, which cannot be done twice.
func (n Name) check() error {
	_, address, _ := strings.Cut(n.url(), "://")
	if !strings.HasPrefix(n.url(), "http") || address == "" {
		return fmt.Errorf("the log's URL must start with https:// or http://, and %q does not", n.url())
	}
	if err := api.CheckOrigin(n.NewOrigin()); err != nil {
		return err
	}
	if _, err := trust.ParsePolicy(fmt.Appendf(nil, policyTemplate, api.Key{Name: "any"}, n.url())); err != nil {
		return fmt.Errorf("a policy cannot hold the URL %q, so correct --url: %w", n.url(), cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}

// IsLoopbackURL reports whether a URL leads to this machine from this machine alone.
func IsLoopbackURL(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (strings.EqualFold(parsed.Hostname(), "localhost") || net.ParseIP(parsed.Hostname()).IsLoopback())
}
