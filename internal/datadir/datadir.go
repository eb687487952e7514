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

	"github.com/gofrs/flock"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/keys"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/sqlite"
	"github.com/seedlog/seedlog/internal/verify"
)

// The files of a data folder.
const (
	PolicyFile       = "policy"
	LogKeyFile       = "log.key"
	RegistrarKeyFile = "registrar.key" // may be moved to a safer place
	registrarPubFile = "registrar.vkey"
	MarkFile         = "high-water"
	DatabaseFile     = "log.db"
	lockFile         = "lock"
)

// ErrInUse says that another process has the folder open.
var ErrInUse = errors.New("another logd is using this data folder")

// Options says where a log is kept.
type Options struct {
	Dir          string
	Database     string // a postgres:// URL; by default the log is in the folder's DatabaseFile
	Key          string // a reference for keys.Load; by default the folder's LogKeyFile
	RegistrarKey string // likewise; by default its RegistrarKeyFile
}

// Path returns the path of one of the folder's files.
func (o Options) Path(file string) string { return filepath.Join(o.Dir, file) }

func (o Options) logKey() string { return cmp.Or(o.Key, o.Path(LogKeyFile)) }

func (o Options) registrarKey() string { return cmp.Or(o.RegistrarKey, o.Path(RegistrarKeyFile)) }

// Policy reads the folder's trust policy. Its first log is the folder's own.
func (o Options) Policy() (policy *verify.Policy, text []byte, err error) {
	text, err = os.ReadFile(o.Path(PolicyFile))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil, fmt.Errorf("%s holds no log: check --data, or create one with logd serve", o.Dir)
	} else if err != nil {
		return nil, nil, err
	}
	if policy, err = verify.ParsePolicy(text); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", o.Path(PolicyFile), err)
	}
	return policy, text, nil
}

// Folder is an open data folder, which this process alone holds.
type Folder struct {
	Options
	Policy     *verify.Policy
	PolicyText []byte
	Config     log.Config // ready for log.Open
	Created    bool       // by this call

	closers []func() error
}

// Open opens a folder that holds a log.
func Open(ctx context.Context, options Options) (*Folder, error) {
	if _, _, err := options.Policy(); err != nil {
		return nil, err
	}
	return open(ctx, options, nil)
}

// OpenOrCreate opens a folder, and on a first run creates the log with that name.
func OpenOrCreate(ctx context.Context, options Options, name Name) (*Folder, error) {
	if err := os.MkdirAll(options.Dir, 0o755); err != nil { // others may read the policy
		return nil, err
	}
	return open(ctx, options, &name)
}

func open(ctx context.Context, options Options, name *Name) (_ *Folder, err error) {
	f := &Folder{Options: options}
	defer func() {
		if err != nil {
			f.Close()
		}
	}()
	lock := flock.New(f.Path(lockFile))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%s: %w: stop it first, or choose another --data", f.Dir, ErrInUse)
	}
	f.closers = append(f.closers, lock.Close)

	// The policy is written last, so a first run that was cut short starts again. The mark tells
	// that from a log which has lost its policy.
	f.Created = !exists(f.Path(PolicyFile)) && !exists(f.Path(MarkFile))
	if !f.Created && !exists(f.Path(DatabaseFile)) {
		return nil, f.errNoDatabase()
	}
	store, err := sqlite.Open(ctx, f.Path(DatabaseFile))
	if err != nil {
		return nil, err
	}
	f.Config.Store, f.closers = store, append(f.closers, store.Close)
	head, err := store.Head(ctx)
	switch {
	case errors.Is(err, log.ErrNoLog) && f.Created:
		err = f.create(ctx, *name)
	case errors.Is(err, log.ErrNoLog):
		err = f.errNoDatabase()
	case err == nil:
		err = f.loadKeys(ctx, head)
	}
	if err != nil {
		return nil, err
	}
	if name != nil {
		if err := f.updatePolicy(*name); err != nil {
			return nil, err
		}
	}
	if f.Policy, f.PolicyText, err = f.Options.Policy(); err != nil {
		return nil, err
	}
	if f.Policy.Logs[0].Key != f.Config.Key {
		return nil, fmt.Errorf("the first log in %s is not this one, whose key is %s", f.Path(PolicyFile), f.Config.Key)
	}
	mark, err := log.OpenMark(f.Path(MarkFile))
	if err != nil {
		return nil, err
	}
	f.Config.Mark, f.closers = mark, append(f.closers, mark.Close)
	return f, nil
}

func (f *Folder) errNoDatabase() error {
	return fmt.Errorf("the log's database is missing or empty, and starting again from nothing would fork the log\n"+
		"put %s back, or run logd restore; for a new log, choose another --data", f.Path(DatabaseFile))
}

func (f *Folder) loadKeys(ctx context.Context, head log.Head) error {
	stored, err := api.ParseKey(head.Key)
	if err != nil {
		return &log.DamageError{What: "the log's key in it cannot be read"}
	}
	signer, err := keys.Load(ctx, f.logKey(), stored.Name)
	if err != nil {
		return err
	}
	f.Config.Key, f.Config.Signer = signer.Key, signer
	text, err := os.ReadFile(f.Path(registrarPubFile))
	if errors.Is(err, os.ErrNotExist) {
		return nil // only an empty log needs it, and that then takes no first entry
	} else if err != nil {
		return err
	}
	return f.Config.Registrar.UnmarshalText([]byte(strings.TrimSpace(string(text))))
}

// Close releases the folder.
func (f *Folder) Close() (err error) {
	for ; len(f.closers) > 0; f.closers = f.closers[:len(f.closers)-1] {
		err = errors.Join(err, f.closers[len(f.closers)-1]())
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, os.ErrNotExist)
}
