package archive

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/seedlog/seedlog/internal/tree/index"
)

// Check reads all that a folder has saved, and returns the names of the files that are damaged. It
// changes nothing, and another process may be using the folder.
func Check(ctx context.Context, folder string) (damaged []string, _ error) {
	for _, name := range []string{headFile, snapshotFile} {
		stored, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
		if err == nil && unseal(stored) == nil {
			damaged = append(damaged, name)
		}
	}
	saved := readHead(folder)
	if saved == nil { // a start uses nothing else of it
		return damaged, nil
	}
	note := func(name string, err error) error {
		if !IsDamage(err) {
			return err
		}
		damaged = append(damaged, name)
		return nil
	}
	spans, _, err := storedSpans(folder)
	err = errors.Join(err, note(recordsFile, checkJournal(ctx, folder, saved.Size)))
	for _, span := range spans {
		err = errors.Join(err, note(nameOf(span), checkRun(ctx, folder, span)))
	}
	if now := readHead(folder); now == nil || now.Salt != saved.Salt { // a start has begun the folder anew
		return nil, ctx.Err()
	}
	return damaged, err
}

func checkJournal(ctx context.Context, folder string, count uint64) error {
	records, recordsErr := os.Open(filepath.Join(folder, recordsFile))
	ends, endsErr := os.Open(filepath.Join(folder, endsFile))
	j := &journal{records: records, ends: ends, flushed: count}
	defer j.close()
	if err := errors.Join(recordsErr, endsErr); errors.Is(err, os.ErrNotExist) {
		return errJournalDamaged
	} else if err != nil {
		return err
	}
	return j.each(ctx, 0, func(uint64, []byte) error { return nil })
}

func checkRun(ctx context.Context, folder string, span index.Span) error {
	run, file, err := openRun(filepath.Join(folder, nameOf(span)), span)
	if errors.Is(err, os.ErrNotExist) { // it has been merged into another
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	return run.Check(ctx)
}
