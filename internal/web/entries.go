package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/present/theme"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const entriesPerPage = 20

// entryRow is an entry with what the ledger knows of its statements.
type entryRow struct {
	Index      uint64
	Time       time.Time
	Signer     string
	Statements []statementView
	Manifest   api.Manifest // nil unless it is one
	Mismatch   bool
	Disputed   bool
	Contested  bool
}

type statementView struct {
	*api.Statement
	Mismatch bool // this reveal does not open its hash
	Tainted  bool // another reveal of the same seed does not
}

// IsLogs reports whether the log's own key signed the entry.
func (r entryRow) IsLogs() bool { return r.Signer == api.TheLog }

// Summary counts the entry's statements by kind.
func (r entryRow) Summary() string {
	var parts []string
	for _, kind := range []struct {
		api.Kind
		noun string
	}{
		{api.KindAdmit, "new key"}, {api.KindRevoke, "revoked key"}, {api.KindRules, "rules document"},
		{api.KindExtend, "addition"},
		{api.KindCommit, "commit"}, {api.KindRound, "named round"}, {api.KindStart, "start"}, {api.KindReveal, "reveal"},
		{api.KindAbandon, "abandoned seed"},
		{api.KindAffirm, "affirmed statement"}, {api.KindVouch, "vouched key"}, {api.KindDisown, "disowned key"}, {api.KindRestore, "restored key"},
		{api.KindFreeze, "freeze"}, {api.KindThaw, "thaw"},
	} {
		var n uint64
		for _, s := range r.Statements {
			if s.Kind == kind.Kind {
				n++
			}
		}
		if n > 0 {
			parts = append(parts, words.Plural(n, kind.noun))
		}
	}
	return strings.Join(parts, ", ")
}

func errNoEntry(size uint64) error {
	return api.Errorf(api.CodeNotFound, "There is no such entry. They are numbered from 0, and the log has %s.", words.Grouped(size))
}

// catchUp lets a page show what another process on the same store has logged a moment ago.
func (x *explorer) catchUp(ctx context.Context) error {
	_, err := x.Log.LookUpHead(ctx, log.View{})
	return err
}

// newestBelow is an entryPicker for all entries but manifests, of which no two follow each other.
func newestBelow(state *ledger.View, end uint64, limit int) []uint64 {
	manifests := state.EntriesOf("", end, limit)
	count := min(2*uint64(limit), end)
	indexes := slices.DeleteFunc(log.Range(end-count, count), func(index uint64) bool { return slices.Contains(manifests, index) })
	slices.Reverse(indexes)
	return indexes[:min(limit, len(indexes))]
}

// entryRows reads entries at falling indexes.
func (x *explorer) entryRows(ctx context.Context, indexes []uint64) ([]entryRow, error) {
	rising := slices.Sorted(slices.Values(indexes))
	leaves, err := x.Log.Entries(ctx, rising)
	if err != nil {
		return nil, err
	}
	rows := make([]entryRow, len(rising))
	for i, index := range rising {
		entry, err := api.ParseEntry(leaves[i])
		if err != nil {
			return nil, err
		}
		if err := x.Log.Inspect(func(state *ledger.View) { rows[i] = newEntryRow(state, index, entry) }); err != nil {
			return nil, err
		}
	}
	slices.Reverse(rows)
	return rows, nil
}

func newEntryRow(state *ledger.View, index uint64, entry *api.Entry) entryRow {
	row := entryRow{Index: index, Time: entry.Time, Signer: entry.Signer, Manifest: entry.Manifest, Statements: make([]statementView, len(entry.Statements))}
	signer, _ := state.Operator(entry.Signer)
	key, _ := signer.Key(entry.KeyID)
	row.Disputed, row.Contested = key.Disputes(index), key.Contested
	for line := range entry.Statements {
		view := statementView{Statement: &entry.Statements[line]}
		if view.Kind == api.KindReveal {
			seed, _ := state.Seed(state.FindOwn(entry.Signer, view.Hash))
			view.Mismatch = slices.Contains(seed.Mismatches, ledger.Position{Entry: index, Line: line})
			view.Tainted = len(seed.Mismatches) > 0 && !view.Mismatch
		}
		row.Statements[line], row.Mismatch = view, row.Mismatch || view.Mismatch
	}
	return row
}

