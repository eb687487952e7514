package api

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
