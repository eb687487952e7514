package log

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"time"

	"github.com/seedlog/seedlog/api"
)

// Mark remembers the largest tree that the log has shown to anyone. It is kept with the key and
// apart from the database, so that a database which has gone back in time is noticed.
type Mark interface {
	// Load returns size 0 if nothing was saved.
	Load() (size uint64, root api.Hash, err error)
	// Save is durable when it returns.
	Save(size uint64, root api.Hash) error
}

// FileMark is a Mark in a file of one fixed-size line. The line lies within one disk sector, so it
// can be overwritten in place, at the price of one sync a round and no rename.
type FileMark struct{ file *os.File }

const markFormat = "seedlog-high-water/v1 %020d %s"

// OpenMark opens the file, and creates it if need be. The caller syncs its folder.
func OpenMark(path string) (*FileMark, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	return &FileMark{file}, err
}

func markLine(size uint64, root api.Hash) []byte {
	line := fmt.Appendf(nil, markFormat, size, root)
	return fmt.Appendf(line, " %08x\n", crc32.ChecksumIEEE(line))
}

// Load implements Mark.
func (m *FileMark) Load() (size uint64, root api.Hash, err error) { return ReadMark(m.file.Name()) }

// ReadMark reads a mark that another process may be writing. A missing or empty one has size 0.
func ReadMark(path string) (size uint64, root api.Hash, err error) {
	for range 3 { // a read that overlaps a write may see a part of each line
		line, err := os.ReadFile(path)
		if errors.Is(err, os.ErrNotExist) {
			return 0, api.Hash{}, nil
		} else if err != nil || len(line) == 0 {
			return 0, api.Hash{}, err
		}
		if size, root, ok := parseMark(line); ok {
			return size, root, nil
		}
		time.Sleep(10 * time.Millisecond)
	}
	return 0, api.Hash{}, fmt.Errorf("%s: %w", path, ErrBadMark)
}

// ErrBadMark says that a mark's file does not hold a mark.
var ErrBadMark = errors.New("the high-water mark is damaged, or from a later version\n" +
	"make sure against a monitor or witness that the database is current, then remove the file")

func parseMark(line []byte) (size uint64, root api.Hash, ok bool) {
	var digits string
	_, scanErr := fmt.Sscanf(string(line), markFormat, &size, &digits)
	root, parseErr := api.ParseHash(digits)
	return size, root, scanErr == nil && parseErr == nil && bytes.Equal(line, markLine(size, root))
}

// Save implements Mark.
func (m *FileMark) Save(size uint64, root api.Hash) error {
	if _, err := m.file.WriteAt(markLine(size, root), 0); err != nil {
		return err
	}
	return m.file.Sync()
}

// Close closes the file.
func (m *FileMark) Close() error { return m.file.Close() }
