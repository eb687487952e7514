//go:build unix

package pgtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// Round robin hands each transaction another session, so nothing can rest on keeping one.
const poolerConfig = `[databases]
* = host=127.0.0.1 port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
server_round_robin = 1
log_connections = 0
log_disconnections = 0
`

// Pooled runs PgBouncer in transaction mode until the test ends, and returns one of the cluster's
// URLs, led through it.
func (c *Cluster) Pooled(t testing.TB, url string) string {
	t.Helper()
	program, address := testenv.Program(t, "pgbouncer"), testenv.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	config := "pooler-" + port + ".ini"
	for name, text := range map[string]string{
		config:  fmt.Sprintf(poolerConfig, c.port(), port),
		"users": fmt.Sprintf("%q %q\n", "seedlog", c.Password),
	} {
		if err := os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	pooler := exec.Command(program, config)
	pooler.Dir, pooler.Stderr, pooler.SysProcAttr = c.dir, t.Output(), &syscall.SysProcAttr{Credential: c.owner}
	if err := pooler.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = pooler.Process.Kill() // it may have failed to start
		_ = pooler.Wait()
	})
	testenv.Eventually(t, "PgBouncer listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return strings.Replace(url, c.Address, address, 1)
}
