package datadir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/platform/files"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// replicaPoll is how far an idle replica's checkpoint may trail the others'.
const replicaPoll = 100 * time.Millisecond

// Folder is an open data folder.
type Folder struct {
	Options
	Policy     *trust.Policy
	PolicyText []byte
	Config     log.Config // ready for log.Open
	Created    bool       // by this call

	seat int
	closers
}

// Open opens a folder that holds a log, or gives ErrInUse if it is being served.
func Open(ctx context.Context, options Options) (*Folder, error) {
	if _, _, err := options.Policy(); err != nil {
		return nil, err
	}
	return open(ctx, options, intent{seats: 1, mayExist: true})
}

// OpenToServe opens a folder to serve it under that name. Replicas on PostgreSQL may share a folder.
//
// It creates a missing log only if the name's URL is on loopback. Under a public URL, a missing log
// is more likely a lost volume or a mistyped path than a first run.
func OpenToServe(ctx context.Context, options Options, name Name) (*Folder, error) {
	want := intent{name: &name, seats: 1, mayExist: true, mayCreate: name.isLocal()}
	if options.Shared() {
		want.seats = maxSeats
	} else if !want.mayCreate && !options.Has(PolicyFile) && !options.Has(MarkFile) && !options.Has(DatabaseFile) {
		return nil, options.errNotCreated() // before anything is written to the wrong place
	}
	return open(ctx, options, want)
}

// Create makes a new log with that name, and returns its open folder. It takes a key that exists
// already only on the caller's word that the key is unused.
func Create(ctx context.Context, options Options, name Name, keyIsUnused bool) (*Folder, error) {
	if options.Has(PolicyFile) || options.Has(MarkFile) {
		return nil, options.errCreated()
	}
	return open(ctx, options, intent{name: &name, seats: 1, mayCreate: true, keyIsUnused: keyIsUnused})
}

// intent is what the caller of open wants.
type intent struct {
	name                *Name // nil leaves the policy as it is
	seats               int
	mayExist, mayCreate bool
	keyIsUnused         bool
}

func open(ctx context.Context, options Options, want intent) (_ *Folder, err error) {
	if err := os.MkdirAll(options.Dir, 0o755); err != nil { // others may read the policy
		return nil, err
	}
	start, err := options.lockStart(ctx)
	if err != nil {
		return nil, err
	}
	defer start.Close()
	f := &Folder{Options: options}
	defer func() {
		if err != nil {
			f.Close()
		}
	}()
	f.seat, err = f.takeSeat(1, want.seats, &f.closers)
	if err != nil {
		return nil, err
	}
	sweep(f.Dir)
	if err := f.takeIndex(IndexFolder + seatSuffix(f.seat)); err != nil {
		return nil, err
	}
	if err := f.openLog(ctx, want); err != nil {
		return nil, err
	}
	if err := os.RemoveAll(f.Path(newLogFile)); err != nil {
		return nil, err
	}
	if want.name != nil {
		if err := f.updatePolicy(*want.name); err != nil {
			return nil, err
		}
	}
	f.Policy, f.PolicyText, err = f.Options.Policy()
	if err != nil {
		return nil, err
	}
	if f.Policy.Logs[0].Key != f.Config.Key {
		return nil, fmt.Errorf("the first log in %s is not this one, whose key is %s", f.Path(PolicyFile), f.Config.Key)
	}
	mark, err := log.OpenMark(f.Path(MarkFile + seatSuffix(f.seat)))
	if err != nil {
		return nil, err
	}
	f.add(mark.Close)
	f.Config.Mark, f.Config.Index = seatMark{mark, options}, f.Path(IndexFolder+seatSuffix(f.seat))
	if f.Shared() {
		f.Config.Poll = replicaPoll
	}
	return f, errors.Join(f.RecordKind(), files.SyncFolder(f.Dir))
}

// openLog opens the store and loads the keys, or on a first run makes all of them.
func (f *Folder) openLog(ctx context.Context, want intent) error {
	// The policy is written last, so a first run that was cut short starts again. The mark tells
	// that from a log which has lost its policy.
	isNew := !f.Has(PolicyFile) && !f.Has(MarkFile)
	store, err := f.openStore(ctx, isNew, true)
	if err != nil {
		return err
	}
	f.Config.Store = store
	f.add(store.Close)
	head, err := store.Head(ctx)
	if errors.Is(err, log.ErrNoLog) && isNew {
		err = f.create(ctx, want)
		f.Created = err == nil
		if !errors.Is(err, log.ErrExists) {
			return err
		}
		head, err = store.Head(ctx) // a replica with a folder of its own was quicker
	}
	switch {
	case errors.Is(err, log.ErrNoLog):
		return f.errNoDatabase()
	case err != nil:
		return err
	case !want.mayExist:
		return f.errCreated()
	case head.Cosigned != nil && !f.Has(PolicyFile):
		return fmt.Errorf("the log has witnesses, and %s, which names them, is missing: "+
			"copy it from another replica or a backup", f.Path(PolicyFile))
	}
	return f.loadKeys(ctx, head)
}

func (f *Folder) loadKeys(ctx context.Context, head log.Head) error {
	key, err := api.ParseKey(head.Key)
	if err != nil {
		return &log.DamageError{What: "the log's key in it cannot be read"}
	}
	if err := head.MustBeLive(); err != nil {
		return err
	}
	f.Config.Signer, err = f.Signer(ctx, key)
	if err != nil {
		return err
	}
	f.Config.Key = key
	// Only an empty log needs the registrar's key, and without it takes no first entry.
	switch text, err := os.ReadFile(f.Path(RegistrarPubFile)); {
	case err == nil:
		return f.Config.Registrar.UnmarshalText([]byte(strings.TrimSpace(string(text))))
	case !errors.Is(err, os.ErrNotExist):
		return err
	case exists(f.registrarKey()) || f.RegistrarKey != "":
		registrar, err := f.Registrar(ctx)
		if err != nil {
			return err
		}
		f.Config.Registrar = registrar.Key
	}
	return nil
}
