//go:build unix

package recovery_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/postgres/pgtest"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/server"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/server/recovery"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

// tamper runs SQL in which each table's name has a $ before it.
func tamper(t *testing.T, place storetest.Place, statement string) {
	t.Helper()
	if place.Database != "" {
		statement = regexp.MustCompile(`x'(\w*)'`).ReplaceAllString(statement, `'\x$1'`)
		must(t, pgtest.Exec(place.Database, strings.ReplaceAll(statement, "$", "seedlog_")))
		return
	}
	db, err := sql.Open("sqlite", place.Folder().Path(datadir.DatabaseFile))
	must(t, err)
	defer db.Close()
	must(t, errOf(db.Exec(strings.ReplaceAll(statement, "$", ""))))
}

func flip(t *testing.T, path string, bit int) {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	content[bit/8] ^= 1 << (bit % 8)
	must(t, os.WriteFile(path, content, 0o600))
}

func TestFsckNamesTheDamage(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		running, w := place.Fill(t, 520)
		must(t, running.SetCosigned(t.Context(), running.AddManifest(t)))
		entries, err := running.Entries(t.Context(), []uint64{300, 520})
		must(t, err)
		running.Stop()
		putBack := place.Snapshot(t)
		later := bytes.Replace(entries[0], []byte("time 1"), []byte("time 2"), 1)
		untrue := bytes.Replace(entries[1], []byte("run 0 520 2 "), []byte("run 0 520 3 "), 1)
		for _, c := range []struct{ statement, want, remedy string }{
			{"UPDATE $entries SET entry = hash WHERE idx IN (3, 400)", "entry 3 is .*entry 400 is", recovery.ByRestore},
			{"UPDATE $entries SET hash = x'00' WHERE idx = 519", "entry 519 is", recovery.ByRestore},
			{"DELETE FROM $entries WHERE idx = 256", "entry 256 is missing", recovery.ByRestore},
			{fmt.Sprintf("UPDATE $entries SET entry = x'%x', hash = x'%x' WHERE idx = 300", later, tiles.LeafHash(later)),
				"entry 300 is not", recovery.ByRestore},
			{"UPDATE $head SET checkpoint = salt", "checkpoint does not verify", recovery.ByRestore},
			{"UPDATE $head SET cosigned = salt", "checkpoint does not verify", recovery.ByRestore},
			{"UPDATE $head SET status = 'live opeo'", "status", recovery.ByRestore},
			{fmt.Sprintf("UPDATE $entries SET entry = x'%x', hash = x'%x' WHERE idx = 520", untrue, tiles.LeafHash(untrue)),
				"entry 520 is a manifest that does not match", recovery.ByRestore},
			{"UPDATE $tiles SET hashes = x'00'", "tile 0 of level 0 .*tile 1 of level 0", recovery.ByReindex},
			{"DELETE FROM $tiles", "tile 0 of level 0 .*tile 1 of level 0", recovery.ByReindex},
		} {
			putBack()
			tamper(t, place, c.statement)
			report, err := recovery.Fsck(t.Context(), job(place))
			must(t, err)
			if !regexp.MustCompile(c.want).MatchString(fmt.Sprint(report.Problems)) || report.Remedy != c.remedy {
				t.Fatalf("%.70s: fsck found %+v", c.statement, report)
			}
			if c.remedy == recovery.ByReindex {
				refused(t, errors.New(server.NextStep(errOf(place.TryStart(t)))), "logd reindex")
				must(t, errOf(recovery.Reindex(t.Context(), job(place))))
				sound(t, place)
				continue
			}
			refused(t, errOf(recovery.Backup(t.Context(), job(place), t.TempDir(), false)), "damaged")
			store := place.Open(t)
			before, _ := store.Tile(t.Context(), 0, 1)
			refused(t, errors.New(server.NextStep(errOf(recovery.Reindex(t.Context(), job(place))))), "logd restore")
			if after, _ := store.Tile(t.Context(), 0, 1); before == nil || !bytes.Equal(before, after) {
				t.Fatalf("%.70s: reindex spoilt a good tile", c.statement)
			}
			must(t, store.Close())
		}
		carriesOn(t, place, w)
	})
}

func TestRestoreNeedsNoBackupIfTheEntriesAreWhole(t *testing.T) {
	t.Parallel()
	place := storetest.Place{Dir: t.TempDir()}
	running, w := place.Fill(t, 9)
	running.Stop()
	tamper(t, place, "UPDATE $head SET checkpoint = salt; UPDATE $entries SET hash = x'00' WHERE idx = 4")
	must(t, errOf(recovery.Restore(t.Context(), job(place), recovery.Sources{})))
	carriesOn(t, place, w)
}

