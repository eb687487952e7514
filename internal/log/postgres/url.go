package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// IsURL reports whether a text is meant as the address of a PostgreSQL database.
func IsURL(text string) bool {
	return strings.HasPrefix(text, "postgres://") || strings.HasPrefix(text, "postgresql://")
}

// ErrBadURL does not quote the URL, as no program can find the password in a malformed one.
var ErrBadURL = errors.New("the database's URL cannot be used: write postgres://USER:PASSWORD@HOST:PORT/DATABASE, " +
	"percent-encode any of @ / ? # % in the password, and check the options and the files that they name")

// wellFormed lets an @ stand only after the user and in an option's value. A bare @ or / in a
// password would turn a part of it into a host's or a database's name, which errors show.
var wellFormed = regexp.MustCompile(`^postgres(ql)?://([^@/?#]*@)?([^@]*|[^@/?]*/[^@?]*\?([\w.]+=[^&]*&?)+)$`)

// parseURL reads a URL as libpq would.
func parseURL(url string) (*pgxpool.Config, error) {
	if !wellFormed.MatchString(url) {
		return nil, ErrBadURL
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, ErrBadURL
	}
	conn := &config.ConnConfig.Config
	if addresses := conn.RuntimeParams["hostaddr"]; addresses != "" && strings.HasPrefix(conn.Host, "/") {
		// With no host, the driver has chosen the local socket, and left out TLS.
		config, err = pgxpool.ParseConfig(url + "&host=" + addresses)
		if err != nil {
			return nil, ErrBadURL
		}
		conn = &config.ConnConfig.Config
	}
	if !strings.Contains(url, "pool_max_conns=") {
		config.MaxConns = readConnections
	}
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, answerTimeout)
	return config, applyClientOptions(conn)
}

// applyClientOptions carries out those options of libpq that the driver does not know, and would
// send to the server as settings.
func applyClientOptions(conn *pgconn.Config) error {
	options := clientOptions(conn.RuntimeParams)
	options["application_name"] = cmp.Or(options.take("application_name"), options["fallback_application_name"], "logd")
	// These ask for nothing that matters to a client of one primary.
	for _, name := range []string{"fallback_application_name", "load_balance_hosts", "sslcompression", "gsslib", "gssdelegation"} {
		delete(options, name)
	}
	return errors.Join(options.refuseSafeguards(), options.keepAlive(conn), options.tlsVersions(conn), options.hostAddresses(conn))
}

// clientOptions are the driver's run-time parameters. Each method removes those that it deals with.
type clientOptions map[string]string

func (o clientOptions) take(name string) string {
	value := o[name]
	delete(o, name)
	return value
}

func badOption(name, advice string) error {
	return fmt.Errorf("the option %s in the database's URL cannot be used: %s", name, advice)
}

// refuseSafeguards refuses what the driver cannot do, where to ignore it would be less safe than was asked.
func (o clientOptions) refuseSafeguards() error {
	if !slices.Contains([]string{"", "disable", "prefer"}, o.take("gssencmode")) {
		return badOption("gssencmode", "GSSAPI encryption is not supported, so use sslmode=verify-full")
	}
	if !slices.Contains([]string{"", "0"}, o.take("requiressl")) {
		return badOption("requiressl", "write sslmode=require")
	}
	for _, name := range []string{"sslcrl", "sslcrldir", "requirepeer"} {
		if o.take(name) != "" {
			return badOption(name, "that check is not supported, so leave it out")
		}
	}
	return nil
}

func (o clientOptions) keepAlive(conn *pgconn.Config) error {
	numbers := map[string]int{"keepalives": 1, "keepalives_idle": 0, "keepalives_interval": 0, "keepalives_count": 0}
	for name := range numbers {
		if text := o.take(name); text != "" {
			number, err := strconv.ParseUint(text, 10, 31)
			if err != nil {
				return badOption(name, "give a whole number")
			}
			numbers[name] = int(number)
		}
	}
	dialer := &net.Dialer{Timeout: conn.ConnectTimeout, KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{
		Enable:   numbers["keepalives"] != 0,
		Idle:     time.Duration(numbers["keepalives_idle"]) * time.Second,
		Interval: time.Duration(numbers["keepalives_interval"]) * time.Second,
		Count:    numbers["keepalives_count"],
	}}
	conn.DialFunc = dialer.DialContext
	return nil
}

// tlsVersions never allows a version below Go's own least, TLS 1.2.
func (o clientOptions) tlsVersions(conn *pgconn.Config) error {
	versions := map[string]uint16{"": 0, "tlsv1": 0, "tlsv1.1": 0, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13}
	least, known := versions[strings.ToLower(o.take("ssl_min_protocol_version"))]
	if !known {
		return badOption("ssl_min_protocol_version", "give TLSv1.2 or TLSv1.3")
	}
	mostText := strings.ToLower(o.take("ssl_max_protocol_version"))
	most := versions[mostText]
	if mostText != "" && most == 0 {
		return badOption("ssl_max_protocol_version", "give TLSv1.2 or TLSv1.3")
	}
	for _, attempt := range attempts(conn) {
		if attempt.TLSConfig != nil {
			attempt.TLSConfig.MinVersion, attempt.TLSConfig.MaxVersion = least, most
		}
	}
	return nil
}

// hostAddresses takes the place of DNS. The hosts' names still serve for TLS and for the password file.
func (o clientOptions) hostAddresses(conn *pgconn.Config) error {
	list := o.take("hostaddr")
	if list == "" {
		return nil
	}
	addresses, hosts := strings.Split(list, ","), hostsOf(conn)
	if len(addresses) != len(hosts) || slices.ContainsFunc(addresses, func(text string) bool { return net.ParseIP(text) == nil }) {
		return badOption("hostaddr", "give one IP address for each host")
	}
	byName := map[string][]string{}
	for i, host := range hosts {
		byName[host.name] = append(byName[host.name], net.JoinHostPort(addresses[i], strconv.Itoa(int(host.port))))
	}
	conn.LookupFunc = func(_ context.Context, name string) ([]string, error) { return byName[name], nil }
	return nil
}

// attempts lists what the driver tries, in order. A host may come twice: with TLS and without.
func attempts(conn *pgconn.Config) []*pgconn.FallbackConfig {
	return append([]*pgconn.FallbackConfig{{Host: conn.Host, Port: conn.Port, TLSConfig: conn.TLSConfig}}, conn.Fallbacks...)
}

type host struct {
	name string
	port uint16
}

func hostsOf(conn *pgconn.Config) (hosts []host) {
	for _, attempt := range attempts(conn) {
		hosts = append(hosts, host{attempt.Host, attempt.Port})
	}
	return slices.Compact(hosts)
}
