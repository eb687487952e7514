package monitor

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"slices"

	"github.com/seedlog/seedlog/internal/ledger"
)

// The docket is the table of all suspects but unrevealed seeds. Their seeds may be closed, and a
// careless operator gives one for each, so they wait on disk.

// docketPage is how many suspects of one queue are read at a time.
const docketPage = 256

// standing is what has come of a suspect. The values are stored.
type standing uint8

const (
	waiting           standing = iota
	waitingAsDisputed          // for a place among the disputed findings
	onShelf                    // for news, as its claim is unfounded so far
	dismissed                  // it has become a finding, or never will
)

// docketed is a row of the docket.
type docketed struct {
	suspect
	serial   int64 // 0 until it is stored
	standing standing
}

// queue is the rows that wait for the same places.
type queue struct {
	standing standing
	operator operatorID
	kind     suspicion
}

// topic is what news is about: a seed, or else an operator's keys, or else everyone's.
type topic struct {
	operator operatorID
	seed     ledger.SeedID
}

// writeDocket lets what there is news on wait again, and then stores the changed rows.
func (m *Monitor) writeDocket(exec func(query string, args ...any)) {
	const recall = "UPDATE docket SET standing = 0 WHERE standing IN (1, 2)"
	for _, about := range m.pending.recalled {
		switch {
		case about.seed != 0:
			exec("UPDATE docket SET standing = 0 WHERE seed = ?", about.seed)
		case about.operator != 0:
			exec(recall+" AND operator = ?", about.operator)
		default:
			exec(recall)
		}
		m.queues = nil
	}
	for _, d := range m.pending.docket {
		if d.standing == dismissed {
			exec("DELETE FROM docket WHERE serial = ?", d.serial)
			continue
		}
		var graceFrom int64
		if d.Kind.hasGrace() {
			graceFrom = d.Detail
		}
		stored, _ := binary.Append(nil, binary.LittleEndian, d.suspect) // values of a fixed size cannot fail
		exec("INSERT OR REPLACE INTO docket VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?)",
			d.serial, d.standing, d.Operator, d.Kind, graceFrom, d.Seed, stored)
		if m.queues != nil && d.standing != onShelf {
			m.queues[queue{d.standing, d.Operator, d.Kind}] = true
		}
	}
}

func (m *Monitor) loadQueues(ctx context.Context) error {
	queues := map[queue]bool{}
	err := m.Store.each(ctx, func(rows *sql.Rows) error {
		var q queue
		err := rows.Scan(&q.standing, &q.operator, &q.kind)
		queues[q] = true
		return err
	}, "SELECT DISTINCT standing, operator, kind FROM docket WHERE standing < ?", onShelf)
	if err == nil {
		m.queues = queues
	}
	return err
}

// readDocket returns the front of each queue that has a free place, the oldest row first.
func (m *Monitor) readDocket(ctx context.Context) (front []docketed, _ error) {
	if m.queues == nil {
		if err := m.loadQueues(ctx); err != nil {
			return nil, err
		}
	}
	graceFrom := max(m.cursor.AsOf.Add(-m.config.Grace).UnixMilli(), 0)
	for q := range m.queues {
		like := suspect{Kind: q.kind, Operator: q.operator}
		if m.isFull(like, false) || (q.standing == waitingAsDisputed && m.isFull(like, true)) {
			continue
		}
		before := len(front)
		err := m.Store.each(ctx, func(rows *sql.Rows) error {
			d := docketed{standing: q.standing}
			var stored sql.RawBytes
			if err := rows.Scan(&d.serial, &stored); err != nil {
				return err
			}
			_, err := binary.Decode(stored, binary.LittleEndian, &d.suspect)
			front = append(front, d)
			return err
		}, `SELECT serial, suspect FROM docket WHERE standing = ? AND operator = ? AND kind = ? AND grace_from <= ?
			ORDER BY grace_from, serial LIMIT ?`, q.standing, q.operator, q.kind, graceFrom, docketPage)
		if err != nil {
			return nil, err
		}
		if len(front) == before && !q.kind.hasGrace() {
			delete(m.queues, q)
		}
	}
	slices.SortFunc(front, func(a, b docketed) int { return cmp.Compare(a.serial, b.serial) })
	return front, nil
}
