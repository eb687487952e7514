package testenv

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime/debug"
	"slices"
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
		out, err := GoBuild(root, "-o", program, pkg).CombinedOutput()
		return string(out), err
	}))
	if out, err := once.(func() (string, error))(); err != nil {
		t.Fatalf("building %s: %v\n%s", pkg, err, out)
	}
	return program
}

// GoBuild returns the command that builds a program in a folder. A test under the race detector gets programs under it too.
func GoBuild(dir string, args ...string) *exec.Cmd {
	flags, cgo := []string{"build", "-trimpath"}, "CGO_ENABLED=0"
	if DetectsRaces() {
		flags, cgo = append(flags, "-race"), "CGO_ENABLED=1"
	}
	build := exec.Command("go", append(flags, args...)...)
	build.Dir, build.Env = dir, append(os.Environ(), cgo)
	return build
}

// DetectsRaces reports whether the test runs under the race detector.
func DetectsRaces() bool {
	info, _ := debug.ReadBuildInfo() // a test in a module has it
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
