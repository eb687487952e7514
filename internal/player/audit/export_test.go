package audit

import (
	"encoding/json"
	"testing"
)

// WithChecksum mends an evidence file's checksum, as a forger would.
func WithChecksum(t *testing.T, file []byte) []byte {
	var ev evidence
	err := json.Unmarshal(file, &ev)
	if err != nil {
		return file
	}
	if ev.Checksum, err = ev.checksum(); err == nil {
		file, err = json.Marshal(ev)
	}
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// SetReach bounds the walk from a hash that leads nowhere, which by default takes seconds.
func (a *Audit) SetReach(links uint64) { a.judge.MaxLinks = links }
