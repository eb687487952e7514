package clock

import (
	"encoding/json"
	"os"
	"time"

	"github.com/seedlog/seedlog/internal/platform/files"
)

const (
	format = "seedlog-clock/v1"
	// saveInterval is how often a running log leaves a sign of life.
	saveInterval = 10 * time.Minute
)

// record is what a guard keeps across restarts.
type record struct {
	Format string        `json:"format"`
	Time   time.Time     `json:"time"` // the last that was believed
	Uptime time.Duration `json:"uptime"`
	Boot   string        `json:"boot"`

	Overruled time.Time `json:"overruled,omitzero"` // when the owner last vouched for the clock
	// The owner's word outranks each of these until it agrees with the clock again.
	DespiteWitnesses bool `json:"despite_witnesses,omitempty"`
	DespiteLastEntry bool `json:"despite_last_entry,omitempty"`
}

// read takes a file that it cannot use for an absent one, which vouches for nothing.
func read(path string) record {
	var stored record
	text, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(text, &stored) != nil || stored.Format != format {
		return record{}
	}
	return stored
}

func (r record) write(path string) error {
	r.Format = format
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return files.Write(path, append(text, '\n'), files.Public)
}

// Overrule takes the owner's word that the machine's clock is right, and returns what it reads.
// A running guard learns of it at its next Sync.
func Overrule(path string, machine Machine) (time.Time, error) {
	now := machine.Wall().UTC()
	vouched := record{
		Time: now, Uptime: machine.Uptime(), Boot: machine.Boot,
		Overruled: now, DespiteWitnesses: true, DespiteLastEntry: true,
	}
	return now, vouched.write(path)
}

// Sync takes up the owner's word from the file, or else saves the anchor if that is due. One
// goroutine calls it, every second or so.
func (g *Guard) Sync() error {
	state, due := g.reconcile(read(g.path))
	if !due {
		return nil
	}
	if err := state.write(g.path); err != nil {
		return err
	}
	g.saved = state
	return nil
}

// reconcile resumes from the stored record if that has a new word of the owner's. Otherwise it returns
// the state, and whether that should be saved.
func (g *Guard) reconcile(stored record) (state record, due bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !stored.Overruled.IsZero() && !stored.Overruled.Equal(g.state.Overruled) {
		g.resume(stored)
		return record{}, false
	}
	elapsed := g.state.Uptime - g.saved.Uptime
	moved := g.state.Time.Sub(g.saved.Time.Add(elapsed)).Abs() > Tolerance/4
	wordLapsed := g.state.DespiteWitnesses != g.saved.DespiteWitnesses || g.state.DespiteLastEntry != g.saved.DespiteLastEntry
	return g.state, g.anchored && !g.doubting && (elapsed >= saveInterval || moved || wordLapsed)
}
