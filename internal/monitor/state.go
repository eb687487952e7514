package monitor

import (
	"context"
	"database/sql"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

// suspectsRowSize is the size below which a commit adds to the last row of suspects and starts no
// new one, so that following a slow log for years leaves few rows to load.
const suspectsRowSize = 32 << 10

// cursor is how far the monitor has come. It is stored as JSON.
type cursor struct {
	Checkpoint []byte   // the largest that was seen and checked against its tiles; the replay may be behind it
	Size       uint64   // how many entries are replayed
	Root       api.Hash // of the replayed entries
	// Taken is how many entries the suspects and the tallies are of. It is below Size only after an upgrade.
	Taken     uint64
	LastDated uint64 // the index of the last such entry that has a time
	LastTime  int64  // that time, in Unix milliseconds
	Cosigned  []byte // the largest checkpoint that was seen with a quorum
	// Weighed is how many entries the open findings have been held against. A state of version 1.0 has
	// none, so its findings are weighed anew.
	Weighed uint64
	Swept   uint64 // the seeds that the disputes in this many entries touch are among the suspects
	// AsOf is a time at which the log held no entry beyond those replayed.
	AsOf time.Time
	// LastLook is the last time that the log was seen, for judging the dates of the entries that follow.
	LastLook sighting
	Uptime   uptime
	// Began is when this state took its first checkpoint. One of version 1 does not say.
	Began time.Time `json:",omitzero"`

	Manifest  uint64  // the entry of the last one that is true
	Lapses    []lapse `json:",omitempty"` // that last, or have yet to be heard
	HasPassed bool    `json:",omitempty"` // over an entry that the ledger could not take

	BrokenFreeze uint64 `json:",omitempty"` // the entry of the last freeze that the log has not kept

	IsUpgrading bool `json:",omitempty"` // its findings are from a state of version 1
}

// changes is what the next commit writes, besides the cursor.
type changes struct {
	tallies    map[string]*tally
	suspects   []suspect
	docket     []docketed
	recalled   []topic // on the docket
	tiles      []tiles.Full
	findings   []*Finding
	events     []Event
	signatures []unchecked // the commit checks them first
	cursor     bool        // it has news that cannot wait for other changes
}

func (c *changes) isEmpty() bool {
	return len(c.suspects)+len(c.docket)+len(c.recalled)+len(c.findings)+len(c.events) == 0 && !c.cursor
}

// suspectsRow is the last stored row of suspects, which may still grow.
type suspectsRow struct {
	serial uint64
	list   []byte
}

// load restores the monitor from its store.
func (m *Monitor) load(ctx context.Context) error {
	m.memory = newMemory()
	var stored []byte
	switch err := m.Store.db.QueryRowContext(ctx, "SELECT json FROM cursor").Scan(&stored); {
	case errors.Is(err, sql.ErrNoRows):
		m.cursor.Root = m.tree.Root()
	case err != nil:
		return err
	default:
		if err := json.Unmarshal(stored, &m.cursor); err != nil {
			return err
		}
	}
	m.storedSize = m.cursor.Taken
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
	err := m.eachSuspects(ctx, func(serial uint64, suspects []suspect) {
		for _, s := range suspects {
			m.track(s)
		}
		m.sweep()
		m.row.serial, m.storedSuspects = serial+1, m.storedSuspects+len(suspects)
	})
	if err != nil {
		return err
	}
	if err := m.Store.each(ctx, m.loadTally, "SELECT operator, json FROM tallies"); err != nil {
		return err
	}

	m.tree, err = tiles.NewTree(m.cursor.Size, func(id tiles.ID) ([]byte, error) { return m.Store.tile(ctx, id) })
	if err != nil {
		return err
	}
	if m.tree.Root() != m.cursor.Root {
		return errors.New("its tiles do not match its cursor")
	}
	m.readSerial, err = m.Store.lastSerial(ctx)
	if err != nil {
		return err
	}
	open, err := m.Store.Findings(ctx, nil, false)
	if err != nil {
		return err
	}
	for i := range open {
		m.remember(&open[i])
	}
	return m.loadLocker()
}

func (m *Monitor) loadTally(rows *sql.Rows) error {
	var operator string
	var stored sql.RawBytes
	if err := rows.Scan(&operator, &stored); err != nil {
		return err
	}
	m.tallies[operator] = newTally()
	return json.Unmarshal(stored, m.tallies[operator])
}

func (m *Monitor) eachSuspects(ctx context.Context, visit func(serial uint64, suspects []suspect)) error {
	return m.Store.each(ctx, func(rows *sql.Rows) error {
		var serial uint64
		var stored sql.RawBytes
		if err := rows.Scan(&serial, &stored); err != nil {
			return err
		}
		suspects := make([]suspect, len(stored)/binary.Size(suspect{}))
		_, err := binary.Decode(stored, binary.LittleEndian, suspects)
		visit(serial, suspects)
		return err
	}, "SELECT serial, list FROM suspects ORDER BY serial")
}

// commit stores the cursor with all that has changed, in one transaction. It is not cut short by
// the context's end: memory is already ahead of the file. After an error the monitor is of no use.
func (m *Monitor) commit(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	m.checkSignatures()
	err := m.ledgerError(nil)
	if err == nil {
		err = m.write(ctx)
	}
	if err == nil {
		err = m.releaseClosed()
	}
	if err == nil && m.isSaveDue() {
		err = m.saveArchive(ctx)
	}
	if err != nil {
		return fmt.Errorf("saving the monitor's state in %s: %w", m.Store.path, err)
	}
	if len(m.pending.events) > 0 && m.config.OnEvents != nil {
		m.config.OnEvents()
	}
	m.pending = changes{tallies: map[string]*tally{}, suspects: m.pending.suspects[:0]}
	m.committedAt, m.storedSize = m.config.Now(), m.cursor.Taken
	m.publish()
	return nil
}

func (m *Monitor) write(ctx context.Context) error {
	isCompacted := m.growSuspects()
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
	if isCompacted {
		exec("DELETE FROM suspects")
	}
	if isCompacted || len(m.pending.suspects) > 0 {
		exec("INSERT OR REPLACE INTO suspects VALUES (?, coalesce(?, x''))", m.row.serial, m.row.list)
	}
	if len(m.row.list) >= suspectsRowSize {
		m.row = suspectsRow{serial: m.row.serial + 1}
	}
	if m.cursor.Taken > m.storedSize {
		for _, tile := range slices.Concat(m.pending.tiles, edgeOf(m.tree)) {
			exec("INSERT OR REPLACE INTO tiles VALUES (?, ?, ?)", tile.Level, tile.Index, tile.Marshal(tile.Width))
		}
	}
	m.writeDocket(exec)
	for operator, counted := range m.pending.tallies {
		counted.compact(min(m.cursor.LastTime/1000, m.now().Unix()))
		exec("INSERT OR REPLACE INTO tallies VALUES (?, ?)", operator, asJSON(counted))
		if err == nil {
			err = counted.writeDays(ctx, tx, operator)
		}
	}
	for _, f := range m.pending.findings {
		// One that opens again is no longer acknowledged.
		exec(`INSERT INTO findings VALUES (?1, ?2, ?3, ?4, NULL)
			ON CONFLICT DO UPDATE SET open = ?2, json = ?3, cause = ?4, ack = iif(?2 AND NOT open, NULL, ack)`,
			f.ID, f.Closed.IsZero(), asJSON(f), asJSON(f.cause))
	}
	for _, event := range m.pending.events {
		exec("INSERT OR IGNORE INTO events (once, json) VALUES (nullif(?, ''), ?)", event.once, asJSON(event))
		if event.Type == Changed {
			exec("UPDATE findings SET ack = NULL WHERE id = ?", event.ID)
		}
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}

// growSuspects adds the pending suspects to the last row. Whenever the rows have doubled, it puts
// all that still matter in one, and reports that the others must go.
func (m *Monitor) growSuspects() (isCompacted bool) {
	m.pending.suspects = slices.DeleteFunc(m.pending.suspects, m.isMoot)
	added := m.pending.suspects
	isCompacted = m.storedSuspects > 2*m.keptSuspects+suspectsRowSize
	if isCompacted {
		added = m.tracked()
		m.row, m.storedSuspects, m.keptSuspects = suspectsRow{}, 0, len(added)
	}
	m.row.list, _ = binary.Append(m.row.list, binary.LittleEndian, added) // values of a fixed size cannot fail
	m.storedSuspects += len(added)
	return isCompacted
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
