package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/ledger/archive"
)

// indexFolder holds the ledger's archive. If it is lost, the entries make it again.
func (s *Store) indexFolder() string { return strings.TrimSuffix(s.path, ".db") + "-index" }

// openArchive needs the cursor and the tree.
func (m *Monitor) openArchive(ctx context.Context) (err error) {
	holds := func(size uint64, root api.Hash) (bool, error) {
		if size > m.cursor.Taken {
			return false, nil
		}
		had, err := m.tree.RootAt(size, m.Store.fullTiles(ctx))
		return had == root, err
	}
	m.archive, err = archive.Open(ctx, archive.Config{Folder: m.Store.indexFolder(), Origin: m.log.Origin(), Holds: holds})
	if err != nil {
		return err
	}
	m.savedSize, m.savedAt = m.archive.Size(), m.config.Now()
	m.ledger = m.archive.Ledger.View(ledger.Everything)
	return nil
}

// renewLedger lets questions see the entries that have been settled since. A view that has failed
// stays, so that ledgerError reports it.
func (m *Monitor) renewLedger() {
	if m.ledger.Err() == nil {
		m.ledger = m.archive.Ledger.View(ledger.Everything)
	}
}

// ledgerError must be nil before anything is stored, as a failed read finds nothing.
func (m *Monitor) ledgerError(err error) error {
	err = cmp.Or(err, m.ledger.Err())
	if archive.IsDamage(err) {
		return fmt.Errorf("%w: check the disk under %s", err, m.Store.indexFolder())
	}
	return err
}

// dropArchive goes back to the last commit without the archive, which the next replay makes again.
func (m *Monitor) dropArchive(ctx context.Context, damage error) error {
	m.warn(fmt.Errorf("%w, so the monitor makes it again from the log", m.ledgerError(damage)))
	ctx = context.WithoutCancel(ctx)
	err := m.archive.Close()
	m.archive, m.patrol = nil, patrol{}
	if err := errors.Join(err, os.RemoveAll(m.Store.indexFolder())); err != nil {
		return err
	}
	if err := m.load(ctx); err != nil {
		return err
	}
	return m.openArchive(ctx)
}

// operatorID is a name's place among those that the ledger has admitted, from 1. The log has 0.
type operatorID uint32

func (m *Monitor) idOf(name string) operatorID {
	if name != "" && m.ids[name] == 0 {
		m.readNames()
	}
	return m.ids[name]
}

func (m *Monitor) nameOf(id operatorID) string {
	if int(id) > len(m.names) {
		m.readNames()
	}
	if id == 0 || int(id) > len(m.names) {
		return ""
	}
	return m.names[id-1]
}

func (m *Monitor) readNames() {
	known := len(m.names)
	m.names = m.ledger.Names()
	for place := known; place < len(m.names); place++ {
		m.ids[m.names[place]] = operatorID(place + 1)
	}
}

// saveArchive is for when all that the archive has is committed.
func (m *Monitor) saveArchive(ctx context.Context) error {
	size := m.archive.Size()
	if size == m.savedSize {
		return nil
	}
	root, err := m.tree.RootAt(size, m.Store.fullTiles(ctx))
	if err != nil {
		return err
	}
	m.savedSize, m.savedAt = size, m.config.Now()
	return m.archive.Save(root)
}

func (m *Monitor) isSaveDue() bool {
	return archive.IsSaveDue(m.archive.Size()-m.savedSize, m.since(m.savedAt))
}

// second returns the Unix time of a replayed entry, or that of the monitor's clock then if it was earlier.
func (m *Monitor) second(entry uint64) int64 { return m.ledger.TimeOf(entry).Unix() }
