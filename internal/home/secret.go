package home

import (
	"errors"
	"os"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify"
)

// ReplaceSecret saves a secret in place of the one that is there, damaged or not, and returns the
// path at which that is kept.
func (d Dir) ReplaceSecret(secret *verify.Secret) (kept string, err error) {
	kept = d.Path("secret.replaced-" + time.Now().UTC().Format("20060102-150405.000000"))
	// A link fails where a copy would overwrite, and never leaves the folder without a secret.
	if err := os.Link(d.Path("secret"), kept); errors.Is(err, os.ErrNotExist) {
		kept = ""
	} else if err != nil {
		return "", err
	}
	return kept, d.write([]byte(secret.Export()+"\n"), "secret")
}

// Pins returns every pin.
func (d Dir) Pins() (map[api.Hash]*verify.Pin, error) {
	hashes, err := d.Pinned()
	pins := make(map[api.Hash]*verify.Pin, len(hashes))
	for _, hash := range hashes {
		if pin, err := d.Pin(hash); err != nil {
			return nil, err
		} else if pin != nil {
			pins[hash] = pin
		}
	}
	return pins, err
}
