package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"

	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/sqlitedb"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
)

// The peer for look-ups is the server and client of Go's checksum database. Its records are a log's
// entries, and each statement about a seed is a module, named after its kind and its seed's hash.
const moduleVersion = "v1.0.0"

func moduleOf(kind api.Kind, hash string) string { return string(kind) + ".example/" + hash }

var sumdbFormat = sqlitedb.Format{Name: "checksum database", ID: 1, Pragmas: []string{"page_size(16384)"}, Migrations: []string{`
	CREATE TABLE head (signed BLOB NOT NULL);
	CREATE TABLE records (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
	CREATE TABLE modules (path TEXT PRIMARY KEY, id INTEGER NOT NULL) WITHOUT ROWID;
	CREATE TABLE tiles (path TEXT PRIMARY KEY, hashes BLOB NOT NULL)`}}

type checksumDatabase struct {
	*process
	vkey string
}

// startSumdb serves a copy of the log's entries.
func (b *bench) startSumdb(s *seedlog) *checksumDatabase {
	file := filepath.Join(b.scratch, "sumdb.db")
	db := must(sqlitedb.Open(context.Background(), file, sumdbFormat))
	tx := must(db.Begin())
	must(tx.Exec("PRAGMA cache_size = -1000000")) // for the copying alone
	private, vkey, err := note.GenerateKey(rand.Reader, origin)
	check(err)
	tree := copyEntries(tx, s)
	must(tx.Exec("INSERT INTO head VALUES (?)", must(note.Sign(&note.Note{Text: string(tlog.FormatTree(tree))}, must(note.NewSigner(private))))))
	check(errors.Join(tx.Commit(), db.Close()))
	address := freeAddress()
	return &checksumDatabase{b.start(address, "/latest", must(os.Executable()), "peer", "sumdb", address, file), vkey}
}

func copyEntries(tx *sql.Tx, s *seedlog) (tree tlog.Tree) {
	addRecord, addModule := must(tx.Prepare("INSERT INTO records VALUES (?, ?)")), must(tx.Prepare("INSERT INTO modules VALUES (?, ?)"))
	defer addRecord.Close()
	defer addModule.Close()
	var hashes storedHashes
	for size := sizeOf(s.bundle("/v1/head")); uint64(tree.N) < size; {
		id := tiles.At(0, uint64(tree.N)/tiles.Width, size)
		id.Level = tiles.EntriesLevel
		var answer bytes.Buffer
		check(exchange(http.DefaultTransport, s.url+"/"+id.Path(), nil, &answer))
		for _, leaf := range must(tiles.ParseEntries(answer.Bytes(), id.Width)) {
			record := bytes.Replace(leaf, []byte("\n\n"), []byte("\n"), 1) // a record cannot hold an empty line
			entry := must(api.ParseEntry(leaf))
			for i, statement := range entry.Statements {
				if statement.IsAboutSeed() {
					path, line := moduleOf(statement.Kind, statement.Hash.String()), entry.Lines[i]
					record = bytes.Replace(record, []byte(line), []byte(path+" "+moduleVersion+" "+line), 1)
					must(addModule.Exec(path, tree.N))
				}
			}
			must(addRecord.Exec(tree.N, record))
			hashes = append(hashes, must(tlog.StoredHashes(tree.N, record, hashes))...)
			tree.N++
		}
	}
	for _, tile := range tlog.NewTiles(tiles.Height, 0, tree.N) {
		must(tx.Exec("INSERT INTO tiles VALUES (?, ?)", tile.Path(), must(tlog.ReadTileData(tile, hashes))))
	}
	tree.Hash = must(tlog.TreeHash(tree.N, hashes))
	return tree
}

type storedHashes []tlog.Hash

func (h storedHashes) ReadHashes(indexes []int64) (read []tlog.Hash, _ error) {
	for _, index := range indexes {
		read = append(read, h[index])
	}
	return read, nil
}

// sumdbStore is a sumdb.ServerOps. Like logd, it keeps its signed head in memory, and has its
// statements prepared on 8 connections.
type sumdbStore struct {
	signed               []byte
	module, record, tile *sql.Stmt
}

func serveSumdb(address, file string) error {
	const connections = 8
	db := must(sqlitedb.Open(context.Background(), file, sumdbFormat))
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	store := &sumdbStore{
		module: must(db.Prepare("SELECT id FROM modules WHERE path = ?")),
		record: must(db.Prepare("SELECT record FROM records WHERE id = ?")),
		tile:   must(db.Prepare("SELECT hashes FROM tiles WHERE path = ?")),
	}
	check(db.QueryRow("SELECT signed FROM head").Scan(&store.signed))
	debug.SetGCPercent(1600) // gives its small heap the 64 MiB of headroom that logd has
	return http.ListenAndServe(address, sumdb.NewServer(store))
}

func (s *sumdbStore) Signed(context.Context) ([]byte, error) { return s.signed, nil }

func (s *sumdbStore) Lookup(_ context.Context, m module.Version) (id int64, _ error) {
	err := s.module.QueryRow(m.Path).Scan(&id)
	return id, err
}

func (s *sumdbStore) ReadRecords(_ context.Context, first, count int64) ([][]byte, error) {
	records := make([][]byte, count)
	for i := range count {
		if err := s.record.QueryRow(first + i).Scan(&records[i]); err != nil {
			return nil, err
		}
	}
	return records, nil
}

func (s *sumdbStore) ReadTileData(_ context.Context, tile tlog.Tile) (hashes []byte, _ error) {
	err := s.tile.QueryRow(tile.Path()).Scan(&hashes)
	return hashes, err
}

// newClient returns the look-up of some of a seed's statements by sumdb.Client, which keeps in memory
// every tile that it has fetched.
func (d *checksumDatabase) newClient(kinds ...api.Kind) func(hash string) error {
	client := sumdb.NewClient(sumdbReader{d, online.HTTP(nil)})
	return func(hash string) error {
		for _, kind := range kinds {
			lines, err := client.Lookup(moduleOf(kind, hash), moduleVersion)
			if err != nil {
				return err
			}
			if len(lines) != 1 {
				return fmt.Errorf("the record has %d lines for the %s of %s", len(lines), kind, hash)
			}
		}
		return nil
	}
}

// sumdbReader is a sumdb.ClientOps with the transport of seedlog's client and, like that one, no files.
type sumdbReader struct {
	*checksumDatabase
	get remote.Transport
}

func (r sumdbReader) ReadRemote(path string) ([]byte, error) {
	answer, err := r.get(context.Background(), r.url+path, nil)
	if err == nil && answer.Status != http.StatusOK {
		return nil, fmt.Errorf("%s: status %d: %.500s", path, answer.Status, answer.Body)
	}
	return answer.Body, err
}

func (r sumdbReader) ReadConfig(file string) ([]byte, error) {
	if file == "key" {
		return []byte(r.vkey), nil
	}
	return nil, nil // it has seen no tree yet
}

func (sumdbReader) WriteConfig(string, []byte, []byte) error { return nil }
func (sumdbReader) ReadCache(string) ([]byte, error)         { return nil, os.ErrNotExist }
func (sumdbReader) WriteCache(string, []byte)                {}
func (sumdbReader) Log(string)                               {}
func (sumdbReader) SecurityError(message string)             { check(errors.New(message)) }
