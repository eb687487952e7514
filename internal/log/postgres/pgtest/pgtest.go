//go:build unix

// Package pgtest runs a real PostgreSQL cluster for a test or a benchmark, in a temporary folder
// and on loopback, with the server's default durability.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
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

	reservation io.Closer // of the address
	dir         string
	owner       *syscall.Credential // set under root, as which PostgreSQL will not run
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
		if target, err := filepath.EvalSymlinks(path); err == nil { // the other programs lie beside that
			return filepath.Dir(target)
		}
	}
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin") // Debian keeps them off PATH
	if len(found) == 0 {
		return ""
	}
	return found[len(found)-1]
}

// New runs a cluster until Close. Each setting is a line of postgresql.conf.
func New(settings ...string) (*Cluster, error) {
	c := &Cluster{Password: rand.Text()}
	if err := c.create(settings); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) create(settings []string) error {
	if err := c.makeFolder(); err != nil {
		return err
	}
	err := c.run("initdb", "--no-sync", "--no-locale", "--username=postgres", "--auth-local=trust", "--auth-host=scram-sha-256")
	if err != nil {
		return err
	}
	if err := c.listen(settings...); err != nil {
		return err
	}
	return c.Admin("CREATE ROLE seedlog LOGIN PASSWORD '" + c.Password + "'")
}

// makeFolder makes a temporary folder that belongs to whoever will run the server.
func (c *Cluster) makeFolder() (err error) {
	c.dir, err = os.MkdirTemp("", "seedlog-postgres-")
	if err != nil || os.Geteuid() != 0 {
		return err
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	c.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return os.Chown(c.dir, uid, gid)
}

// listen starts the server with these settings alone, on the port that it has had or else a free one.
func (c *Cluster) listen(settings ...string) (err error) {
	if c.Address == "" {
		if c.Address, c.reservation, err = testenv.Reserve(); err != nil {
			return err
		}
	}
	settings = append(settings, "listen_addresses = '127.0.0.1'", "port = "+c.port(), "unix_socket_directories = '"+c.dir+"'")
	text := strings.Join(settings, "\n") + "\n"
	if err := os.WriteFile(filepath.Join(c.dir, "data", "postgresql.auto.conf"), []byte(text), 0o600); err != nil {
		return err
	}
	return c.Resume()
}

func (c *Cluster) port() string { return strings.TrimPrefix(c.Address, "127.0.0.1:") }

func (c *Cluster) run(program string, args ...string) error {
	cmd := exec.Command(filepath.Join(programs(), program), append(args, "--pgdata=data")...)
	cmd.Dir, cmd.SysProcAttr = c.dir, &syscall.SysProcAttr{Credential: c.owner}
	if out, err := cmd.CombinedOutput(); err != nil {
		serverLog, _ := os.ReadFile(filepath.Join(c.dir, "log"))
		return fmt.Errorf("%s: %w\n%s%s", program, err, out, serverLog)
	}
	return nil
}

func (c *Cluster) superuser() string {
	return fmt.Sprintf("host=%s port=%s user=postgres dbname=postgres", c.dir, c.port())
}

// Admin runs SQL as the superuser.
func (c *Cluster) Admin(statement string) error { return Exec(c.superuser(), statement) }

// Ask returns the one value of a query, run as the superuser, as text.
func (c *Cluster) Ask(query string) (answer string, err error) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, c.superuser())
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	err = conn.QueryRow(ctx, "SELECT ("+query+")::text").Scan(&answer)
	return answer, err
}

// Await returns when a condition in SQL holds, or with an error if it never does.
func (c *Cluster) Await(condition string) (err error) {
	settled := testenv.Poll(func() bool {
		var holds string
		holds, err = c.Ask(condition)
		return err != nil || holds == "true"
	})
	if !settled {
		return fmt.Errorf("this did not come true: %s", condition)
	}
	return err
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
	return url, c.Admin("CREATE SCHEMA " + name + " AUTHORIZATION seedlog")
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
	if err := c.Admin("ALTER SYSTEM SET " + setting); err != nil {
		return err
	}
	return c.run("pg_ctl", "restart", "--log=log")
}

// Crash stops the server without a checkpoint, so that it has to recover.
func (c *Cluster) Crash() error { return c.run("pg_ctl", "stop", "--mode=immediate") }

// Resume starts the server, and returns when it takes connections.
func (c *Cluster) Resume() error { return c.run("pg_ctl", "start", "--log=log") }

// Close stops the server, removes its files and gives up its address.
func (c *Cluster) Close() {
	c.destroy()
	if c.reservation != nil {
		c.reservation.Close()
	}
}

func (c *Cluster) destroy() {
	if c.dir == "" {
		return
	}
	_ = c.Crash() // it may not be running
	_ = os.RemoveAll(c.dir)
}
