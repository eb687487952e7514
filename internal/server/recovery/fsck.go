package recovery

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/seedlog/seedlog/internal/ledger/archive"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// maxProblems is how many problems a report lists. It counts the rest.
const maxProblems = 100

// The commands that mend a problem.
const (
	ByReindex = "logd reindex"
	ByRestore = "logd restore"
)

// Problem is one piece of damage.
type Problem struct {
	What   string  `json:"what"`
	Entry  *uint64 `json:"entry,omitempty"`
	Remedy string  `json:"remedy"`
}

// Report is the outcome of Fsck.
type Report struct {
	Summary
	Role     string    `json:"role,omitempty"`
	Problems []Problem `json:"problems"`
	Count    int       `json:"problem_count"`
	Remedy   string    `json:"remedy,omitempty"`  // for all of them
	Partial  bool      `json:"partial,omitempty"` // see log.ErrPartlyChecked
}

func (r *Report) add(problem Problem) {
	r.Count++
	if r.Count <= maxProblems {
		r.Problems = append(r.Problems, problem)
	}
	if r.Remedy != ByRestore {
		r.Remedy = problem.Remedy
	}
}

// note adds an error that shows damage to the report, and returns any other.
func (r *Report) note(err error) error {
	_, isBehind := errors.AsType[*log.BehindError](err)
	if damage, ok := errors.AsType[*log.DamageError](err); ok {
		r.add(Problem{damage.What, damage.Entry, ByRestore})
	} else if isBehind {
		r.add(Problem{What: err.Error(), Remedy: ByRestore})
	} else {
		return err
	}
	return nil
}

// Fsck checks all that a database holds against the log's signed checkpoint, that against the
// high-water mark, and the files of the folder's indexes. It needs no private key, and the log may be
// running. An error means that the check could not be finished.
func Fsck(ctx context.Context, job Job) (*Report, error) {
	report := &Report{Problems: []Problem{}}
	s, err := job.openWith(ctx, job.Folder.OpenToCheck)
	if err != nil {
		return report, report.note(err)
	}
	defer s.store.Close()
	err = s.store.Check(ctx)
	report.Partial = errors.Is(err, log.ErrPartlyChecked)
	if err := report.note(err); err != nil && !report.Partial {
		return nil, err
	}
	head, checkpoint, err := s.head(ctx)
	if err := report.note(err); err != nil || checkpoint.Raw == nil {
		return report, err
	}
	report.Summary, report.Role = summarise(checkpoint, head.Status), head.Role.String()
	if err := s.notBehind(checkpoint.Size); err != nil {
		_ = report.note(err) // and go on, to tell whether the stale copy is sound
		s.known = nil
	}
	entries, err := s.newWalk(ctx, readStore(s.store))
	if err != nil {
		return nil, err
	}
	defer entries.Close()
	c := checker{walk: entries, report: report}
	if err := c.run(ctx, checkpoint); err != nil {
		return report, err
	}
	report.Frozen = report.Frozen || entries.IsFrozen()
	if report.Count == 0 { // their roots come from the tiles
		if err := c.eachEarly(ctx, s.store, s.store, 0, func([]log.Early) error { return nil }, report.note); err != nil {
			return report, err
		}
	}
	return report, checkIndexes(ctx, job.Folder, report)
}

func checkIndexes(ctx context.Context, folder datadir.Options, report *Report) error {
	for _, index := range folder.Indexes() {
		damaged, err := archive.Check(ctx, folder.Path(index))
		if err != nil {
			return fmt.Errorf("checking the index: %w", err)
		}
		for _, file := range damaged {
			report.add(Problem{What: "the file " + filepath.Join(index, file) + " is not as it was written", Remedy: ByReindex})
		}
	}
	return nil
}

type checker struct {
	*walk
	report *Report
	// differing are the leaves at which entries and tiles disagree. The root tells which are right.
	differing []uint64
}

func (c *checker) run(ctx context.Context, checkpoint trust.Checkpoint) error {
	var derived Report
	err := c.to(ctx, checkpoint, func(round log.Round) error { return c.compare(ctx, round.Derived, &derived) })
	switch {
	case errors.Is(err, errWrongRoot) && c.differing != nil:
		for _, index := range c.differing {
			c.report.add(Problem{fmt.Sprintf("entry %d is not the one that its tile records", index), &index, ByRestore})
		}
		return c.report.note(err)
	case errors.Is(err, errWrongRoot):
		return c.report.note(err)
	case isDamage(err): // the ledger cannot go past a bad entry, but the hashes of the rest can be checked
		_ = c.report.note(err)
		return c.scan(ctx, c.read, c.Tree().Size()+1, checkpoint.Size, func(first uint64, entries []log.Entry) error {
			for i, entry := range entries {
				if !entry.Intact() {
					_ = c.report.note(log.AlteredEntry(first + uint64(i)))
				}
			}
			return nil
		})
	}
	for _, problem := range derived.Problems {
		c.report.add(problem)
	}
	c.report.Count += derived.Count - len(derived.Problems)
	return c.report.note(err)
}

// compare holds stored tiles against those that the entries have made.
func (c *checker) compare(ctx context.Context, want log.Derived, report *Report) error {
	mismatch := func(format string, args ...any) {
		report.add(Problem{What: fmt.Sprintf(format, args...) + " is missing, or does not match the entries", Remedy: ByReindex})
	}
	for _, tile := range want.Tiles {
		stored, err := c.store.Tile(ctx, tile.Level, tile.Index)
		if err != nil && !isDamage(err) {
			return err
		}
		if bytes.Equal(stored, tile.Hashes) {
			continue
		}
		mismatch("tile %d of level %d", tile.Index, tile.Level)
		for i := 0; tile.Level == 0 && len(stored) == len(tile.Hashes) && i < len(stored); i += sha256.Size {
			if !bytes.Equal(stored[i:i+sha256.Size], tile.Hashes[i:i+sha256.Size]) && len(c.differing) < maxProblems {
				c.differing = append(c.differing, tile.Index*tiles.Width+uint64(i/sha256.Size))
			}
		}
	}
	return nil
}
