package release

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/platform/files"
	"github.com/seedlog/seedlog/internal/platform/release"
)

const tag = "v1.99.0"

// publish puts a checkout into a module proxy on disk. It returns the shell's settings for a go command
// that finds it there, and keeps it out of the real module cache.
func publish(t *testing.T, checkout string) string {
	dir := t.TempDir()
	versions := filepath.Join(dir, "proxy", release.Module, "@v")
	var archive bytes.Buffer
	logtest.Must(t, zip.CreateFromDir(&archive, module.Version{Path: release.Module, Version: tag}, checkout))
	logtest.Must(t, files.Write(filepath.Join(versions, tag+".zip"), archive.Bytes(), files.Public))
	testenv.Bash(t, versions, fmt.Sprintf(`cp %q/go.mod %s.mod; echo '{"Version":"%[2]s"}' >%[2]s.info; echo %[2]s >list`, checkout, tag))
	linkOtherModules(t, filepath.Join(dir, "modules"))
	return fmt.Sprintf(`export GOPROXY="file://%s/proxy,$(go env GOPROXY)"
		export GOMODCACHE=%[1]q/modules GOFLAGS="-modcacherw -trimpath" GOSUMDB=off GOBIN="$PWD/bin" CGO_ENABLED=0
		`, dir)
}

// linkOtherModules makes a module cache that shares all but this module with the real one, as unpacking them is slow.
func linkOtherModules(t *testing.T, cache string) {
	shared := strings.TrimSpace(testenv.Bash(t, ".", "go env GOMODCACHE"))
	for _, dir := range []string{".", "github.com", "cache/download", "cache/download/github.com"} {
		logtest.Must(t, os.MkdirAll(filepath.Join(cache, dir), 0o750))
		entries, err := os.ReadDir(filepath.Join(shared, dir))
		logtest.Must(t, err)
		for _, entry := range entries {
			if name := entry.Name(); name != "cache" && name != "github.com" && name != "seedlog" {
				logtest.Must(t, os.Symlink(filepath.Join(shared, dir, name), filepath.Join(cache, dir, name)))
			}
		}
	}
}

// verifyPage checks the version of the programs in a folder's bin, and returns what that logd serves at /verify.
func verifyPage(t *testing.T, dir string) string {
	t.Helper()
	if got := testenv.Bash(t, dir, "bin/logd --version; bin/logcli --version"); strings.Count(got, " version "+tag+"\n") != 2 {
		t.Errorf("the programs say %q", got)
	}
	fresh := t.TempDir()
	testenv.Bash(t, fresh, fmt.Sprintf("ln -s %q/bin .", dir))
	return followREADME(t, fresh, "bin/logd serve")
}

func TestGoInstallAndTheCommandThatCompletesIt(t *testing.T) {
	checkout, fromClone, fromURL := clone(t), t.TempDir(), t.TempDir()
	settings := publish(t, checkout)
	testenv.Bash(t, checkout, fmt.Sprintf(`git tag %s
		GOBIN=%q/bin CGO_ENABLED=0 go install -trimpath -buildvcs=true ./cmd/...`, tag, fromClone))
	testenv.Bash(t, fromURL, settings+"go install "+release.Module+"/cmd/...@latest")

	named := regexp.MustCompile(`<pre>(go run \S+@` + tag + `)</pre>`)
	command := named.FindStringSubmatch(verifyPage(t, fromURL))
	if command == nil || !strings.Contains(verifyPage(t, fromClone), command[0]) {
		t.Fatal("/verify does not say how to get this version's verifier")
	}
	testenv.Bash(t, fromURL, settings+command[1])
	if page := verifyPage(t, fromURL); strings.Contains(page, lacksVerifier) || !strings.Contains(page, "verify.js") {
		t.Errorf("after %s, /verify is:\n%s", command[1], page)
	}
}
