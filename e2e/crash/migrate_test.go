//go:build unix

package crash

import (
	"bytes"
	"testing"

	"github.com/seedlog/seedlog/e2e/logdtest"
	"github.com/seedlog/seedlog/internal/log/storetest"
)

func TestMigrateAfterAKill(t *testing.T) {
	d := logdtest.Start(t, storetest.Place{Dir: t.TempDir()})
	w := storetest.NewWorkload(t, d.Place.Folder(), d.Submit)
	url := storetest.Cluster(t).Database(t)
	for _, move := range []struct{ to, database string }{{url, url}, {"sqlite", ""}} {
		w.Add(t, d.Submit, 20)
		before, err := d.Fetch(t.Context(), "checkpoint")
		must(t, err)
		d.Kill()
		d.Run(0, "migrate", "--to", move.to)
		d.Place.Database = move.database
		d.Start()
		if after, err := d.Fetch(t.Context(), "checkpoint"); !bytes.Equal(before, after) {
			t.Fatalf("the checkpoint %q has become %q (%v)", before, after, err)
		}
	}
	d.Audit(w)
}
