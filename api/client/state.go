package client

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// stateDir is a remote.Memory in a folder. Its files are a C2SP checkpoint and JSON that names its format.
type stateDir string

func (d stateDir) LoadCheckpoint(key string) ([]byte, error) {
	checkpoint, err := os.ReadFile(filepath.Join(string(d), "checkpoints", key))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return checkpoint, err
}

func (d stateDir) SaveCheckpoint(key string, checkpoint []byte) error {
	_, err := d.save("checkpoints", key, checkpoint)
	return err
}

func (d stateDir) SaveEvidence(key string, evidence []byte) (string, error) {
	sum := sha256.Sum256(evidence)
	return d.save("evidence", fmt.Sprintf("fork-%s-%x.json", key, sum[:6]), evidence)
}

func (d stateDir) save(folder, name string, content []byte) (string, error) {
	path := filepath.Join(string(d), folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, atomic.WriteFile(path, bytes.NewReader(content))
}
