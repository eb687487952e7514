package testenv

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

var builds sync.Map // package path to a func() (string, error)

// Build compiles a main package, such as "./cmd/logd", once a test process and returns the
// program's path. All programs share one folder, bin/test, so an unchanged one is not linked again.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	root := Root(t)
	program := filepath.Join(root, "bin", "test", path.Base(pkg))
	once, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) {
		if err := os.MkdirAll(filepath.Dir(program), 0o750); err != nil {
			return "", err
		}
		lock := flock.New(program + ".lock") // test processes run side by side
		if err := lock.Lock(); err != nil {
			return "", err
		}
		defer lock.Close()
		build := exec.Command("go", "build", "-trimpath", "-o", program, pkg)
		build.Dir, build.Env = root, append(os.Environ(), "CGO_ENABLED=0")
		out, err := build.CombinedOutput()
		return string(out), err
	}))
	if out, err := once.(func() (string, error))(); err != nil {
		t.Fatalf("building %s: %v\n%s", pkg, err, out)
	}
	return program
}
