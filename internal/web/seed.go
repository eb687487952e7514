package web

import (
	"context"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

var errNoSeed = api.Errorf(api.CodeNotFound,
	"This log shows no commitment to that hash. That accuses nobody: "+
		"check that you have the hash and not the seed, and that the casino uses this log.")

// seedView is one operator's seed. Anyone can commit a hash that they have seen, so what others
// signed about the same hash stays on pages of their own.
type seedView struct {
	*ledger.History
	pager
	Committers     []ledger.Seed // all of them, the first first, where there are several
	First          string        // the operator that committed the hash first
	Events         []event
	RevealBy       time.Time
	Formula        *rulesView
	Additions      []additionView
	Proof          *proofView
	Earlier, Later *api.Hash // on the channel
	beacon         *beacon.Chain
}

// event is a step of a seed's timeline.
type event struct {
	ledger.Logged
	Mismatch bool
	Heading  string    // of a good reveal
	HashesTo *api.Hash // of a mismatch, where one hash tells
	Beacon   string    // of a round, if the rules name one
	Due      time.Time // of that round
}

// IsChain reports whether the commitment is to a hash chain.
func (v seedView) IsChain() bool { return v.Envelope.Kind == derive.Chain }

// Accused reports whether a mismatch can be held against the operator.
func (v seedView) Accused() bool {
	return slices.ContainsFunc(v.Mismatches, func(bad ledger.Logged) bool { return bad.CanAccuse() })
}

// Warnings says in what ways the order of the seed's statements leaves its operator a choice of results.
func (v seedView) Warnings() (warnings []string) {
	if evidence.NeverSealed.IsShownBy(v.History) {
		warnings = append(warnings, "The hash and its seed were logged together, so the log does not show that the seed came before the bets.")
	}
	if evidence.SaltChanged.IsShownBy(v.History) {
		warnings = append(warnings, "The operator logged more than one salt. Only the first counts.")
	}
	if evidence.SaltLate.IsShownBy(v.History) {
		warnings = append(warnings, "The salt was logged after the seed was revealed, so the log does not show that it came before the game.")
	}
	if len(v.ChangedRounds()) > 0 {
		warnings = append(warnings, "More than one round was named as the salt. Only the first counts.")
	}
	if v.beacon != nil && v.IsRoundLate(v.beacon.Due) {
		warnings = append(warnings, "The round was named when it was already due, so the operator may have known the salt.")
	}
	return warnings
}

// Served returns a reveal's count of bets or its position on the chain, or nil.
func (e event) Served() *uint64 {
	if e.Bets == api.Uncounted {
		return nil
	}
	return new(uint64(e.Bets))
}

func (x *explorer) seed(c echo.Context) (*page, error) {
	ctx := c.Request().Context()
	hash, err := hashParam(c, "hash")
	if err != nil {
		return nil, err
	}
	from, err := numberParam(c, "from", 0)
	if err != nil {
		return nil, err
	}
	view, err := x.findSeed(ctx, hash, c.QueryParam("operator"), from)
	if err != nil {
		return nil, err
	}
	view.beacon = beaconOf(view.History)
	view.Events, view.Formula = timeline(view.History, view.beacon), x.describe(&view.Rules.Statement)
	if view.Commit.RevealBy != 0 {
		view.RevealBy = time.Unix(view.Commit.RevealBy, 0)
	}
	view.Additions, err = x.additionsTo(ctx, view.History)
	if err != nil {
		return nil, err
	}
	if err := x.findNeighbours(ctx, view); err != nil {
		return nil, err
	}
	receipt, under, err := x.prove(ctx, view.Commit.Entry)
	if err != nil {
		return nil, err
	}
	view.Proof = drawProof(receipt.Inclusion, under)
	title := "Seed " + hash.Short()
	if len(view.Mismatches) > 0 {
		title = "Mismatch: seed " + hash.Short()
	}
	return &page{Template: "seed", Title: title, Data: view}, nil
}

// findSeed picks the operator's seed with the hash, or else the first that was committed.
func (x *explorer) findSeed(ctx context.Context, hash api.Hash, operator string, from uint64) (*seedView, error) {
	if err := x.catchUp(ctx); err != nil {
		return nil, err
	}
	view := new(seedView)
	histories, err := x.Log.Histories(ctx, func(state *ledger.View) []ledger.SeedID {
		ids := state.Find(hash)
		i := slices.IndexFunc(ids, func(id ledger.SeedID) bool { return operator == "" || state.OwnerOf(id) == operator })
		if i < 0 {
			return nil
		}
		view.First = state.OwnerOf(ids[0])
		if len(ids) > 1 {
			var shown []ledger.SeedID
			shown, view.pager = pageOf(ids, from)
			for _, id := range shown {
				seed, _ := state.Seed(id)
				view.Committers = append(view.Committers, seed)
			}
		}
		return ids[i : i+1]
	})
	if err != nil {
		return nil, err
	}
	if len(histories) == 0 {
		return nil, errNoSeed
	}
	view.History = histories[0]
	return view, nil
}

// beaconOf returns the chain whose rounds a seed names, or nil.
func beaconOf(seed *ledger.History) *beacon.Chain {
	if len(seed.Rounds) == 0 {
		return nil
	}
	rules, err := derive.Parse([]byte(seed.Rules.Document))
	if err != nil {
		return nil
	}
	if chain, ok := rules.Beacon(); ok {
		return &chain
	}
	return nil
}

func timeline(seed *ledger.History, chain *beacon.Chain) (events []event) {
	for _, statement := range seed.Statements() {
		e := event{Logged: statement, Mismatch: seed.IsMismatch(statement)}
		if e.Kind == api.KindRound && chain != nil {
			e.Beacon, e.Due = chain.String(), chain.Due(e.Round)
		}
		if e.Kind == api.KindReveal && !e.Mismatch {
			e.Heading = revealHeading(seed, statement)
		}
		if e.Mismatch && seed.Envelope.Kind == derive.Pair {
			if hash, ok := seed.Envelope.Commit.Hash(e.Seed); ok && hash != seed.Hash {
				e.HashesTo = new(api.Hash(hash))
			}
		}
		events = append(events, e)
	}
	return events
}

func revealHeading(seed *ledger.History, reveal ledger.Logged) string {
	isChain, isMain := seed.Envelope.Kind == derive.Chain, reveal.Position == seed.Reveal.Position
	switch {
	case isChain && isMain:
		return "Latest link revealed"
	case isChain:
		return "First link revealed"
	case isMain:
		return "Revealed"
	}
	return "Revealed again, under another key"
}

func (x *explorer) findNeighbours(ctx context.Context, view *seedView) (err error) {
	if seq := view.Commit.Seq; seq > 0 {
		view.Earlier, err = x.hashOnChannel(ctx, view.History, seq-1)
		if err != nil {
			return err
		}
	}
	view.Later, err = x.hashOnChannel(ctx, view.History, view.Commit.Seq+1)
	return err
}

// hashOnChannel returns the hash at another place on a seed's channel, or nil.
func (x *explorer) hashOnChannel(ctx context.Context, of *ledger.History, seq uint64) (*api.Hash, error) {
	var ids []ledger.SeedID
	err := x.Log.Inspect(func(state *ledger.View) { ids, _ = state.Channel(of.Operator, of.Commit.Channel, seq, 1) })
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	commit, err := x.statementAt(ctx, ids[0].Commit())
	if err != nil {
		return nil, err
	}
	return &commit.Hash, nil
}

func (x *explorer) statementAt(ctx context.Context, at ledger.Position) (*api.Statement, error) {
	leaves, err := x.Log.Entries(ctx, []uint64{at.Entry})
	if err != nil {
		return nil, err
	}
	entry, err := api.ParseEntry(leaves[0])
	if err != nil {
		return nil, err
	}
	return &entry.Statements[at.Line], nil
}
