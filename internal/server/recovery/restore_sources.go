package recovery

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/postgres"
	"github.com/seedlog/seedlog/internal/log/sqlite"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// findPolicy learns which log is meant: the folder's, or else the backup's.
func (r *restore) findPolicy() (err error) {
	if r.from.Replaces != "" && !r.Folder.Shared() {
		return errors.New("--replaces needs an empty PostgreSQL database to restore into, given with --database")
	}
	if err := r.Folder.CheckKind(); err != nil {
		return err
	}
	if r.from.Backup != "" {
		backup := datadir.Options{Dir: r.from.Backup}
		if !backup.Has(datadir.PolicyFile) || !backup.Has(datadir.DatabaseFile) {
			return fmt.Errorf("%s is not a finished backup: give the folder that logd backup wrote", backup.Dir)
		}
		r.policy, _, err = backup.Policy()
		if err != nil {
			return err
		}
	}
	if r.Folder.Has(datadir.PolicyFile) {
		ofBackup := r.policy
		r.policy, _, err = r.Folder.Policy()
		if err != nil {
			return err
		}
		if ofBackup != nil && ofBackup.Logs[0].Key != r.policy.Logs[0].Key {
			return fmt.Errorf("the backup is of the log %s, and %s holds %s: choose another --data",
				ofBackup.Logs[0].Key, r.Folder.Dir, r.policy.Logs[0].Key)
		}
	}
	if r.policy == nil {
		return fmt.Errorf("%s holds no log: check --data, give --backup, or copy the log's policy file to %s",
			r.Folder.Dir, r.Folder.Path(datadir.PolicyFile))
	}
	r.key = r.policy.Logs[0].Key
	return nil
}

// openSources puts the database that is being replaced last, as it is the least trusted.
func (r *restore) openSources(ctx context.Context) (err error) {
	r.mark.source = log.MarkSource
	r.mark.size, r.mark.root, err = r.Folder.HighWater()
	if err != nil {
		return err
	}
	if r.from.Backup != "" {
		store, err := sqlite.OpenToRead(ctx, datadir.Options{Dir: r.from.Backup}.Path(datadir.DatabaseFile))
		if err != nil {
			return fmt.Errorf("the backup cannot be used: %w", err)
		}
		if _, err := r.addStore(ctx, "the backup", store); err != nil {
			return err
		}
	}
	if r.from.Mirror != "" {
		mirror, err := mirrorSource(ctx, r.from.Mirror, r.policy)
		if err != nil {
			return err
		}
		r.sources = append(r.sources, mirror)
	}
	if err := r.openReceipts(ctx); err != nil {
		return err
	}
	switch {
	case r.from.Replaces != "":
		r.store, err = postgres.OpenAsItIs(ctx, r.from.Replaces)
	case !r.Folder.Shared() && r.Folder.Has(datadir.DatabaseFile):
		r.store, err = sqlite.OpenToRead(ctx, r.Folder.Path(datadir.DatabaseFile))
	default:
		return nil
	}
	if isDamage(err) {
		return nil
	} else if err != nil {
		return err
	}
	r.replaced, err = r.addStore(ctx, "the old database", r.store)
	return err
}

// openReceipts also makes the folder remember what receipts and checkpoints prove. So if this restore
// fails, no shorter database can be served from the folder, or unfrozen there.
func (r *restore) openReceipts(ctx context.Context) (err error) {
	r.receipts, err = readReceipts(ctx, r.key, r.from.Receipts)
	if err != nil {
		return err
	}
	largest := r.receipts.largest
	if r.receipts.count > 0 {
		r.sources = append(r.sources, r.receipts.source())
	}
	for _, path := range r.from.Checkpoints {
		shown, err := checkpointSource(path, r.key)
		if err != nil {
			return err
		}
		r.sources = append(r.sources, shown)
		if shown.checkpoint.Size > largest.Size {
			largest = shown.checkpoint
		}
	}
	if largest.Size > r.mark.size {
		return r.Folder.SaveReceiptsMark(largest.Size, largest.Root)
	}
	return nil
}

func (r *restore) addStore(ctx context.Context, name string, store log.Store) (*source, error) {
	r.opened = append(r.opened, store)
	s, err := storeSource(ctx, name, store, r.key)
	r.sources = append(r.sources, s)
	return s, err
}

// survey returns the largest checkpoint that the sources have, and the largest that meets the
// witnesses' quorum. The restored log has to hold every one that it has seen.
func (r *restore) survey() (largest, cosigned trust.Checkpoint) {
	r.known = []signed{r.mark}
	for _, s := range r.sources {
		own, signedByLog := withoutCosignatures(r.key, s.cosigned)
		r.known = append(r.known, signed{s.checkpoint.Size, s.checkpoint.Root, s.name}, signed{own.Size, own.Root, s.name})
		if s.checkpoint.Raw != nil && s.checkpoint.Size >= largest.Size {
			largest = s.checkpoint
		}
		if own.Size > largest.Size {
			largest = own
		}
		checked, err := r.policy.OpenCheckpoint(s.cosigned)
		meetsQuorum := err == nil && signedByLog && checked.Cosignatures != nil
		if meetsQuorum && checked.Size >= cosigned.Size {
			cosigned = checked
		}
	}
	r.known = slices.AppendSeq(r.known, maps.Keys(r.receipts.trees))
	return largest, cosigned
}
