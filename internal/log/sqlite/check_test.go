package sqlite

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/seedlog/seedlog/internal/log"
)

// A table whose constraint takes an hour to evaluate stands for a large file.
const slowTable = `PRAGMA ignore_check_constraints = on;
	CREATE TABLE slow (n INTEGER CHECK (length(hex(zeroblob(n))) > 0));
	WITH RECURSIVE rows (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM rows LIMIT 500000) INSERT INTO slow SELECT 5000000 FROM rows;
	PRAGMA ignore_check_constraints = off`

func TestACheckGivesWayToABusyLog(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "log.db")
	writer, err := Open(t.Context(), path)
	must(err)
	t.Cleanup(func() { writer.Close() })
	must(writer.Create(t.Context(), log.Head{Checkpoint: []byte("any")}))
	must(writer.Check(t.Context()))
	_, err = writer.db.Exec(slowTable)
	must(err)
	must(writer.Flush(t.Context()))
	checker, err := Open(t.Context(), path)
	must(err)
	t.Cleanup(func() { checker.Close() })

	outcome := make(chan error, 1)
	go func() { outcome <- checker.Check(t.Context()) }()
	round := &log.Round{Checkpoint: []byte("any"), Entries: []log.Entry{{Bytes: make([]byte, 1<<20)}}}
	for ; len(outcome) == 0; round.First++ {
		must(writer.Append(t.Context(), func(log.Head) (*log.Round, error) { return round, nil }))
		switch size := writer.walSize(); {
		case size > 8*maxWALGrowth:
			t.Fatalf("the write-ahead log has grown to %d MiB", size>>20)
		case size > maxWALGrowth/2: // so the check has its snapshot, and must find the proper tables afterwards
			_, err = writer.db.Exec("DROP TABLE IF EXISTS slow")
			must(err)
		}
	}
	if err := <-outcome; !errors.Is(err, log.ErrPartlyChecked) {
		t.Errorf("the check gave %v", err)
	}
}
