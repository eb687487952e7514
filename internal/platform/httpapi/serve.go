package httpapi

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"time"
)

// Limits on one connection.
const (
	readHeaderTimeout = 5 * time.Second
	idleTimeout       = 2 * time.Minute
	maxHeaderBytes    = 16 << 10
	maxHeaderLines    = 100
)

// Options says how to serve. Zero turns a limit off.
type Options struct {
	ReadTimeout     time.Duration // for a whole request
	WriteTimeout    time.Duration // from a request's header to the end of its answer
	ShutdownTimeout time.Duration // for requests under way at the end
	MaxConnections  uint

	PartyOf       func(remote string) Party // may be nil
	OnConnections func(open int)            // may be nil
	TLS           *tls.Config               // may be nil
	Logger        *slog.Logger              // may be nil
}

// Party is to whom a connection belongs.
type Party struct {
	Address   netip.Addr
	IsLimited bool // to a quarter of the connections
	IsProxy   bool
}

// Defaults returns options that suit every server of the project.
func Defaults() Options {
	return Options{ReadTimeout: 15 * time.Second, WriteTimeout: time.Minute, ShutdownTimeout: 10 * time.Second, MaxConnections: 4096}
}

// Serve is Options.Serve with the defaults.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	return Defaults().Serve(ctx, listener, handler)
}

// Serve answers requests until the context ends, and then lets those under way finish. It speaks
// HTTP/1.1 alone, so the limit on connections is also one on requests.
func (o Options) Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: readHeaderTimeout,
		ReadTimeout:       o.ReadTimeout,
		WriteTimeout:      o.WriteTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
	}
	if o.ReadTimeout > 0 {
		server.ReadHeaderTimeout = min(readHeaderTimeout, o.ReadTimeout)
	}
	if o.Logger != nil { // mostly failed handshakes, which anyone can cause
		server.ErrorLog = slog.NewLogLogger(o.Logger.Handler(), slog.LevelDebug)
	}
	listener = newGate(listener, server, o)
	if o.TLS != nil {
		listener = tls.NewListener(listener, o.TLS)
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx = context.WithoutCancel(ctx)
	if o.ShutdownTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.ShutdownTimeout)
		defer cancel()
	}
	if err := server.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

// LocalURL returns the URL by which this machine reaches a listener.
func LocalURL(listener net.Listener) string {
	return "http://" + LocalAddress(listener.Addr().String())
}

// LocalAddress returns the address by which this machine reaches what listens on one.
func LocalAddress(listen string) string {
	host, port, _ := net.SplitHostPort(listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port)
}
