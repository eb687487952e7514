// Package formats opens what each release has stored. A folder of testdata never changes once it is
// released. A release that changes a format adds one:
//
//	go test ./e2e/formats -run Write -write v3
package formats

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/seedlog/seedlog/e2e/litewitness"
	"github.com/seedlog/seedlog/internal/log/postgres/pgtest"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

var write = flag.String("write", "", "keep what TestWriteAndRead stores, in this new folder of testdata")

func run(t *testing.T, dir, script string) {
	testenv.Program(t, "curl")
	testenv.Program(t, "sha256sum")
	testenv.Build(t, "./cmd/logd")
	testenv.Bash(t, dir, fmt.Sprintf("PATH=%q:$PATH LOG=%s AGENT=%s HERE=%q; source \"$HERE/common.sh\"; %s",
		filepath.Dir(testenv.Build(t, "./cmd/logcli")), testenv.FreeAddress(t), testenv.FreeAddress(t), filepath.Join(testenv.Root(t), "e2e", "formats"), script))
}

func copyOf(t *testing.T, stored string) string {
	dir := t.TempDir()
	logtest.Must(t, os.CopyFS(dir, os.DirFS(stored)))
	return dir
}

func read(t *testing.T, stored string) {
	t.Run("files", func(t *testing.T) { run(t, copyOf(t, stored), `source "$HERE/read.sh"`) })
	t.Run("backup", func(t *testing.T) {
		run(t, copyOf(t, stored), `cp backup/log.db before.db; logd fsck --data backup
			rm log/log.db* log/high-water; logd restore --data log --backup backup; logd fsck --data log; cmp backup/log.db before.db`)
	})
	t.Run("postgres", func(t *testing.T) {
		dir, url := copyOf(t, stored), pgtest.Start(t).Database(t)
		dump, err := os.ReadFile(filepath.Join(dir, "postgres.sql"))
		logtest.Must(t, err)
		logtest.Must(t, pgtest.Exec(url, string(dump)))
		run(t, dir, fmt.Sprintf(`rm log/log.db*; export SEEDLOG_DATABASE=%q SEEDLOG_URL=http://$LOG
			logd fsck --data log; logd reindex --data log; logd overrule clock --data log; serve log
			logcli verify "$(hash_of 1)" --nonce 0; logcli reveal "$(hash_of 5)" --seed "$(seed 5)"; logd fsck --data log`, url))
	})
}

func TestEveryReleaseStillOpens(t *testing.T) {
	releases, _ := filepath.Glob("testdata/v*")
	if len(releases) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) { read(t, release) })
	}
}

func TestWriteAndRead(t *testing.T) {
	testenv.Program(t, "pg_dump")
	dir := t.TempDir()
	run(t, dir, `logd init --data refused --url "http://$LOG" --origin refused.example`)
	litewitness.StartFor(t, filepath.Join(dir, "refused", "policy"))
	run(t, dir, fmt.Sprintf(`POSTGRES=%q; source "$HERE/write.sh"`, pgtest.Start(t).Database(t)))
	read(t, dir)
	if *write != "" && !t.Failed() {
		logtest.Must(t, os.CopyFS(filepath.Join("testdata", *write), os.DirFS(dir)))
	}
}
