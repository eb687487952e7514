package monitor

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

// journalRowSize is the size below which a commit adds to the last journal and starts no new one,
// so that following a slow log for years leaves few rows to load.
const journalRowSize = 32 << 10

// cursor is how far the monitor has come. It is stored as JSON.
type cursor struct {
	Salt       ledger.Salt
	Checkpoint []byte   // the largest that was seen and checked against its tiles; the replay may be behind it
	Size       uint64   // how many entries are replayed
	Root       api.Hash // of the replayed entries
	LastDated  uint64   // the index of the last replayed entry that has a time
	LastTime   int64    // that time, in Unix milliseconds
	Cosigned   []byte   // the largest checkpoint that was seen with a quorum
	// Weighed is how many entries the open findings have been held against. A state of version 1.0 has
	// none, so its findings are weighed anew.
	Weighed uint64
	Swept   uint64 // the seeds that the disputes in this many entries touch are among the suspects
	// AsOf is a time at which the log held no entry beyond those replayed.
	AsOf time.Time
	// LastLook is the last time that the log was seen, for judging the dates of the entries that follow.
	LastLook sighting
}

// changes is what the next commit writes, besides the cursor.
type changes struct {
	journal  []byte
	suspects []suspect
	tiles    []tiles.Full
	findings []*Finding
	events   []Event
	cursor   bool // it has news that cannot wait for other changes
}

// journalRow is the last stored journal, which may still grow.
type journalRow struct {
	serial                  uint64
	ledger, suspects, ticks []byte
}

// load restores the monitor from its store.
func (m *Monitor) load(ctx context.Context) error {
	var stored []byte
	switch err := m.Store.db.QueryRowContext(ctx, "SELECT json FROM cursor").Scan(&stored); {
	case errors.Is(err, sql.ErrNoRows):
		rand.Read(m.cursor.Salt[:])
		m.cursor.Root = m.tree.Root()
	case err != nil:
		return err
	default:
		if err := json.Unmarshal(stored, &m.cursor); err != nil {
			return err
		}
	}
	m.ledger = ledger.New(m.log.Origin(), m.cursor.Salt)
	if m.cursor.Checkpoint != nil {
		var err error
		m.latest, err = m.openCheckpoint(m.cursor.Checkpoint)
		if err != nil {
			return errors.New("it was made for another log, or under a key that the policy no longer lists")
		}
	}
	if cosigned, err := m.config.Policy.OpenCheckpoint(m.cursor.Cosigned); err == nil { // the policy may have changed
		m.cosigned = cosigned.Size
	}
	if err := m.Store.each(ctx, m.loadJournal, "SELECT ledger, suspects, ticks FROM journals ORDER BY serial"); err != nil {
		return err
	}
	m.storedTicks = len(m.times)

	var err error
	m.tree, err = tiles.NewTree(m.cursor.Size, func(id tiles.ID) ([]byte, error) { return m.Store.tile(ctx, id) })
	if err != nil {
		return err
	}
	if m.tree.Root() != m.cursor.Root {
		return errors.New("its tiles do not match its cursor")
	}
	open, err := m.Store.Findings(ctx, nil, false)
	for i := range open {
		m.remember(&open[i])
	}
	return err
}

func (m *Monitor) loadJournal(rows *sql.Rows) error {
	var sealed, storedSuspects, storedTicks sql.RawBytes
	if err := rows.Scan(&sealed, &storedSuspects, &storedTicks); err != nil {
		return err
	}
	if err := m.ledger.Restore(sealed, m.row.serial); err != nil {
		return fmt.Errorf("journal %d: %w", m.row.serial, err)
	}
	m.row.serial++
	suspects, suspectsErr := decodeAll[suspect](storedSuspects)
	ticks, ticksErr := decodeAll[tick](storedTicks)
	if err := errors.Join(suspectsErr, ticksErr); err != nil {
		return err
	}
	m.watch(suspects)
	m.times = append(m.times, ticks...)
	return nil
}

