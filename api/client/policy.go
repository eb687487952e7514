package client

import (
	"bytes"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Policy says which logs and witnesses are trusted. ParsePolicy makes one. Its fields describe it,
// and changing them changes no trust.
type Policy struct {
	Logs      []TrustedLog
	Witnesses []Witness

	policy *trust.Policy
}

// TrustedLog is a log that a Policy lists.
type TrustedLog struct {
	Key api.Key // its name is the log's origin
	URL string  // may be empty
}

// Witness is a witness that a Policy lists.
type Witness struct {
	Name string // within the policy
	VKey string
	URL  string // may be empty
}

// ParsePolicy reads a C2SP tlog-policy file.
func ParsePolicy(text []byte) (*Policy, error) {
	policy, err := trust.ParsePolicy(text)
	if err != nil {
		return nil, err
	}
	return policyOf(policy), nil
}

func policyOf(policy *trust.Policy) *Policy {
	public := &Policy{policy: policy}
	for _, log := range policy.Logs {
		public.Logs = append(public.Logs, TrustedLog{Key: log.Key, URL: log.URL})
	}
	for _, witness := range policy.Witnesses {
		public.Witnesses = append(public.Witnesses, Witness{Name: witness.Name, VKey: witness.VKey, URL: witness.URL})
	}
	return public
}

// NeedsWitnesses reports whether a checkpoint counts only once witnesses have cosigned it.
func (p *Policy) NeedsWitnesses() bool { return p.policy != nil && p.policy.NeedsWitnesses() }

// Checkpoint is a state of the log, with its signatures verified.
type Checkpoint struct {
	Origin       string        `json:"origin"`
	Size         uint64        `json:"size"` // in entries
	Root         api.Hash      `json:"root"`
	Cosignatures []Cosignature `json:"cosignatures,omitempty"` // from witnesses of the policy
	Raw          []byte        `json:"-"`                      // the signed note
}

// Cosignature says that a witness saw a Checkpoint, and when.
type Cosignature struct {
	Witness string    `json:"witness"` // its name in the policy
	Time    time.Time `json:"time"`
}

func checkpointOf(checkpoint trust.Checkpoint) Checkpoint {
	public := Checkpoint{Origin: checkpoint.Origin, Size: checkpoint.Size, Root: checkpoint.Root, Raw: bytes.Clone(checkpoint.Raw)}
	for _, cosignature := range checkpoint.Cosignatures {
		public.Cosignatures = append(public.Cosignatures, Cosignature{Witness: cosignature.Witness, Time: cosignature.Time})
	}
	return public
}
