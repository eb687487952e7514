package evidence

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// The findings in this file are about what a server answered. Answers are not signed, so anyone
// could make up such a file against an honest log. It is checked as far as it goes, and stays unchecked.

// EdgePath stands for the partial tiles of a tree, which can only be checked together.
const EdgePath = "tile/"

// ReadTile reads and verifies the tile or bundle at a path, or the edge, in a checkpoint's tree.
func ReadTile(ctx context.Context, fetch tiles.Fetch, checkpoint trust.Checkpoint, path string) error {
	reader, err := tiles.NewReader(ctx, fetch, checkpoint.Size, checkpoint.Root)
	if err != nil || path == EdgePath {
		return err
	}
	id, err := tiles.ParsePath(path)
	switch {
	case err != nil:
	case id.Level == tiles.EntriesLevel:
		_, err = reader.Entries(ctx, id.Index)
	default:
		_, err = reader.Tile(ctx, id.Level, id.Index)
	}
	return err
}

// PathOf returns the path that a claim gives for a mismatch.
func PathOf(mismatch *tiles.MismatchError) string {
	if mismatch.ID == (tiles.ID{}) {
		return EdgePath
	}
	return mismatch.ID.Path()
}

func (e *examination) sendersWord(what string) {
	e.unproven("That %s rests on the sender's word, as answers are not signed. A proxy or a cache on the way may be at fault.", what)
}

func (e *examination) badTile() (string, error) {
	recorded := func(_ context.Context, path string) ([]byte, error) {
		if content, found := e.Tiles[path]; found {
			return content, nil
		}
		return nil, fs.ErrNotExist
	}
	mismatch, found := errors.AsType[*tiles.MismatchError](ReadTile(context.Background(), recorded, e.checkpoint, e.Path))
	if !found || PathOf(mismatch) != e.Path || e.Entry != 0 {
		return "", fmt.Errorf("the evidence shows nothing wrong with %.80q", e.Path)
	}
	e.checks.Provenf("differs", "The bytes in this file do not match the log's checkpoint of size %d: %v.", e.checkpoint.Size, mismatch)
	e.sendersWord("the log served these bytes")
	return fmt.Sprintf("What was served does not match the checkpoint of size %d (%v). "+
		"The log, or a proxy or copy on the way, is damaged or lying.",
		e.checkpoint.Size, mismatch), nil
}

func (e *examination) rollback() (string, error) {
	served, err := e.openCheckpoint(e.Answer)
	if err != nil {
		return "", err
	}
	if served.Size >= e.checkpoint.Size || e.Entry != e.checkpoint.Size {
		return "", errors.New("the checkpoint that was served is not the smaller one")
	}
	e.checks.Provenf("signed", "The log %s has signed checkpoints of sizes %d and %d.", e.Log, served.Size, e.checkpoint.Size)
	e.sendersWord("it served the smaller one as its newest, after the larger one,")
	return fmt.Sprintf("The log shows %d entries, and has signed for %d before. It was rolled back, or is served from a stale copy.",
		served.Size, e.checkpoint.Size), nil
}

// hiddenFromAnswer is for the files of version 1, when monitors sampled look-ups.
func (e *examination) hiddenFromAnswer() (string, error) {
	_, statement, err := e.statement()
	if err != nil {
		return "", err
	}
	answer, err := api.ParseBundle(e.Answer)
	if err != nil {
		return "", err
	}
	under, err := e.openCheckpoint(answer.Checkpoint)
	if err != nil {
		return "", err
	}
	if !statement.IsAboutSeed() || statement.Hash != e.Hash || e.Entry >= under.Size || shows(answer, under, e.Entry) {
		return "", fmt.Errorf("the answer leaves out no statement about %s in entry %d", e.Hash.Short(), e.Entry)
	}
	e.checks.Provenf(verify.CheckLogged, "Entry %d of the log %s holds a %s of %s, and the answer in this file lacks it.",
		e.Entry, e.Log, statement.Kind, e.Hash.Short())
	e.sendersWord("anyone served this answer")
	return fmt.Sprintf("The answer at this URL to a look-up of %s left out its %s in entry %d. "+
		"That is no proof against the log: answers are not signed, and a proxy on the way can drop an entry.",
		e.Hash.Short(), statement.Kind, e.Entry), nil
}

// shows reports whether a look-up's answer proves the entry at that index under its checkpoint.
func shows(answer *api.Bundle, under trust.Checkpoint, index uint64) bool {
	receipt := answer.Receipt(index)
	return receipt != nil && under.Includes(receipt.Inclusion) == nil
}

func (e *examination) unwitnessed() (string, error) {
	leaf, err := e.accused()
	if err != nil {
		return "", err
	}
	taken, _, _ := api.SplitEntry(leaf) // an entry without a time is a finding of its own
	if e.strict.QuorumMet(e.checkpoint.Cosignatures) && e.strict.NeedsWitnesses() {
		return "", fmt.Errorf("the checkpoint over entry %d has the quorum that your policy demands", e.Entry)
	}
	e.checks.Provenf(verify.CheckLogged,
		"The log %s took entry %d on %s, and the checkpoint in this file has %d cosignatures from your witnesses.",
		e.Log, e.Entry, words.When(taken), len(e.checkpoint.Cosignatures))
	e.sendersWord("the log served none with a quorum over that entry")
	return fmt.Sprintf("No checkpoint with a quorum of cosignatures covers entry %d, taken on %s, or any later one. "+
		"The witnesses are down, or refuse the log.", e.Entry, words.When(taken)), nil
}
