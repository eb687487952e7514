package datadir_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/server/datadir"
)

func TestScratchGoesElsewhereOnlyIfTheFolderCannotBeWritten(t *testing.T) {
	data, temporary := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	t.Setenv("TMP", temporary)
	unwritable := filepath.Join(data, "absent") // no mode would stop root
	for dir, want := range map[string]string{data: data, unwritable: temporary} {
		scratch, err := datadir.Options{Dir: dir}.NewScratch()
		if err != nil || !strings.HasPrefix(scratch.Index(), want) {
			t.Fatalf("for %s the scratch folder is %v (%v)", dir, scratch, err)
		}
		if err := scratch.Close(); err != nil {
			t.Fatal(err)
		}
		if left, _ := os.ReadDir(want); len(left) > 0 {
			t.Errorf("%v is left", left)
		}
	}
}
