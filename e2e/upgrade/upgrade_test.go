// Package upgrade runs release 1.0, built from the git history, with today's programs.
package upgrade

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/seedlog/seedlog/e2e/litewitness"
	"github.com/seedlog/seedlog/internal/log/postgres/pgtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// shell returns a new folder, and a function that runs scripts in it after common.sh.
func shell(t *testing.T, database string) (dir string, run func(script string)) {
	old := testenv.FirstRelease(t)
	for _, program := range []string{"curl", "sha256sum", "node"} {
		testenv.Program(t, program)
	}
	testenv.Build(t, "./cmd/logd")
	dir = t.TempDir()
	setting := fmt.Sprintf(`PATH=%q:$PATH OLD=%q HERE=%q LOG=%s AGENT=%s; export SEEDLOG_DATABASE=%q; source "$HERE/common.sh"; `,
		filepath.Dir(testenv.Build(t, "./cmd/logcli")), old, filepath.Join(testenv.Root(t), "e2e", "upgrade"),
		testenv.FreeAddress(t), testenv.FreeAddress(t), database)
	return dir, func(script string) { testenv.Bash(t, dir, setting+script) }
}

func upgrade(t *testing.T, database string) {
	dir, run := shell(t, database)
	run(`serve_with "$OLD/logd"; stop $log`)
	litewitness.StartFor(t, filepath.Join(dir, "data", "policy"))
	run(`source "$HERE/deployment.sh"`)
}

func TestADeploymentOnSQLite(t *testing.T) {
	t.Parallel()
	upgrade(t, "")
}

func TestADeploymentOnPostgreSQL(t *testing.T) {
	t.Parallel()
	upgrade(t, pgtest.Start(t).Database(t))
}

func TestWhatIsNewMakesTheFirstReleaseAccuseNoCasino(t *testing.T) {
	t.Parallel()
	_, run := shell(t, "")
	run(`source "$HERE/novelties.sh"`)
}
