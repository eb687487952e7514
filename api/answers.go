package api

import "encoding/json"

// Limits on look-ups.
const (
	MaxLookupHashes = 512  // in one batch
	MaxEarlyEntries = 2048 // in one look-up of early checkpoints
	MaxPageSize     = 256  // seeds of a channel in one page
)

// Submitted is the answer to a submission.
type Submitted struct {
	// Receipts holds one receipt, unless a retry brought together statements of several entries.
	// They all have the same checkpoint.
	Receipts []*Receipt `json:"receipts"`
	// ReceiptOf gives for each statement the place in Receipts of the entry that first logged it.
	ReceiptOf []int `json:"receipt_of"`
	// Logged counts the statements that were new.
	Logged int `json:"logged"`
	// Disputed lists the statements, counted from 1, whose receipts prove nothing until they are affirmed.
	Disputed    []int        `json:"disputed,omitempty"`
	Consistency *Consistency `json:"consistency,omitempty"`
}

// Marshal returns the line that a json.Encoder would write. That scans and copies each receipt's base64
// several times, which takes a tenth of a busy log's time.
func (s *Submitted) Marshal() []byte {
	rest, _ := json.Marshal(struct { // numbers and bytes cannot fail
		*Submitted
		Hidden *bool `json:"receipts,omitempty"`
	}{Submitted: s})
	size := len(rest)
	for _, receipt := range s.Receipts {
		size += receipt.usualSize()
	}
	text := append(make([]byte, 0, size), `{"receipts":[`...)
	for i, receipt := range s.Receipts {
		if i > 0 {
			text = append(text, ',')
		}
		checkpoint, _ := json.Marshal(string(receipt.Checkpoint)) // nor can a string
		text = append(receipt.appendProof(append(text, '"'), `\n`), checkpoint[len(`"`):]...)
	}
	text = append(append(text, "],"...), rest[len("{"):]...)
	return append(text, '\n')
}

// EarlyBundles is the answer to a look-up of early checkpoints.
type EarlyBundles struct {
	// Bundles are the texts of bundles. Each entry is in one, under the earliest kept checkpoint that covers it.
	Bundles []string `json:"bundles"`
	// More, unless it is 0, says that the entries from this index on are left for another request.
	More uint64 `json:"more,omitempty"`
	// Pending says that some entries are left out because no quorum has cosigned them yet.
	Pending bool `json:"pending,omitempty"`
}

// Consistency proves that a tree extends the smaller tree of size From.
type Consistency struct {
	From uint64 `json:"from"`
	Path Path   `json:"path"`
}

// LeafProof proves the place of a leaf hash in a tree.
type LeafProof struct {
	Leaf []byte `json:"leaf"`
	Path Path   `json:"path"`
}
