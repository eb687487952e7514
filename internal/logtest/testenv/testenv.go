// Package testenv finds what tests need from outside the module, and builds the project's programs.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// Missing skips the test for want of something, or fails it where SEEDLOG_NO_SKIPS is set.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("SEEDLOG_NO_SKIPS") != "" {
		t.Fatalf("skips are forbidden: %s", reason)
	}
	t.Skip(reason)
}

var root = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(out))), err
})

// Root returns the module's folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := root()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Shared returns the path of a file of outside test data, which lives in ../shared. That folder is
// no part of a clone and nothing can install it, so without it the test skips even where skips are forbidden.
func Shared(t testing.TB, name string) string {
	t.Helper()
	dir := filepath.Join(Root(t), "..", "shared")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("this test reads outside data from ../shared, which is absent")
	}
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "../shared/"+name+" is absent")
	}
	return path
}

// Program returns the path of an installed program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" is not installed")
	}
	return path
}

// OnDemand is a delay after which no test sees a manifest. The log then adds one only when a reader
// asks, so that its size does not depend on how fast the test runs.
const OnDemand = 1000 * time.Hour
