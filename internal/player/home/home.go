// Package home is the folder where logcli keeps a user's trust policy, secret, pins and the last
// checkpoint seen. Only its owner can read it.
package home

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/seedlog/seedlog/internal/platform/files"
	"github.com/seedlog/seedlog/internal/player"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Variable names the environment variable that moves the folder.
const Variable = "SEEDLOG_HOME"

// Dir is the folder's path.
type Dir string

// Default returns the folder that Variable names, or else seedlog in the user's configuration folder.
func Default() (Dir, error) {
	if dir := os.Getenv(Variable); dir != "" {
		return Dir(dir), nil
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("%w: set %s", err, Variable)
	}
	return Dir(filepath.Join(config, "seedlog")), nil
}

// Path returns a path within the folder.
func (d Dir) Path(names ...string) string {
	return filepath.Join(append([]string{string(d)}, names...)...)
}

// read returns nil for a file that does not exist.
func (d Dir) read(names ...string) ([]byte, error) {
	content, err := os.ReadFile(d.Path(names...))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

func (d Dir) write(content []byte, names ...string) error {
	return files.Write(d.Path(names...), content, files.Private)
}

// ErrNoPolicy means that no policy has been saved.
var ErrNoPolicy = errors.New("you trust no log yet")

// Policy returns the trust policy.
func (d Dir) Policy() (*trust.Policy, error) {
	return ReadPolicy(d, trust.ParsePolicy)
}

// ReadPolicy is Policy for a caller with a parser of its own.
func ReadPolicy[Policy any](d Dir, parse func([]byte) (*Policy, error)) (*Policy, error) {
	text, err := d.read("policy")
	if err != nil {
		return nil, err
	}
	if text == nil {
		return nil, ErrNoPolicy
	}
	policy, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.Path("policy"), err)
	}
	return policy, nil
}

// SavePolicy replaces the trust policy. If another was there, it is kept at the path returned.
func (d Dir) SavePolicy(text []byte) (previous string, err error) {
	old, err := d.read("policy")
	if err == nil && old != nil && !bytes.Equal(old, text) {
		previous, err = d.Path("policy.previous"), d.write(old, "policy.previous")
	}
	if err != nil {
		return "", err
	}
	if err := os.RemoveAll(d.Path(offeredFile)); err != nil { // it may be older than this policy
		return "", err
	}
	return previous, d.write(text, "policy")
}

// SaveReceipt keeps a pin's receipt as a file of its own, to be shown to others, and returns its path.
func (d Dir) SaveReceipt(pin *verify.Pin) (file string, err error) {
	names := []string{"receipts", pin.Hash.String() + ".tlog-proof"}
	return d.Path(names...), d.write(pin.Receipt.Marshal(), names...)
}

// Keeper returns the secret and pins in the folder.
func (d Dir) Keeper() player.Keeper { return player.Keeper{Storage: storage{d}} }

// storage is the folder as a player.Storage.
type storage struct{ dir Dir }

func fileOf(kind player.Kind, name string) string {
	switch kind {
	case player.FormerSecret:
		return "secret.replaced-" + name
	case player.Pin:
		return "pins/" + name + ".json"
	case player.OfflinePin:
		return "offline-pins/" + name + ".json"
	}
	return "secret"
}

func (s storage) Where(kind player.Kind, name string) string {
	return s.dir.Path(fileOf(kind, name))
}

func (s storage) Get(kind player.Kind, name string) ([]byte, error) {
	return s.dir.read(fileOf(kind, name))
}

func (s storage) Put(kind player.Kind, name string, value []byte) error {
	return s.dir.write(value, fileOf(kind, name))
}

func (s storage) Add(kind player.Kind, name string, value []byte) error {
	if err := files.Create(s.Where(kind, name), value, files.Private); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (s storage) All(kind player.Kind) (items []player.Item, err error) {
	const anyName = "[0-9a-f]*"
	folder, pattern := path.Split(fileOf(kind, anyName))
	entries, err := os.ReadDir(s.dir.Path(folder)) // a glob would take a folder that cannot be read for an empty one
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	prefix, suffix, _ := strings.Cut(pattern, anyName)
	for _, entry := range entries {
		if isKept, _ := path.Match(pattern, entry.Name()); !isKept {
			continue
		}
		value, err := s.dir.read(folder, entry.Name())
		if err != nil {
			return nil, err
		}
		items = append(items, player.Item{Name: strings.TrimSuffix(strings.TrimPrefix(entry.Name(), prefix), suffix), Value: value})
	}
	return items, nil
}
