package home

import (
	"bytes"
	"os"
	"time"
)

// Both files hold a policy's text, and neither is trusted.
const (
	offeredFile  = "policy.offered" // what the log offered when it was last asked, which the file's time tells
	declinedFile = "policy.declined"
)

// askInterval is how often the log is asked for its policy.
const askInterval = 24 * time.Hour

// Offer returns the policy that the log last offered, unless the user has declined it, and whether it is time to ask again.
func (d Dir) Offer() (text []byte, isDue bool) {
	info, err := os.Stat(d.Path(offeredFile))
	if err != nil {
		return nil, true
	}
	text, _ = d.read(offeredFile) // an offer that cannot be read is none
	if declined, _ := d.read(declinedFile); bytes.Equal(text, declined) {
		text = nil
	}
	return text, time.Since(info.ModTime()).Abs() > askInterval
}

// SaveOffer notes that the log was asked just now, and what it offers.
func (d Dir) SaveOffer(text []byte) error { return d.write(text, offeredFile) }

// Decline notes that the user has seen a policy, and does not want it.
func (d Dir) Decline(text []byte) error { return d.write(text, declinedFile) }
