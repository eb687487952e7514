package online

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/seedlog/seedlog/internal/platform/files"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// A short run saves every checkpoint at once. A busy client sees hundreds a second, and a synced
// write for each would set its pace, so after the first few it saves in the background.
const (
	promptSaves  = 16
	saveInterval = time.Second
)

// StateDir is a remote.Memory in a folder. Its files are a C2SP checkpoint and JSON that names its format.
type StateDir struct {
	path    string
	writing sync.Mutex // held across a flush; taken before mu

	mu      sync.Mutex
	saves   int
	unsaved map[string][]byte // by key
	timer   *time.Timer       // set while a flush is due
}

// NewStateDir returns the memory in a folder, which it makes on the first save.
func NewStateDir(path string) *StateDir {
	return &StateDir{path: path, unsaved: map[string][]byte{}}
}

// LoadCheckpoint implements remote.Memory.
func (d *StateDir) LoadCheckpoint(key string) ([]byte, error) {
	d.mu.Lock()
	unsaved := d.unsaved[key]
	d.mu.Unlock()
	if unsaved != nil {
		return unsaved, nil
	}
	return d.read(key)
}

func (d *StateDir) read(key string) ([]byte, error) {
	checkpoint, err := os.ReadFile(filepath.Join(d.path, "checkpoints", key))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return checkpoint, err
}

// SaveCheckpoint implements remote.Memory.
func (d *StateDir) SaveCheckpoint(key string, checkpoint []byte) error {
	d.mu.Lock()
	d.saves++
	d.unsaved[key] = checkpoint
	prompt := d.saves <= promptSaves
	if !prompt && d.timer == nil {
		d.timer = time.AfterFunc(saveInterval, func() { _ = d.Flush() }) // it stays unsaved, for Flush to report
	}
	d.mu.Unlock()
	if prompt {
		return d.Flush()
	}
	return nil
}

// Flush saves what is still unsaved.
func (d *StateDir) Flush() error {
	d.writing.Lock()
	defer d.writing.Unlock()
	d.mu.Lock()
	if d.timer != nil {
		d.timer.Stop()
		d.timer = nil
	}
	unsaved := maps.Clone(d.unsaved)
	d.mu.Unlock()
	for key, checkpoint := range unsaved {
		if d.holdsLarger(key, checkpoint) {
			continue
		}
		if _, err := d.save("checkpoints", key, checkpoint); err != nil {
			return fmt.Errorf("saving the log's checkpoint: %w", err)
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.unsaved, func(key string, checkpoint []byte) bool { return bytes.Equal(checkpoint, unsaved[key]) })
	return nil
}

// holdsLarger reports whether another process has saved a larger checkpoint while this one waited.
func (d *StateDir) holdsLarger(key string, checkpoint []byte) bool {
	raw, _ := d.read(key)
	theirs, _ := trust.ParseCheckpoint(raw) // of size 0 if it cannot be read
	ours, _ := trust.ParseCheckpoint(checkpoint)
	return theirs.Size > ours.Size
}

// SaveEvidence implements remote.Memory.
func (d *StateDir) SaveEvidence(key string, evidence []byte) (string, error) {
	sum := sha256.Sum256(evidence)
	return d.save("evidence", fmt.Sprintf("fork-%s-%x.json", key, sum[:6]), evidence)
}

func (d *StateDir) save(folder, name string, content []byte) (string, error) {
	path := filepath.Join(d.path, folder, name)
	return path, files.Write(path, content, files.Private)
}
