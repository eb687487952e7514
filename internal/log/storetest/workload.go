//go:build unix

package storetest

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/platform/keys"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

// Origin is the name of every test log.
const Origin = "log.example"

// Submit sends a note to a log.
type Submit func(ctx context.Context, note []byte) (*api.Submitted, error)

// Workload is an operator who rotates seeds, and keeps every receipt for Audit.
type Workload struct {
	Key api.Key // the log's

	operator *keys.Signer
	rules    api.Hash

	mu       sync.Mutex
	receipts []*api.Receipt
	notes    map[string]bool // that were sent, whatever came of it
}

// NewWorkload admits an operator to the new log in a folder, in two entries.
func NewWorkload(t testing.TB, folder datadir.Options, submit Submit) *Workload {
	t.Helper()
	policy, _, err := folder.Policy()
	Must(t, err)
	registrar, err := keys.Load(t.Context(), folder.Path(datadir.RegistrarKeyFile), api.Registrar)
	Must(t, err)
	path := filepath.Join(t.TempDir(), "key")
	_, err = keys.Generate(path, "casino.example", false)
	Must(t, err)
	rules, _ := derive.Builtin("stake")
	w := &Workload{Key: policy.Logs[0].Key, rules: rules.ID(), notes: map[string]bool{}}
	w.operator, err = keys.Load(t.Context(), path, "casino.example")
	Must(t, err)
	Must(t, w.Send(t.Context(), submit, w.sign(registrar, api.Admit(registrar.Key), api.Admit(w.operator.Key))))
	Must(t, w.Send(t.Context(), submit, w.sign(w.operator, api.Rules(rules.Document()))))
	return w
}

func (w *Workload) sign(signer *keys.Signer, statements ...api.Statement) []byte {
	note, err := api.Sign(signer, w.Key.Name, statements...)
	if err != nil {
		panic(err) // the statements are the workload's own
	}
	return note
}

// Channel returns a function that makes the next rotation of a new channel. Each is valid only once
// the one before is logged, so a lost entry shows as a refusal.
func (w *Workload) Channel() (next func() []byte) {
	tag := rand.Text()
	var seeds []string
	hash := func(seq int) api.Hash { return sha256.Sum256([]byte(seeds[seq])) }
	return func() []byte {
		seq, secret := len(seeds), sha256.Sum256([]byte(rand.Text()))
		seeds = append(seeds, hex.EncodeToString(secret[:]))
		var statements []api.Statement
		if seq >= 2 {
			statements = append(statements, api.Reveal(hash(seq-2), seeds[seq-2], 10))
		}
		if seq >= 1 {
			statements = append(statements, api.Start(hash(seq-1), 0, tag, "lucky"))
		}
		commit := api.Commit(hash(seq), api.Channel(w.operator.Name(), tag), uint64(seq), w.rules, time.Time{})
		return w.sign(w.operator, append(statements, commit)...)
	}
}

// FullBatch returns a note with as many commits as one can hold, on a new channel.
func (w *Workload) FullBatch() []byte {
	channel := api.Channel(w.operator.Name(), rand.Text())
	statements := make([]api.Statement, api.MaxStatements)
	for seq := range statements {
		statements[seq] = api.Commit(sha256.Sum256([]byte(rand.Text())), channel, uint64(seq), w.rules, time.Time{})
	}
	return w.sign(w.operator, statements...)
}

// Send submits a note once, and keeps its receipts.
func (w *Workload) Send(ctx context.Context, submit Submit, note []byte) error {
	answer, err := submit(ctx, note)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notes[string(note)] = true
	if err == nil {
		w.receipts = append(w.receipts, answer.Receipts...)
	}
	return err
}

// Deliver sends a note until it has a receipt, or is refused for good, or the context ends.
func (w *Workload) Deliver(ctx context.Context, submit Submit, note []byte) error {
	for {
		err := w.Send(ctx, submit, note)
		if refusal, ok := errors.AsType[*api.Error](err); err == nil || ok && !refusal.Temporary() {
			return err
		}
		if ctx.Err() != nil {
			return fmt.Errorf("%w, after: %w", ctx.Err(), err)
		}
		time.Sleep(2 * time.Millisecond)
	}
}

// Add logs that many entries, over several channels at once.
func (w *Workload) Add(t testing.TB, submit Submit, entries int) {
	t.Helper()
	const channels = 16
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var senders errgroup.Group
	for channel := range channels {
		next := w.Channel()
		senders.Go(func() (err error) {
			for i := channel; i < entries && err == nil; i += channels {
				err = w.Deliver(ctx, submit, next())
			}
			return err
		})
	}
	Must(t, senders.Wait())
}

// ReceiptsFrom returns the receipts that the workload has been given for entries from that index on.
func (w *Workload) ReceiptsFrom(index uint64) []*api.Receipt {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(w.receipts), func(receipt *api.Receipt) bool { return receipt.Index < index })
}

// Lose forgets the receipts for entries from that index on, which a rollback has taken. It returns how many.
func (w *Workload) Lose(index uint64) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	before := len(w.receipts)
	w.receipts = slices.DeleteFunc(w.receipts, func(receipt *api.Receipt) bool { return receipt.Index >= index })
	return before - len(w.receipts)
}

// HandOver writes the receipts for entries from that index on into a new folder, as an operator would.
func (w *Workload) HandOver(t testing.TB, index uint64) (dir string) {
	t.Helper()
	dir = t.TempDir()
	Must(t, os.Mkdir(filepath.Join(dir, "agent"), 0o700))
	Must(t, os.WriteFile(filepath.Join(dir, "README"), []byte("no receipt"), 0o600))
	for _, receipt := range w.ReceiptsFrom(index) {
		Must(t, os.WriteFile(filepath.Join(dir, "agent", fmt.Sprint(receipt.Index, ".tlog-proof")), receipt.Marshal(), 0o600))
	}
	return dir
}

// Receipts returns how many receipts the workload has been given.
func (w *Workload) Receipts() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.receipts)
}
