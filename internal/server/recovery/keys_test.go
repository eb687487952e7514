//go:build unix

package recovery_test

import (
	"os"
	"testing"

	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/server/recovery"
)

func TestRestoreLeavesAnOfflineKeyOffline(t *testing.T) {
	t.Parallel()
	place := storetest.Place{Dir: t.TempDir()}
	running, _ := place.Fill(t, 3)
	backup := backUp(t, place, true)
	running.Stop()
	must(t, os.Remove(place.Folder().Path(datadir.RegistrarKeyFile)))
	_, err := recovery.Restore(t.Context(), job(place), recovery.Sources{Backup: backup})
	must(t, err)
	if place.Folder().Has(datadir.RegistrarKeyFile) {
		t.Error("the registrar's key is back on the server")
	}
}
