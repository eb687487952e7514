package monitor_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// testdata/v1 is a state that release 1.0 wrote, with its evidence, and the log that it followed.
// It has an open and a withdrawn mismatch, an open and a closed unrevealed, a hidden-entry, a
// forbidden-entry for a start out of order, and a seed in the middle of its grace period.
func TestAStateOfVersion1UpgradesInPlace(t *testing.T) {
	dir := t.TempDir()
	logtest.Must(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	var stored struct {
		Now     time.Time
		Entries []string
		Keys    map[string][2]string
		Owed    string
		Pending api.Hash
	}
	text, err := os.ReadFile(filepath.Join(dir, "log.json"))
	logtest.Must(t, errors.Join(err, json.Unmarshal(text, &stored)))
	log := newEmptyLog(t).indexed()
	signerOf := func(name string) signer {
		secret, secretErr := note.NewSigner(stored.Keys[name][0])
		public, err := api.ParseKey(stored.Keys[name][1])
		logtest.Must(t, errors.Join(secretErr, err))
		return signer{secret, public, log}
	}
	log.key, log.now = signerOf(origin), stored.Now
	log.setPolicy("quorum none")
	for _, entry := range stored.Entries {
		log.append([]byte(entry))
	}

	// The log is away at first, and the alerts that 1.0 had not delivered still go out.
	log.down = true
	w := log.watch(func(c *monitor.Config) { c.State = filepath.Join(dir, "state.db") })
	waiting := w.expectProblem(trust.ErrUnreachable, "closed mismatch", "closed unrevealed", "forbidden-entry", "hidden-entry")
	equal(t, "the check of 1.0's hidden-entry", w.check(waiting[3]), verify.StatusUnchecked)
	open, err := w.Store.Findings(t.Context(), nil, false)
	logtest.Must(t, err)
	equal(t, "the check of 1.0's mismatch", w.check(open[0].Event()), verify.StatusUnchecked)
	equal(t, "the check of 1.0's unrevealed", w.check(open[1].Event()), verify.StatusUnchecked)

	log.down = false
	w.restart()
	w.expect("closed forbidden-entry", "closed hidden-entry", "changed mismatch?")
	equal(t, "the repeated notices", len(w.notices), 0)
	w.demandProof(open[0].Event())
	w.demandProof(open[1].Event())
	casino := w.Census()[0]
	equal(t, "the figures", [3]uint64{casino.Commitments, casino.Revealed, casino.Overdue}, [3]uint64{8, 2, 1})

	log.wait(29 * time.Minute)
	w.restart()
	w.expect()
	log.wait(time.Minute) // the disputed key's seed falls due with it
	equal(t, "the seed that was pending", w.expect("unrevealed", "unrevealed")[0].Hash, stored.Pending)
	signerOf("casino").send(seed{stored.Owed, sha256.Sum256([]byte(stored.Owed))}.reveal())
	equal(t, "the finding that closes", w.expect("closed unrevealed")[0].ID, open[1].ID)
}
