package web

import (
	"time"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const recentEntries = 8

type homeView struct {
	Checkpoint       trust.Checkpoint
	Key              api.Key
	Frozen           bool
	Successor        *api.Successor
	Seeds, Operators uint64
	Witnesses        []witnessView
	CosignedSize     uint64
	Entries          []entryRow
}

type witnessView struct {
	Name     string
	Cosigned time.Time // zero if the newest cosigned checkpoint lacks its signature
}

func (x *explorer) home(c echo.Context) (_ *page, err error) {
	freezes := x.Log.Freezes()
	view := homeView{Key: x.Log.Key(), Frozen: x.Log.Frozen() || freezes.IsFrozen(), Successor: freezes.Successor}
	view.Checkpoint, _ = x.Log.Latest()
	state := x.Log.Ledger()
	view.Seeds, view.Operators = state.SeedCount(), uint64(len(operatorNames(state)))
	view.Witnesses, view.CosignedSize = x.witnesses()
	var recent []uint64
	if err := x.Log.Inspect(func(state *ledger.View) { recent = newestBelow(state, view.Checkpoint.Size, recentEntries) }); err != nil {
		return nil, err
	}
	view.Entries, err = x.entryRows(c.Request().Context(), recent)
	return &page{Template: "home", Title: "Explorer", Data: view}, err
}

func (x *explorer) witnesses() (views []witnessView, cosignedSize uint64) {
	cosigned, _ := x.Log.Cosigned()
	// A checkpoint that is absent, or does not open under today's policy, has no cosignatures to show.
	cosigned, _ = x.Policy.WithoutQuorum().OpenCheckpoint(cosigned.Raw)
	for _, witness := range x.Policy.Witnesses {
		view := witnessView{Name: witness.Name}
		for _, cosignature := range cosigned.Cosignatures {
			if cosignature.Witness == witness.Name {
				view.Cosigned = cosignature.Time
			}
		}
		views = append(views, view)
	}
	return views, cosigned.Size
}