func TestANewerFormatIsRefused(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		place.Start(t).Stop()
		if place.Database != "" {
			tamper(t, place, "UPDATE $head SET version = 3")
		} else {
			tamper(t, place, "PRAGMA user_version = 3")
			refused(t, errOf(place.TryStart(t)), "version in its header has been altered")
			tamper(t, place, "ALTER TABLE head ADD later TEXT")
		}
		refused(t, errOf(place.TryStart(t)), "format version 3", "upgrade")
		refused(t, errOf(recovery.Fsck(t.Context(), job(place))), "format version 3")
		if place.Database == "" {
			refused(t, errOf(recovery.Restore(t.Context(), job(place), recovery.Sources{})), "format version 3")
		}
	})
}

// A bit anywhere in log.db is flipped. Either that changes nothing, or fsck says so. The log never
// serves a wrong byte, never stops without a way out, and a restore always mends it.
// SEEDLOG_FLIPS sets how many bits are tried.
func TestAFlippedBit(t *testing.T) {
	t.Parallel()
	flips, err := strconv.Atoi(os.Getenv("SEEDLOG_FLIPS"))
	if err != nil {
		flips = 40
	}
	original := storetest.Place{Dir: t.TempDir()}
	running, w := original.Fill(t, 270)
	latest, _ := running.Latest()
	must(t, running.SetCosigned(t.Context(), latest))
	backup, served := backUp(t, original, false), map[string][]byte{}
	for _, path := range []string{
		"checkpoint", "tile/0/000", "tile/0/001.p/14", "tile/1/000.p/1", "tile/entries/000", "tile/entries/001.p/14",
	} {
		served[path], err = running.Fetch(t.Context(), path)
		must(t, err)
	}
	running.Stop()
	file, err := os.ReadFile(original.Folder().Path(datadir.DatabaseFile))
	must(t, err)

	const page = 16384
	random, noticed := rand.New(rand.NewPCG(1, 2)), 0
	bits := []int{18*8 + 2, 63*8 + 1, 68 * 8} // SQLite's write version, the format's version and its id
	for i := range flips {
		// Most of the file is entries, so the rest is aimed at too.
		offset := []int{
			random.IntN(len(file)),
			random.IntN(len(file)/page)*page + random.IntN(40), // a page's header and first cells
			random.IntN(100),                                   // the file's header
			(1+random.IntN(6))*page - 1 - random.IntN(400),     // the schema, the head, and each table's root
		}[i%4]
		bits = append(bits, offset*8+random.IntN(8))
	}
	for _, bit := range bits {
		t.Run(fmt.Sprintf("byte %d bit %d", bit/8, bit%8), func(t *testing.T) {
			place := storetest.Place{Dir: t.TempDir()}
			must(t, os.CopyFS(place.Dir, os.DirFS(original.Dir)))
			flip(t, place.Folder().Path(datadir.DatabaseFile), bit)
			report, err := recovery.Fsck(t.Context(), job(place))
			found := err != nil || report.Count > 0
			if harmed := tryServing(t, place, served, w.Channel()()); harmed != nil && !found {
				t.Fatalf("fsck found nothing, but: %v", harmed)
			}
			if found {
				noticed++
				must(t, errOf(recovery.Restore(t.Context(), job(place), recovery.Sources{Backup: backup})))
				sound(t, place)
				must(t, tryServing(t, place, nil, w.Channel()()))
			}
		})
	}
	t.Logf("fsck noticed %d of %d", noticed, len(bits))
	if noticed < flips/3 {
		t.Error("too few flips did any damage for the test to mean much")
	}
}

// tryServing starts a log, reads all of it and writes to it, and returns what went wrong.
func tryServing(t *testing.T, place storetest.Place, want map[string][]byte, note []byte) (harm error) {
	running, err := place.TryStart(t)
	if err != nil {
		if !regexp.MustCompile("logd (restore|reindex)").MatchString(server.NextStep(err) + err.Error()) {
			t.Errorf("the log stopped without a way out: %v", err)
		}
		return err
	}
	defer running.Stop()
	for path, content := range want {
		if got, err := running.Fetch(t.Context(), path); err != nil {
			harm = err
		} else if !bytes.Equal(got, content) {
			t.Errorf("the log served a wrong %s", path)
		}
	}
	if _, err := running.LookUpOperator(t.Context(), log.View{}, "casino.example"); err != nil {
		harm = err
	}
	if _, err := running.LookUpEarly(t.Context(), []uint64{5}, 0); err != nil {
		harm = err
	}
	if _, err := running.Send(t.Context(), note); err != nil {
		harm = err
	}
	return harm
}
