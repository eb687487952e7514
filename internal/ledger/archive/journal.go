package archive

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

const (
	recordsFile = "journal"      // each record, and a checksum of it and its entry's index
	endsFile    = "journal.ends" // where each record ends, in 8 bytes

	flushSize     = 1 << 20
	maxRecordSize = 1 << 20 // a damaged end must not make a reader allocate gigabytes
)

var (
	errJournalDamaged = errors.New("the index's journal is damaged")
	castagnoli        = crc32.MakeTable(crc32.Castagnoli)
)

// journal is the ledger's records by entry. It is safe for concurrent use.
type journal struct {
	records, ends *os.File

	flushing sync.Mutex
	length   uint64 // of records; guarded by flushing

	mu      sync.RWMutex
	flushed uint64   // how many records the files have
	waiting [][]byte // the rest
	weight  int      // of those, in bytes
}

// openJournal cuts the journal to that many records.
func openJournal(folder string, count uint64) (_ *journal, err error) {
	j := &journal{flushed: count}
	defer func() {
		if err != nil {
			j.close()
		}
	}()
	j.records, err = os.OpenFile(filepath.Join(folder, recordsFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	j.ends, err = os.OpenFile(filepath.Join(folder, endsFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if count > 0 {
		if _, err := j.read(count - 1); err != nil {
			return nil, err
		}
		_, j.length, err = j.bounds(count - 1)
		if err != nil {
			return nil, err
		}
	}
	return j, errors.Join(j.records.Truncate(int64(j.length)), j.ends.Truncate(int64(8*count)))
}

func (j *journal) close() {
	j.records.Close()
	j.ends.Close()
}

func (j *journal) add(record []byte) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.waiting = append(j.waiting, record)
	j.weight += len(record)
}

func (j *journal) waitingBytes() int {
	j.mu.RLock()
	defer j.mu.RUnlock()
	return j.weight
}

func (j *journal) isOverfull() bool { return j.waitingBytes() >= 64*flushSize }

func (j *journal) flushIfFull() error {
	if j.waitingBytes() < flushSize {
		return nil
	}
	return j.flush()
}

func (j *journal) flush() error {
	j.flushing.Lock()
	defer j.flushing.Unlock()
	j.mu.RLock()
	first, waiting, weight := j.flushed, j.waiting, j.weight
	j.mu.RUnlock()

	records, ends := make([]byte, 0, weight+crc32.Size*len(waiting)), make([]byte, 0, 8*len(waiting))
	for i, record := range waiting {
		records = binary.BigEndian.AppendUint32(append(records, record...), checksum(first+uint64(i), record))
		ends = binary.BigEndian.AppendUint64(ends, j.length+uint64(len(records)))
	}
	_, recordsErr := j.records.WriteAt(records, int64(j.length))
	_, endsErr := j.ends.WriteAt(ends, int64(8*first))
	if err := errors.Join(recordsErr, endsErr); err != nil {
		return err
	}
	j.length += uint64(len(records))

	j.mu.Lock()
	defer j.mu.Unlock()
	j.flushed, j.waiting, j.weight = first+uint64(len(waiting)), slices.Clone(j.waiting[len(waiting):]), j.weight-weight
	return nil
}

// sync puts every record on the disk.
func (j *journal) sync() error {
	if err := j.flush(); err != nil {
		return err
	}
	return errors.Join(j.records.Sync(), j.ends.Sync())
}

func checksum(entry uint64, record []byte) uint32 {
	return crc32.Update(uint32(entry)+1, castagnoli, record)
}

func (j *journal) read(entry uint64) ([]byte, error) {
	j.mu.RLock()
	flushed, waiting := j.flushed, j.waiting
	j.mu.RUnlock()
	switch {
	case entry >= flushed+uint64(len(waiting)):
		return nil, nil
	case entry >= flushed:
		return waiting[entry-flushed], nil
	}
	start, end, err := j.bounds(entry)
	if err != nil {
		return nil, err
	}
	if end < start || end-start < crc32.Size || end-start > maxRecordSize || end >= 1<<62 {
		return nil, errJournalDamaged
	}
	stored := make([]byte, end-start)
	if err := readAt(j.records, stored, start); err != nil {
		return nil, err
	}
	record, sum := stored[:len(stored)-crc32.Size], stored[len(stored)-crc32.Size:]
	if checksum(entry, record) != binary.BigEndian.Uint32(sum) {
		return nil, errJournalDamaged
	}
	return record, nil
}

func (j *journal) bounds(entry uint64) (start, end uint64, err error) {
	var ends [16]byte
	if entry == 0 {
		err = readAt(j.ends, ends[8:], 0)
	} else {
		err = readAt(j.ends, ends[:], 8*(entry-1))
	}
	return binary.BigEndian.Uint64(ends[:]), binary.BigEndian.Uint64(ends[8:]), err
}

func readAt(file *os.File, into []byte, offset uint64) error {
	switch _, err := file.ReadAt(into, int64(offset)); {
	case errors.Is(err, io.EOF):
		return errJournalDamaged
	case err != nil:
		return fmt.Errorf("reading the index's journal: %w", err)
	}
	return nil
}

// each visits the records that the files have, from an entry on.
func (j *journal) each(ctx context.Context, first uint64, visit func(entry uint64, record []byte) error) error {
	for entry := first; entry < j.flushed && ctx.Err() == nil; entry++ {
		record, err := j.read(entry)
		if err == nil {
			err = visit(entry, record)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
