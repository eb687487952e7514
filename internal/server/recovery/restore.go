package recovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/postgres"
	"github.com/seedlog/seedlog/internal/log/sqlite"
	"github.com/seedlog/seedlog/internal/platform/files"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// stagingFile is where a SQLite database is built, before it takes the place of the old one.
const stagingFile = datadir.DatabaseFile + ".new"

// Sources says what a restore may read, besides a SQLite database that it replaces. Each is optional.
type Sources struct {
	Backup      string   // a folder
	Mirror      string   // a folder or a URL
	Receipts    []string // files, and folders of them
	Checkpoints []string // files, each with a checkpoint that someone was shown
	Replaces    string   // the URL of the PostgreSQL database that the log was in
}

// Restored is the outcome of Restore.
type Restored struct {
	Summary
	Taken  map[string]uint64 `json:"taken"`            // how many entries came from each source
	Remade uint64            `json:"remade,omitempty"` // manifests that no source had
	Kept   string            `json:"kept,omitempty"`   // the folder with the database that was replaced
	Doubt  string            `json:"doubt,omitempty"`  // why the log may have been longer, and so is frozen
	// Unheard are the operators of a frozen log that have handed over no receipt. Any may hold one for a later entry.
	Unheard []string    `json:"unheard,omitempty"`
	Foreign int         `json:"foreign_receipts,omitempty"` // receipts of other logs, which were passed over
	Refusal log.Refusal `json:"refusal,omitzero"`           // that still stands
}

// ErrLost says that no source of a restore has some part of the log.
var ErrLost = errors.New("the log cannot be restored from these sources")

// restore is a Restore under way.
type restore struct {
	subject
	from Sources
	merger
	mark     signed
	receipts *receipts
	replaced *source
	entries  *walk
	opened   []log.Store
}