// entryList is one page of entries, the newest first.
type entryList struct {
	Entries []entryRow
	Older   uint64 // what "before" is for the next page, or 0 if there is none
	Paged   bool   // there are newer ones
}

// entryPicker returns up to limit indexes below end, the highest first.
type entryPicker func(state *ledger.View, end uint64, limit int) []uint64

// listEntries shows the page that the query asks for.
func (x *explorer) listEntries(c echo.Context, below entryPicker) (list entryList, err error) {
	before, err := numberParam(c, "before", ledger.Everything)
	if err != nil {
		return list, err
	}
	var indexes []uint64
	err = x.Log.Inspect(func(state *ledger.View) {
		indexes, list.Paged = below(state, min(before, state.Size()), entriesPerPage+1), before < state.Size()
	})
	if err != nil {
		return list, err
	}
	if len(indexes) > entriesPerPage {
		indexes, list.Older = indexes[:entriesPerPage], indexes[entriesPerPage-1]
	}
	list.Entries, err = x.entryRows(c.Request().Context(), indexes)
	return list, err
}

func (x *explorer) entries(c echo.Context) (*page, error) {
	list, err := x.listEntries(c, newestBelow)
	return &page{Template: "entries", Title: "Entries", Data: list}, err
}

type entryView struct {
	entryRow
	Text           string
	Previous, Next *uint64
	Proof          *proofView
}

func (x *explorer) indexParam(c echo.Context) (index, size uint64, err error) {
	index, ok := api.ParseNumber(c.Param("index"))
	if !ok {
		return 0, 0, api.Errorf(api.CodeBadRequest, "An entry's address ends in its number.")
	}
	if err := x.catchUp(c.Request().Context()); err != nil {
		return 0, 0, err
	}
	latest, _ := x.Log.Latest()
	if index >= latest.Size {
		return 0, 0, errNoEntry(latest.Size)
	}
	return index, latest.Size, nil
}

func (x *explorer) entry(c echo.Context) (*page, error) {
	index, size, err := x.indexParam(c)
	if err != nil {
		return nil, err
	}
	rows, err := x.entryRows(c.Request().Context(), []uint64{index})
	if err != nil {
		return nil, err
	}
	receipt, under, err := x.prove(c.Request().Context(), index)
	if err != nil {
		return nil, err
	}
	view := entryView{entryRow: rows[0], Text: string(receipt.Entry), Proof: drawProof(receipt.Inclusion, under)}
	if index > 0 {
		view.Previous = new(index - 1)
	}
	if index+1 < size {
		view.Next = new(index + 1)
	}
	return &page{Template: "entry", Title: fmt.Sprintf("Entry %d", index), Data: view}, nil
}

// prove returns an entry's receipt, under a cosigned checkpoint if the policy asks for one and the
// witnesses have come that far.
func (x *explorer) prove(ctx context.Context, index uint64) (*api.Receipt, trust.Checkpoint, error) {
	under := x.Log.Current(x.Policy.NeedsWitnesses())
	if index >= under.Size {
		under = x.Log.Current(false)
	}
	leaves, err := x.Log.Entries(ctx, []uint64{index})
	if err != nil {
		return nil, under, err
	}
	proof, err := x.Log.ProveInclusion(ctx, index, under.Size)
	if err != nil {
		return nil, under, err
	}
	return &api.Receipt{Inclusion: api.Inclusion{Index: index, Entry: leaves[0], Path: proof.Path}, Checkpoint: under.Raw}, under, nil
}

func (x *explorer) receipt(c echo.Context) (*page, error) {
	index, _, err := x.indexParam(c)
	if err != nil {
		return nil, err
	}
	receipt, _, err := x.prove(c.Request().Context(), index)
	if err != nil {
		return nil, err
	}
	header := c.Response().Header()
	theme.Secure(header)
	header.Set(echo.HeaderContentDisposition, fmt.Sprintf(`attachment; filename="entry-%d.tlog-proof"`, index))
	return nil, c.Blob(http.StatusOK, echo.MIMEOctetStream, receipt.Marshal())
}
