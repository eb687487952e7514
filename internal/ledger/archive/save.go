package archive

import (
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/platform/files"
	"github.com/seedlog/seedlog/internal/tree/index"
)

const (
	// format is the version of every file in the folder. One of another is made anew.
	format       = "seedlog-index-folder/v1"
	headFile     = "head"
	snapshotFile = "snapshot"
)

const (
	// MaxUnsaved is how many entries may wait for a save. A start replays them, which takes half a second at most.
	MaxUnsaved   = 4096
	saveInterval = 10 * time.Second
)

// IsSaveDue reports whether to save that many entries, when the last save was so long ago.
func IsSaveDue(unsaved uint64, since time.Duration) bool {
	return unsaved >= MaxUnsaved || (unsaved > 0 && since >= saveInterval)
}

// head says how much of the folder is on the disk for good.
type head struct {
	Format string
	Salt   ledger.Salt
	Size   uint64
	Root   api.Hash
	Names  []index.Pair
}

// readHead returns nil if there is no head that this program can use.
func readHead(folder string) *head {
	saved := new(head)
	if json.Unmarshal(readSealed(filepath.Join(folder, headFile)), saved) != nil || saved.Format != format {
		return nil
	}
	return saved
}

// readSnapshot returns nil unless there is a whole one, from within the saved size.
func (a *Archive) readSnapshot(size uint64) []byte {
	stored := readSealed(a.path(snapshotFile))
	if len(stored) < 8 || binary.BigEndian.Uint64(stored) > size {
		return nil
	}
	return stored[8:]
}

func writeSealed(path string, content []byte) error {
	return files.Write(path, binary.BigEndian.AppendUint32(content, crc32.Checksum(content, castagnoli)), files.Private)
}

func readSealed(path string) []byte {
	stored, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	return unseal(stored)
}

func unseal(stored []byte) []byte {
	end := len(stored) - crc32.Size
	if end < 0 || crc32.Checksum(stored[:end], castagnoli) != binary.BigEndian.Uint32(stored[end:]) {
		return nil
	}
	return stored[:end]
}

// Capture takes note of the settled entries, whose tree has that root, and returns what saves
// them. The ledger may move on while that runs.
func (a *Archive) Capture(root api.Hash) (save func() error) {
	a.mu.Lock()
	saved, obsolete := head{format, a.salt, a.size, root, slices.Clip(a.names)}, a.obsolete
	a.obsolete = nil
	a.mu.Unlock()
	// A start reads the snapshot and the records after it. So they may grow to twice its size.
	var snapshot []byte
	if a.unsaved > flushSize+2*a.Ledger.SnapshotSize() {
		snapshot = make([]byte, 0, 8+a.Ledger.SnapshotSize()+crc32.Size)
		snapshot, a.unsaved = a.Ledger.AppendSnapshot(binary.BigEndian.AppendUint64(snapshot, saved.Size)), 0
	}
	return func() error {
		err := a.write(saved, snapshot)
		a.removeRuns(obsolete, err == nil)
		return err
	}
}

// Save makes the settled entries last. Their tree has that root.
func (a *Archive) Save(root api.Hash) error { return a.Capture(root)() }

func (a *Archive) write(saved head, snapshot []byte) error {
	text, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	if err := a.journal.sync(); err != nil {
		return err
	}
	if err := writeSealed(a.path(headFile), text); err != nil || snapshot == nil {
		return err
	}
	return writeSealed(a.path(snapshotFile), snapshot)
}

// removeRuns leaves to the next save the files that may not go yet, or cannot: Windows keeps an open one.
func (a *Archive) removeRuns(spans []index.Span, mayGo bool) {
	spans = slices.DeleteFunc(spans, func(span index.Span) bool { return mayGo && removeIfThere(a.runPath(span)) == nil })
	a.mu.Lock()
	defer a.mu.Unlock()
	a.obsolete = append(a.obsolete, spans...)
}
