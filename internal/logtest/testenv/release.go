package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"
)

// firstRelease is the commit of release 1.0.
const firstRelease = "132cba3"

// FirstRelease returns a folder with logd and logcli of release 1.0 and its examples for Node, made once from the
// git history. An archive or a shallow clone lacks that, so there the test skips even where skips are forbidden.
func FirstRelease(t testing.TB) string {
	t.Helper()
	root := Root(t)
	if exec.Command("git", "--git-dir", filepath.Join(root, ".git"), "cat-file", "-e", firstRelease+"^{commit}").Run() != nil {
		t.Skip("this test builds release 1.0 from the git history, which is absent")
	}
	dir := filepath.Join(root, "bin", "test", firstRelease)
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		t.Fatal(err)
	}
	lock := flock.New(dir + ".lock") // test processes run side by side
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	if _, err := os.Stat(dir); err != nil {
		Bash(t, t.TempDir(), fmt.Sprintf(`root=%q dir=%q; export CGO_ENABLED=0
			git -C "$root" archive %s | tar -x
			go generate ./internal/web/...
			go build -trimpath -o "$dir.part/" ./cmd/logd ./cmd/logcli
			cp examples/node/*.mjs "$dir.part"
			mv "$dir.part" "$dir"`, root, dir, firstRelease))
	}
	return dir
}
