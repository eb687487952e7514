// Package datadir is a log's data folder: its keys, trust policy, high-water mark and database.
package datadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/postgres"
	"github.com/seedlog/seedlog/internal/log/sqlite"
	"github.com/seedlog/seedlog/internal/platform/files"
	"github.com/seedlog/seedlog/internal/platform/keys"
)

// The files of a data folder.
const (
	PolicyFile       = "policy"
	LogKeyFile       = "log.key"
	RegistrarKeyFile = "registrar.key" // may be moved to a safer place
	RegistrarPubFile = "registrar.vkey"
	MarkFile         = "high-water"    // further replicas in the folder add .2, .3 and so on
	ReceiptsMarkFile = MarkFile + ".0" // the largest tree that receipts have shown to a restore
	ClockFile        = "clock"
	IndexFolder      = "index" // each replica has its own, as it has a mark
	DatabaseFile     = "log.db"
	lockFile         = "lock"    // likewise
	newLogFile       = "new-log" // says that the key has not signed yet; removed once there is a log
	startLockFile    = "start-lock"
	postgresFile     = "uses-postgresql" // keeps an old DatabaseFile from being served by mistake
)

// Options says where a log is kept.
type Options struct {
	Dir          string
	Database     string // a postgres:// URL; by default the log is in the folder's DatabaseFile
	Key          string // a reference for keys.Load; by default the folder's LogKeyFile
	RegistrarKey string // likewise; by default its RegistrarKeyFile
}

// Path returns the path of one of the folder's files.
func (o Options) Path(file string) string { return filepath.Join(o.Dir, file) }

// Has reports whether the folder has a file.
func (o Options) Has(file string) bool { return exists(o.Path(file)) }

// Shared reports whether the log is in PostgreSQL, where it may have replicas.
func (o Options) Shared() bool { return o.Database != "" }

func (o Options) logKey() string { return cmp.Or(o.Key, o.Path(LogKeyFile)) }

func (o Options) registrarKey() string { return cmp.Or(o.RegistrarKey, o.Path(RegistrarKeyFile)) }

// Signer loads the folder's key, which must be that of the log.
func (o Options) Signer(ctx context.Context, key api.Key) (*keys.Signer, error) {
	const hint = "a replica needs the log's own key: use or copy the data folder of the first logd, or give --log-key"
	if o.Key == "" && !o.Has(LogKeyFile) {
		return nil, fmt.Errorf("the database holds the log %s, and its key is not at %s\nput it there; %s", key.Name, o.logKey(), hint)
	}
	signer, err := keys.Load(ctx, o.logKey(), key.Name)
	if err != nil {
		return nil, err
	}
	signer = signer.Among(key) // a key service may have rotated it
	if signer.Key != key {
		return nil, fmt.Errorf("the key %s is not that of the log in the database, %s\n%s", o.logKey(), key, hint)
	}
	return signer, nil
}

// Registrar loads the key that admits operators.
func (o Options) Registrar(ctx context.Context) (*keys.Signer, error) {
	return keys.Load(ctx, o.registrarKey(), api.Registrar)
}

// AsCreated returns the version of the registrar's key with which the log was created, as far as the folder tells.
func (o Options) AsCreated(registrar *keys.Signer) *keys.Signer {
	text, _ := os.ReadFile(o.Path(RegistrarPubFile))
	first, _ := api.ParseKey(strings.TrimSpace(string(text))) // if there is none, no version matches
	return registrar.Among(first)
}

// ErrNoDatabase says that a folder's log is not where the options have it.
var ErrNoDatabase = errors.New("the log's database is missing or empty, and starting again from nothing would fork the log")

func (o Options) errNoDatabase() error {
	switch {
	case !o.Shared():
		return fmt.Errorf("%w\nput %s back, or run logd restore; for a new log, choose another --data", ErrNoDatabase, o.Path(DatabaseFile))
	case o.Has(postgresFile):
		return fmt.Errorf("%w\ncheck --database, or run logd restore; for a new log, choose another --data", ErrNoDatabase)
	}
	return fmt.Errorf("%w\nthis log has been in SQLite so far: move it with logd migrate, or leave out --database", ErrNoDatabase)
}

// CheckKind refuses to look for a log in SQLite when it is known to be in PostgreSQL.
func (o Options) CheckKind() error {
	if !o.Shared() && o.Has(postgresFile) {
		return fmt.Errorf("the log of %s is kept in PostgreSQL: give its URL with --database", o.Dir)
	}
	return nil
}

// RecordKind makes the folder remember whether its log is in PostgreSQL.
func (o Options) RecordKind() (err error) {
	switch recorded := o.Has(postgresFile); {
	case recorded == o.Shared():
		return nil
	case recorded:
		err = os.Remove(o.Path(postgresFile))
	default:
		err = files.Write(o.Path(postgresFile), []byte("This log is kept in PostgreSQL: run logd with --database.\n"), files.Public)
	}
	return errors.Join(err, files.SyncFolder(o.Dir))
}

// OpenStore opens the folder's database, which must hold a log. It takes no lock and needs no key,
// and it migrates nothing, as an earlier release may be serving the log.
func (o Options) OpenStore(ctx context.Context) (log.Store, error) {
	store, err := o.openStore(ctx, false, false)
	if err != nil {
		return nil, err
	}
	if _, err := store.Head(ctx); errors.Is(err, log.ErrNoLog) {
		store.Close()
		return nil, o.errNoDatabase()
	}
	return store, nil
}

// OpenToCheck is OpenStore for a reader. A folder that has never been served, such as a backup, is left
// untouched, and may be read-only.
func (o Options) OpenToCheck(ctx context.Context) (log.Store, error) {
	if o.Shared() || o.Has(lockFile) || o.Has(MarkFile) || !o.Has(DatabaseFile) {
		return o.OpenStore(ctx)
	}
	return sqlite.OpenToRead(ctx, o.Path(DatabaseFile))
}

func (o Options) openStore(ctx context.Context, mayBeNew, migrates bool) (log.Store, error) {
	if err := o.CheckKind(); err != nil {
		return nil, err
	}
	switch {
	case o.Shared() && migrates:
		return postgres.Open(ctx, o.Database)
	case o.Shared():
		return postgres.OpenAsItIs(ctx, o.Database)
	case !mayBeNew && !o.Has(DatabaseFile):
		return nil, o.errNoDatabase()
	case migrates:
		return sqlite.Open(ctx, o.Path(DatabaseFile))
	}
	return sqlite.OpenAsItIs(ctx, o.Path(DatabaseFile))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, os.ErrNotExist)
}