// Restore builds a new database from the soundest parts of its sources, up to the largest tree that
// any of them or the high-water mark knows of. If it cannot get there it replaces nothing.
func Restore(ctx context.Context, job Job, from Sources) (*Restored, error) {
	r := &restore{subject: subject{Job: job}, from: from, merger: merger{taken: map[string]uint64{}}}
	if err := r.findPolicy(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(job.Folder.Dir, 0o755); err != nil {
		return nil, err
	}
	release, err := job.Folder.LockAll(ctx)
	if err != nil {
		return nil, err
	}
	defer release() //nolint:errcheck // only locks
	if !job.Folder.Shared() {
		defer removeDatabase(job.Folder.Path(stagingFile)) //nolint:errcheck // the next run removes it too
	}
	defer r.closeAll()
	if err := r.openSources(ctx); err != nil {
		return nil, err
	}
	r.entries, err = r.newWalk(ctx, r.read)
	if err != nil {
		return nil, err
	}
	defer r.entries.Close()
	r.entries.gaps = &gaps{}
	restored, err := r.build(ctx)
	if err != nil {
		return nil, err
	}
	r.closeAll()
	if from.Backup != "" {
		lacksKey := job.Folder.Key == "" && !job.Folder.Has(datadir.LogKeyFile) // any other key is absent on purpose
		if err := copyIdentity(datadir.Options{Dir: from.Backup}, job.Folder, lacksKey); err != nil {
			return nil, err
		}
	}
	restored.Kept, err = r.putInPlace()
	if err != nil {
		return nil, err
	}
	r.entries.leaveIndex(ctx)
	return restored, nil
}

// putInPlace makes the new database the folder's, and returns where it has kept the old one.
func (r *restore) putInPlace() (kept string, err error) {
	if r.Folder.Shared() {
		return "", r.Folder.RecordKind()
	}
	kept, err = setAside(r.Folder)
	if err != nil {
		return "", err
	}
	if err := os.Rename(r.Folder.Path(stagingFile), r.Folder.Path(datadir.DatabaseFile)); err != nil {
		return "", err
	}
	return kept, files.SyncFolder(r.Folder.Dir)
}

func (r *restore) closeAll() {
	for _, store := range r.opened {
		store.Close()
	}
	r.opened = nil
}

func (r *restore) build(ctx context.Context) (*Restored, error) {
	checkpoint, cosigned := r.survey()
	// The old database may have all the entries and no checkpoint. The mark has that checkpoint's
	// text, and to sign it once more says nothing new.
	if r.mark.size > checkpoint.Size {
		checkpoint = trust.Checkpoint{Origin: r.key.Name, Size: r.mark.size, Root: r.mark.root}
	} else if checkpoint.Raw == nil {
		return nil, fmt.Errorf("%w: none has a checkpoint of it\ngive --backup or --mirror", ErrLost)
	}
	built, err := r.openTarget(ctx)
	if err != nil {
		return nil, err
	}
	if err := built.fill(ctx, r.entries, checkpoint); err != nil {
		return nil, r.explain(err, checkpoint.Size)
	}
	for _, s := range r.sources {
		if s.store == nil {
			continue
		}
		if err := built.fillEarly(ctx, r.entries, s.store, 0, passOverDamage); err != nil {
			return nil, err
		}
	}
	if checkpoint.Raw == nil {
		signer, err := r.Folder.Signer(ctx, r.key)
		if err != nil {
			return nil, err
		}
		checkpoint.Raw, err = note.Sign(&note.Note{Text: checkpoint.Text()}, signer)
		if err != nil {
			return nil, err
		}
	}
	oldCouldBeServed := r.replaced != nil && r.replaced.checkpoint.Raw != nil
	if r.from.Replaces != "" && oldCouldBeServed {
		if err := retire(ctx, r.store, built.head.Move, r.replaced.checkpoint.Raw); err != nil {
			return nil, err
		}
	}
	doubt := r.doubt()
	status := r.status(checkpoint.Size)
	status.Frozen = status.Frozen || doubt != ""
	if err := built.finish(ctx, checkpoint, cosigned.Raw, status); err != nil {
		return nil, err
	}
	if file, ok := built.store.(*sqlite.Store); ok {
		err = file.Flush(ctx)
	}
	restored := &Restored{
		Summary: summarise(checkpoint, status), Taken: r.taken, Remade: r.entries.gaps.remade, Doubt: doubt,
		Foreign: r.receipts.foreign, Refusal: status.Standing.Refusal,
	}
	if status.Frozen {
		restored.Unheard = r.receipts.unheard(r.entries.Operators())
	}
	return restored, err
}

func (r *restore) openTarget(ctx context.Context) (_ *target, err error) {
	var store log.Store
	switch {
	case r.Folder.Shared():
		store, err = postgres.Open(ctx, r.Folder.Database)
	case r.replaced != nil && r.replaced.status.Role == log.Moved:
		return nil, r.replaced.status.MustBeLive()
	default:
		if err := removeDatabase(r.Folder.Path(stagingFile)); err != nil {
			return nil, err
		}
		store, err = sqlite.Open(ctx, r.Folder.Path(stagingFile))
	}
	if err != nil {
		return nil, err
	}
	r.opened = append(r.opened, store)
	built, err := newTarget(ctx, store, r.key)
	if errors.Is(err, errOccupied) {
		err = fmt.Errorf("%w\ngive an empty database with --database, and the old one with --replaces", err)
	}
	return built, err
}

// explain rewords damage, which would send the user back to logd restore.
func (r *restore) explain(err error, size uint64) error {
	const advice = "nothing was replaced: try a later backup, another mirror or more of the operators' receipts, " +
		"or else start a successor log"
	damage, isDamage := errors.AsType[*log.DamageError](err)
	doubted := cmp.Or(r.entries.gaps.doubted, r.doubted)
	switch {
	case !isDamage:
		return err
	case doubted != nil:
		return fmt.Errorf("%w: it has signed for %d entries, and none of them has entry %d whole "+
			"(if that is a manifest, a later one is lost too)\n%s", ErrLost, size, *doubted, advice)
	}
	return fmt.Errorf("%w: %s\n%s", ErrLost, damage.What, advice)
}

// doubt says why the log may have signed for more than the restore knows of. Only a mark that was
// kept by the log's one process rules that out.
func (r *restore) doubt() string {
	switch {
	case r.mark.size == 0:
		return "the data folder has no high-water mark"
	case r.markIsOfReceipts():
		return "only receipts show how far it had grown"
	case r.Folder.Shared():
		return "other replicas may have higher marks"
	}
	for _, s := range r.sources {
		if s != r.replaced && s.checkpoint.Size > r.mark.size {
			return "the high-water mark is behind " + s.name + ", so it is a stale copy"
		}
	}
	return ""
}

func (r *restore) markIsOfReceipts() bool {
	size, _, err := log.ReadMark(r.Folder.Path(datadir.ReceiptsMarkFile))
	return err != nil || size >= r.mark.size
}

// status is what the restored database takes over from the old ones. It is frozen if the last that
// can be read was. A witness's refusal stands, unless the restore has added entries and reached the witness's size.
func (r *restore) status(size uint64) (status log.Status) {
	for _, s := range r.sources {
		if s.status == nil || s.checkpoint.Raw == nil {
			continue
		}
		status.Frozen = s.status.Frozen
		refusal := s.status.Standing.Refusal
		mended := size != s.checkpoint.Size && size >= refusal.Signed
		if s.status.Standing.Err() != nil && !mended {
			refusal.Size = size
			status.Standing.Refusal = refusal
		}
	}
	return status
}
