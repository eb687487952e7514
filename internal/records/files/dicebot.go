//go:build !js

package files

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"

	"github.com/seedlog/seedlog/internal/platform/sqlitedb"
	"github.com/seedlog/seedlog/internal/records"
)

// diceBotBets leaves out the uid, which is the player's account. The date is the player's local time:
// without the cast, the driver would parse it and call it UTC. SQLite reads "site" as that
// word where an early version has no such column, and NULLIF makes it nothing.
const diceBotBets = `SELECT rowid, 'dice' AS game, NULLIF("site", 'site') AS site, betid, hash, client, nonce, lucky, stake, profit, chance, high,
	CAST(date AS TEXT) AS date FROM bet ORDER BY rowid`

// readDiceBot gives each bet its row number in place of a line.
func readDiceBot(ctx context.Context, path string, options records.Options, sink records.Sink) error {
	db, err := sqlitedb.Connect(path, url.Values{"mode": {"ro"}, "_pragma": {"busy_timeout(5000)"}})
	if err != nil {
		return err
	}
	defer db.Close()
	var table *records.Table
	err = eachRow(ctx, db, diceBotBets, func(header []string) (err error) {
		table, err = records.NewTable(header, options, sink)
		return err
	}, func(row int, cells []string) { table.Row(row, cells) })
	if err != nil {
		return err
	}
	table.Close()
	anyHeader := func([]string) error { return nil }
	return eachRow(ctx, db, `SELECT rowid, server FROM seed`, anyHeader, func(_ int, cells []string) { sink.Seed(cells[0]) })
}

// eachRow runs a query whose first column is the row number, and gives the others as text.
func eachRow(ctx context.Context, db *sql.DB, query string, begin func(header []string) error, visit func(row int, cells []string)) error {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return fmt.Errorf("it is a database, but not one of DiceBot's that can be read: %w", err)
	}
	defer rows.Close()
	header, err := rows.Columns()
	if err != nil {
		return err
	}
	if err := begin(header[1:]); err != nil {
		return err
	}
	var row int
	values, cells, targets := make([]sql.NullString, len(header)-1), make([]string, len(header)-1), []any{&row}
	for i := range values {
		targets = append(targets, &values[i])
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, value := range values {
			cells[i] = value.String
		}
		visit(row, cells)
	}
	return rows.Err()
}
