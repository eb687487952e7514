package verify

import (
	"maps"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Pin is a player's own note that they saw a seed logged, and not yet revealed.
type Pin struct {
	Operator string       `json:"operator"`
	Hash     api.Hash     `json:"hash"`
	SavedAt  time.Time    `json:"saved_at"`
	Receipt  *api.Receipt `json:"receipt"`
	Added    []api.Hash   `json:"added,omitempty"` // the ids of the rules that the seed had gained by then
	// OwnTime is what the player's clock showed, where SavedAt is the log's later time.
	OwnTime time.Time `json:"own_time,omitzero"`
}

// Pins is where a player's pins are kept.
type Pins interface {
	// Pin returns nil if the hash has none.
	Pin(hash api.Hash) (*Pin, error)
	Pins() ([]*Pin, error)
}

// PinMap is Pins in memory.
type PinMap map[api.Hash]*Pin

// NewPinMap keeps the pins by their hashes. It passes over nil.
func NewPinMap(pins ...*Pin) PinMap {
	byHash := make(PinMap, len(pins))
	for _, pin := range pins {
		if pin != nil {
			byHash[pin.Hash] = pin
		}
	}
	return byHash
}

// Pin implements Pins.
func (m PinMap) Pin(hash api.Hash) (*Pin, error) { return m[hash], nil }

// Pins implements Pins.
func (m PinMap) Pins() ([]*Pin, error) { return slices.Collect(maps.Values(m)), nil }

// byOwnClock returns when the player saved the pin. SavedAt may be the log's later time, so it serves only where later is stricter.
func (p *Pin) byOwnClock() time.Time {
	if p.OwnTime.IsZero() {
		return p.SavedAt
	}
	return p.OwnTime
}

// sizeIn returns how many entries a log had when the pin was made, or 0 for a pin from another log.
func (p *Pin) sizeIn(origin string) uint64 {
	if p == nil || p.Receipt == nil {
		return 0
	}
	saved, err := trust.ParseCheckpoint(p.Receipt.Checkpoint)
	if err != nil || saved.Origin != origin {
		return 0
	}
	return saved.Size
}

// isOf reports whether the pin holds the receipt of this very commitment, from any of its logs.
func (p *Pin) isOf(seed *trust.Seed) bool {
	return slices.ContainsFunc(seed.Parts(), func(part *trust.Seed) bool {
		return p.sizeIn(part.Checkpoint.Origin) > 0 && p.Hash == part.Hash && p.Operator == part.Operator && p.Receipt.Index == part.Commit.Entry
	})
}

// holds reports whether the pin's checkpoint covers one of its seed's statements.
func (p *Pin) holds(seed *trust.Seed, l *ledger.Logged) bool {
	part, index := seed.Locate(l)
	return index < p.sizeIn(part.Checkpoint.Origin)
}

// precedes reports whether the pin's own log took one of its seed's statements after the pin.
func (p *Pin) precedes(seed *trust.Seed, l *ledger.Logged) bool {
	part, index := seed.Locate(l)
	size := p.sizeIn(part.Checkpoint.Origin)
	return size > 0 && size <= index
}

// mayPrecede also takes a statement in another log, which could backdate it, unless witnesses had seen it before the pin.
func (p *Pin) mayPrecede(seed *trust.Seed, l *ledger.Logged) bool {
	seen := seed.SeenBy(l)
	return p.precedes(seed, l) || (!p.holds(seed, l) && (seen.IsZero() || !seen.Before(p.byOwnClock())))
}

// ClientSeed returns the client seed that the pin gives, or "" if its receipt does not show the rules.
func (p *Pin) ClientSeed(secret *Secret) string {
	commit := p.commit()
	if commit == nil {
		return ""
	}
	return secret.ClientSeed(p.Operator, p.Hash, commit.Rules, p.Added...)
}

// commit returns the pinned statement, or nil if the receipt does not show it.
func (p *Pin) commit() *api.Statement {
	if p.Receipt == nil {
		return nil
	}
	entry, err := api.ParseEntry(p.Receipt.Entry)
	if err != nil {
		return nil
	}
	for _, statement := range entry.Statements {
		if statement.Kind == api.KindCommit && statement.Hash == p.Hash {
			return &statement
		}
	}
	return nil
}
