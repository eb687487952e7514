//go:build unix

package crash

import (
	"bytes"
	"testing"

	"github.com/seedlog/seedlog/internal/log/storetest"
)

func TestMigrateAfterAKill(t *testing.T) {
	d := newLogd(t, storetest.Place{Dir: t.TempDir()})
	w := storetest.NewWorkload(t, d.place.Folder(), d.submit)
	url := storetest.Cluster(t).Database(t)
	for _, move := range []struct{ to, database string }{{url, url}, {"sqlite", ""}} {
		w.Add(t, d.submit, 20)
		before, err := d.fetch(t.Context(), "checkpoint")
		must(t, err)
		d.kill()
		if out, err := d.command("migrate", "--to", move.to).CombinedOutput(); err != nil {
			t.Fatalf("logd migrate: %v\n%s", err, out)
		}
		d.place.Database = move.database
		d.start()
		if after, err := d.fetch(t.Context(), "checkpoint"); !bytes.Equal(before, after) {
			t.Fatalf("the checkpoint %q has become %q (%v)", before, after, err)
		}
	}
	d.audit(w)
}
