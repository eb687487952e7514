//go:build unix

// Package pgtest runs a real PostgreSQL cluster for a test or a benchmark, in a temporary folder
// and on loopback, with the server's default durability.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// Cluster is a running PostgreSQL.
type Cluster struct {
	Address  string // host:port
	Password string // of the role seedlog, which is no superuser

	programs, dir string
	owner         *syscall.Credential // set under root, as which PostgreSQL will not run
}

// Start runs a cluster until the test ends, and skips the test if PostgreSQL is not installed.
func Start(t testing.TB, settings ...string) *Cluster {
	t.Helper()
	Need(t)
	c, err := New(settings...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

// Need skips a test if PostgreSQL is not installed.
func Need(t testing.TB) {
	t.Helper()
	if programs() == "" {
		testenv.Missing(t, "PostgreSQL is not installed")
	}
}

func programs() string {
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path)
	}
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin") // Debian keeps them off PATH
	if len(found) == 0 {
		return ""
	}
	return found[len(found)-1]
}

// New runs a cluster until Close. Each setting is a line of postgresql.conf.
func New(settings ...string) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "seedlog-postgres-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Password: rand.Text(), programs: programs(), dir: dir}
	if err := c.create(settings); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) create(settings []string) error {
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		if err != nil {
			return err
		}
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		c.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		if err := os.Chown(c.dir, uid, gid); err != nil {
			return err
		}
	}
	if err := c.run("initdb", "--no-sync", "--no-locale", "--username=postgres", "--auth-local=trust", "--auth-host=scram-sha-256"); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	c.Address = listener.Addr().String()
	listener.Close()
	settings = append(settings, "listen_addresses = '127.0.0.1'", "port = "+c.port(), "unix_socket_directories = '"+c.dir+"'")
	if err := os.WriteFile(filepath.Join(c.dir, "data", "postgresql.auto.conf"), []byte(strings.Join(settings, "\n")+"\n"), 0o600); err != nil {
		return err
	}
	if err := c.Resume(); err != nil {
		return err
	}
	return c.admin("CREATE ROLE seedlog LOGIN PASSWORD '" + c.Password + "'")
}

func (c *Cluster) port() string { return strings.TrimPrefix(c.Address, "127.0.0.1:") }

func (c *Cluster) run(program string, args ...string) error {
	cmd := exec.Command(filepath.Join(c.programs, program), append(args, "--pgdata=data")...)
	cmd.Dir, cmd.SysProcAttr = c.dir, &syscall.SysProcAttr{Credential: c.owner}
	if out, err := cmd.CombinedOutput(); err != nil {
		serverLog, _ := os.ReadFile(filepath.Join(c.dir, "log"))
		return fmt.Errorf("%s: %w\n%s%s", program, err, out, serverLog)
	}
	return nil
}

func (c *Cluster) admin(statement string) error {
	return Exec(fmt.Sprintf("host=%s port=%s user=postgres dbname=postgres", c.dir, c.port()), statement)
}

// Exec runs SQL in the database at a URL.
func Exec(url, statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// NewDatabase returns the URL of a place for one log: a new, empty schema, which is quicker to make
// than a database.
func (c *Cluster) NewDatabase() (url string, err error) {
	name := "log_" + strings.ToLower(rand.Text())
	url = fmt.Sprintf("postgres://seedlog:%s@%s/postgres?sslmode=disable&search_path=%s", c.Password, c.Address, name)
	return url, c.admin("CREATE SCHEMA " + name + " AUTHORIZATION seedlog")
}

// Database is NewDatabase for a test.
func (c *Cluster) Database(t testing.TB) (url string) {
	t.Helper()
	url, err := c.NewDatabase()
	if err != nil {
		t.Fatal(err)
	}
	return url
}

// Set changes a setting, given as a line of postgresql.conf, and restarts the server.
func (c *Cluster) Set(setting string) error {
	if err := c.admin("ALTER SYSTEM SET " + setting); err != nil {
		return err
	}
	return c.run("pg_ctl", "restart", "--log=log")
}

// Crash stops the server without a checkpoint, so that it has to recover.
func (c *Cluster) Crash() error { return c.run("pg_ctl", "stop", "--mode=immediate") }

// Resume starts the server, and returns when it takes connections.
func (c *Cluster) Resume() error { return c.run("pg_ctl", "start", "--log=log") }

// Close stops the server and removes its files.
func (c *Cluster) Close() {
	_ = c.Crash() // it may not be running
	_ = os.RemoveAll(c.dir)
}
