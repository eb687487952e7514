// Package player is the folder where logcli keeps a user's trust policy, secret, pins and the last
// checkpoint seen. Only its owner can read it.
package player

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/files"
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

// Policy returns the trust policy.
func (d Dir) Policy() (*trust.Policy, error) {
	text, err := d.read("policy")
	if err != nil {
		return nil, err
	}
	if text == nil {
		return nil, errors.New("you trust no log yet\nget its policy file from a source that you trust, then run: logcli trust FILE")
	}
	policy, err := trust.ParsePolicy(text)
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
	return previous, d.write(text, "policy")
}

// Secret returns the player's secret, or nil if there is none.
func (d Dir) Secret() (*verify.Secret, error) {
	text, err := d.read("secret")
	if err != nil || text == nil {
		return nil, err
	}
	secret, err := verify.ParseSecret(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.Path("secret"), err)
	}
	return secret, nil
}

// OfferSecret saves a secret unless there is one, and returns the one that is there afterwards.
// A secret is never replaced, not even by two programs at once: the player's tags hang on it.
func (d Dir) OfferSecret(offered *verify.Secret) (*verify.Secret, error) {
	if secret, err := d.Secret(); secret != nil || err != nil {
		return secret, err
	}
	err := files.Create(d.Path("secret"), []byte(offered.Export()+"\n"), files.Private)
	if err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	return d.Secret()
}

const pinFormat = "seedlog-pin/v1"

type pinFile struct {
	Format string `json:"format"`
	verify.Pin
}

// Pin returns the pin for a hash, or nil.
func (d Dir) Pin(hash api.Hash) (*verify.Pin, error) {
	name := hash.String() + ".json"
	text, err := d.read("pins", name)
	if err != nil || text == nil {
		return nil, err
	}
	var file pinFile
	if err := json.Unmarshal(text, &file); err != nil || file.Format != pinFormat || file.Receipt == nil {
		return nil, fmt.Errorf("%s is damaged, or from a later version: upgrade, or move it away", d.Path("pins", name))
	}
	return &file.Pin, nil
}

// Pinned lists the hashes that have a pin.
func (d Dir) Pinned() (hashes []api.Hash, err error) {
	files, err := os.ReadDir(d.Path("pins"))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		if hash, err := api.ParseHash(strings.TrimSuffix(file.Name(), ".json")); err == nil {
			hashes = append(hashes, hash)
		}
	}
	return hashes, err
}

// SavePin keeps a pin, and its receipt as a file that logcli check reads, whose path it returns.
// An earlier pin of the same seed stays, as it proves more.
func (d Dir) SavePin(pin *verify.Pin) (receiptPath string, err error) {
	receipt := []string{"receipts", pin.Hash.String() + ".tlog-proof"}
	if old, err := d.Pin(pin.Hash); err != nil {
		return "", err
	} else if old != nil && old.Operator == pin.Operator && bytes.Equal(old.Receipt.Entry, pin.Receipt.Entry) {
		pin = old
	}
	text, err := json.MarshalIndent(pinFile{pinFormat, *pin}, "", "  ")
	if err != nil {
		return "", err
	}
	return d.Path(receipt...), errors.Join(d.write(pin.Receipt.Marshal(), receipt...), d.write(append(text, '\n'), "pins", pin.Hash.String()+".json"))
}

// Complete adds the player's secret and pin to a claim, where there are any.
func (d Dir) Complete(claim *verify.Claim) (err error) {
	if claim.Secret, err = d.Secret(); err != nil {
		return err
	}
	claim.Pin, err = d.Pin(claim.Hash)
	return err
}
