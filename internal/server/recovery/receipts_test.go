//go:build unix

package recovery_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/server/recovery"
)

// lostDisk returns a backup of 250 entries, and the workload that has receipts for 260.
func lostDisk(t *testing.T) (backup string, w *storetest.Workload) {
	place := storetest.Place{Dir: t.TempDir()}
	running, w := place.Fill(t, 250)
	backup = backUp(t, place, true)
	w.Add(t, running.Send, 10)
	running.Stop()
	return backup, w
}

func TestReceiptsBringBackTheLostEntries(t *testing.T) {
	t.Parallel()
	backup, w := lostDisk(t)
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		restored, err := recovery.Restore(t.Context(), job(place), recovery.Sources{Backup: backup, Receipts: []string{w.HandOver(t, 240)}})
		must(t, err)
		if restored.Size != 260 || restored.Taken["the receipts"] != 10 || !restored.Frozen || len(restored.Unheard) != 0 {
			t.Fatalf("restored %+v", restored)
		}
		_, err = recovery.Freeze(t.Context(), job(place), false)
		must(t, err)
		w.Audit(t, place.Start(t).Fetch)
	})
}

func TestReceiptsThatCannotBeReachedForbidAnUnfreeze(t *testing.T) {
	t.Parallel()
	backup, w := lostDisk(t)
	place := storetest.Place{Dir: t.TempDir()}
	restored, err := recovery.Restore(t.Context(), job(place), recovery.Sources{Backup: backup})
	must(t, err)
	if !slices.Equal(restored.Unheard, []string{"casino.example"}) {
		t.Errorf("it has not heard from %q", restored.Unheard)
	}
	_, err = recovery.Restore(t.Context(), job(place), recovery.Sources{Receipts: []string{w.HandOver(t, 252)}})
	refused(t, err, "signed for 260", "entry 250")
	_, err = recovery.Freeze(t.Context(), job(place), false)
	refused(t, err, "signed for 260")
	_, err = recovery.Restore(t.Context(), job(place), recovery.Sources{Backup: backup})
	refused(t, err, "signed for 260")

	// What the receipts have shown is no proof that the log ended there.
	fresh := storetest.Place{Dir: t.TempDir()}
	_, err = recovery.Restore(t.Context(), job(fresh), recovery.Sources{Backup: backup, Receipts: []string{w.HandOver(t, 252)}})
	refused(t, err, "entry 250")
	restored, err = recovery.Restore(t.Context(), job(fresh), recovery.Sources{Backup: backup, Receipts: []string{w.HandOver(t, 250)}})
	must(t, err)
	if restored.Size != 260 || !restored.Frozen {
		t.Errorf("restored %+v", restored)
	}
}

func TestAReceiptOfAnotherHistoryStopsARestore(t *testing.T) {
	t.Parallel()
	place := storetest.Place{Dir: t.TempDir()}
	running, w := place.Fill(t, 3)
	running.Stop()
	twin := storetest.Place{Dir: t.TempDir()}
	must(t, os.CopyFS(twin.Dir, os.DirFS(place.Dir)))
	w.Add(t, twin.Start(t).Send, 1)
	ofTwin := w.HandOver(t, 3)
	running = place.Start(t)
	w.Add(t, running.Send, 3)
	backup := backUp(t, place, false)
	running.Stop()
	_, err := recovery.Restore(t.Context(), job(place), recovery.Sources{Backup: backup, Receipts: []string{ofTwin}})
	refused(t, err, "a receipt", "another history")
}

func TestReceiptsAsPeopleSendThem(t *testing.T) {
	t.Parallel()
	place := storetest.Place{Dir: t.TempDir()}
	running, w := place.Fill(t, 2)
	backup := backUp(t, place, false)
	w.Add(t, running.Send, 1)
	clean := w.ReceiptsFrom(2)[0].Marshal()
	_, stranger := storetest.Place{Dir: t.TempDir()}.Fill(t, 3)
	foreign := bytes.Replace(clean, []byte("\n\n"+storetest.Origin), []byte("\n\nother.example"), 1)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(clean)
	must(t, err)

	for name, c := range map[string]struct {
		text    []byte
		refusal string
	}{
		"from Windows":       {append([]byte("\ufeff"), bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))...), ""},
		"from PowerShell":    {utf16, ""},
		"no last newline":    {bytes.TrimSpace(clean), ""},
		"cosigned":           {slices.Concat(clean, []byte("— stranger AAAAAAAAAAAA\n\n")), ""},
		"cut short":          {clean[:len(clean)/2], "ask for it again"},
		"another index":      {bytes.Replace(clean, []byte("index 2"), []byte("index 1"), 1), "does not put this entry"},
		"under another key":  {stranger.ReceiptsFrom(2)[0].Marshal(), "not signed by"},
		"only another log's": {foreign, "holds no receipt of the log"},
	} {
		file := filepath.Join(t.TempDir(), "attachment.txt")
		must(t, os.WriteFile(file, c.text, 0o600))
		from := recovery.Sources{Backup: backup, Receipts: []string{file}}
		restored, err := recovery.Restore(t.Context(), job(storetest.Place{Dir: t.TempDir()}), from)
		if c.refusal != "" {
			refused(t, err, c.refusal)
		} else if err != nil || restored.Size != 3 {
			t.Errorf("%s: restored %+v, %v", name, restored, err)
		}
	}
}

func TestARefusalStandsUntilARestoreMeetsIt(t *testing.T) {
	t.Parallel()
	backup, w := lostDisk(t)
	place := storetest.Place{Dir: t.TempDir()}
	_, err := recovery.Restore(t.Context(), job(place), recovery.Sources{Backup: backup})
	must(t, err)
	running := place.Start(t)
	running.Refuse(t.Context(), log.Refusal{Witness: "w\xff", Signed: 258, Size: 250})
	running.Stop()
	stands := func(err error) {
		t.Helper()
		if refusal, _ := errors.AsType[log.Refusal](err); refusal.Signed != 258 {
			t.Fatalf("got %v, want the refusal", err)
		}
	}
	_, err = recovery.Freeze(t.Context(), job(place), false)
	stands(err)
	_, err = recovery.Restore(t.Context(), job(place), recovery.Sources{Backup: backup})
	must(t, err)
	_, err = place.TryStart(t)
	stands(err)

	_, err = recovery.Restore(t.Context(), job(place), recovery.Sources{Receipts: []string{w.HandOver(t, 250)}})
	must(t, err)
	w.Audit(t, place.Start(t).Fetch)
}