func decodeAll[T any](stored []byte) ([]T, error) {
	values := make([]T, len(stored)/binary.Size(*new(T)))
	_, err := binary.Decode(stored, binary.LittleEndian, values)
	return values, err
}

// commit stores the cursor with all that has changed, in one transaction. It is not cut short by
// the context's end: memory is already ahead of the file. After an error the monitor is of no use.
func (m *Monitor) commit(ctx context.Context) error {
	if err := m.write(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("saving the monitor's state in %s: %w", m.Store.path, err)
	}
	m.watch(m.pending.suspects)
	if len(m.pending.events) > 0 && m.config.OnEvents != nil {
		m.config.OnEvents()
	}
	m.pending = changes{journal: m.pending.journal[:0], suspects: m.pending.suspects[:0]}
	m.committedAt, m.storedSize = time.Now(), m.tree.Size()
	m.publish()
	return nil
}

func (m *Monitor) write(ctx context.Context) error {
	tx, err := m.Store.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after Commit
	exec := func(query string, args ...any) {
		if err == nil {
			_, err = tx.ExecContext(ctx, query, args...)
		}
	}
	asJSON := func(value any) string {
		text, failure := json.Marshal(value)
		err = errors.Join(err, failure)
		return string(text)
	}

	m.cursor.Size, m.cursor.Root, m.cursor.Checkpoint = m.tree.Size(), m.tree.Root(), m.latest.Raw
	exec("INSERT OR REPLACE INTO cursor VALUES (1, ?)", asJSON(m.cursor))
	if m.tree.Size() > m.storedSize || len(m.pending.suspects) > 0 {
		row := m.growJournal()
		exec("INSERT OR REPLACE INTO journals VALUES (?, ?, ?, ?)",
			row.serial, m.ledger.SealJournal(row.ledger, row.serial), row.suspects, row.ticks)
		for _, tile := range slices.Concat(m.pending.tiles, edgeOf(m.tree)) {
			exec("INSERT OR REPLACE INTO tiles VALUES (?, ?, ?)", tile.Level, tile.Index, tile.Marshal(tile.Width))
		}
	}
	for _, f := range m.pending.findings {
		exec(`INSERT INTO findings VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET open = ?2, json = ?3, cause = ?4`,
			f.ID, f.Closed.IsZero(), asJSON(f), asJSON(f.cause))
	}
	for _, event := range m.pending.events {
		exec("INSERT OR IGNORE INTO events (once, json) VALUES (nullif(?, ''), ?)", event.once, asJSON(event))
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}

// growJournal adds the pending changes to the last journal, and returns it. Seeds that were
// revealed since the last commit leave no suspect behind.
func (m *Monitor) growJournal() journalRow {
	row := m.row
	row.ledger = append(row.ledger, m.pending.journal...)
	m.pending.suspects = slices.DeleteFunc(m.pending.suspects, m.isMoot)
	// Values of a fixed size cannot fail.
	row.suspects, _ = binary.Append(row.suspects, binary.LittleEndian, m.pending.suspects)
	row.ticks, _ = binary.Append(row.ticks, binary.LittleEndian, []tick(m.times[m.storedTicks:]))
	m.row, m.storedTicks = row, len(m.times)
	if len(row.ledger)+len(row.suspects) >= journalRowSize {
		m.row = journalRow{serial: row.serial + 1}
	}
	return row
}

// edgeOf returns the partial tiles of a tree.
func edgeOf(tree tiles.Tree) (edge []tiles.Full) {
	for level := range tiles.Levels(tree.Size()) {
		if id := tiles.At(level, tree.Size()>>(tiles.Height*(level+1)), tree.Size()); id.Width > 0 {
			tile, _ := tree.Tile(level, id.Index, nil) // a partial tile is in memory
			edge = append(edge, tiles.Full{ID: id, Tile: tile})
		}
	}
	return edge
}
