package player

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify"
)

// replaceSecret saves a secret in place of the one that is there, damaged or not, and returns the
// path at which that is kept.
func (d Dir) replaceSecret(secret *verify.Secret) (kept string, err error) {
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

// ImportSecret makes a secret the player's. Another that is there gives way only with replace, and
// is then kept at the path returned.
func (d Dir) ImportSecret(secret *verify.Secret, replace bool) (kept string, err error) {
	switch present, err := d.OfferSecret(secret); {
	case err == nil && *present == *secret:
		return "", nil
	case replace:
		return d.replaceSecret(secret)
	case err != nil:
		return "", fmt.Errorf("%w\nput the new one in its place with --replace", err)
	}
	return "", errors.New("another secret is here, and your tags may hang on it, so nothing was changed\nadd --replace to switch, which keeps a copy of the old one")
}
