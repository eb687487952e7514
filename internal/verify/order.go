package verify

import (
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
)

const noInput = "This game takes nothing from you, so the casino may have tried seeds until it found one that suits it."

const madeFromHash = "Your client seed was made from this hash, so the seed came first and cannot have been tuned to it."

// checkOrder asks whether the player had the last word.
func (c *Case) checkOrder(checks *Checks, run Run) {
	if c.Rules == nil {
		return
	}
	ignoresPlayer := c.formula.holdsFor(run.Game, func(game *derive.Game) bool { return !game.UsesClientSeed() })
	if !ignoresPlayer && c.isPinnedClient(run.ClientSeed) {
		checks.Provenf(CheckOrder, madeFromHash)
		return
	}
	if ignoresPlayer && c.isDrawn(run.Game) && !c.formula.holdsFor(run.Game, takesNoInput) {
		return // checkDraw asks whether the beacon had it
	}
	afterPin := c.Timing(run.At, run.Nonces) == AfterPin
	if afterPin {
		checks.Provenf(CheckOrder, "You saved the receipt on %s, so the hash came before these bets.", words.When(c.pin.SavedAt))
	}
	switch {
	case ignoresPlayer:
		checks.Openf(CheckTuning, noInput)
	case c.judge.isMadeOffline(run.ClientSeed, c.subject.Hash): // which is not made from the rules
		checks.Openf(CheckOrder, "Your client seed was made from this hash, so the seed came first. "+
			"But you pinned it without the log, so the casino may have chosen its rules afterwards.").Advice = Advice{Step: PinFirst}
	case c.pin != nil && run.ClientSeed != nil:
		checks.Openf(CheckTuning, "These bets did not use the client seed from your pin, so the casino may have picked its seed to suit yours.").
			Next = "Next time, enter the pinned client seed. If you did, the casino ignored it."
	default:
		checks.Openf(CheckOrder, "The casino may have known your client seed beforehand, and picked its own seed to suit it.").
			Advice = Advice{Step: PinFirst}
	}
}

func takesNoInput(game *derive.Game) bool { return !game.UsesClientSeed() && !game.UsesSalt() }
