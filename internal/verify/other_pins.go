package verify

import (
	"context"
	"errors"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// checkOtherPins notices a seed that was swapped after the pin: the client seed was made for
// another hash, which was never played. An honest rotation carries a client seed over too, but from
// a seed that was played.
func (c *Case) checkOtherPins(ctx context.Context, checks *Checks, run Run) error {
	j := c.judge
	if j.Secret == nil || j.Pins == nil || run.ClientSeed == nil || len(*run.ClientSeed) != derivedLength || c.isPinnedClient(run.ClientSeed) {
		return nil
	}
	pins, err := j.pinsByClient.get(struct{}{}, j.indexPins)
	pin := pins[*run.ClientSeed]
	if err != nil || pin == nil || pin.Hash == c.subject.Hash || (c.seed != nil && pin.Operator != c.seed.Operator) {
		return err
	}
	played, err := c.wasPlayed(ctx, pin, *run.ClientSeed)
	checks.madeForAnother(pin.Hash, played)
	return err
}

// madeForAnother adds the check on a client seed that is from the pin of another hash.
func (c *Checks) madeForAnother(pinned api.Hash, wasPlayed bool) {
	const pinAgain = "After every rotation, pin the new hash."
	if wasPlayed {
		c.Openf(CheckPin, "You made this client seed for another hash, %s, so the casino knew it and may have picked this seed to suit it.",
			pinned.Short()).Next = pinAgain
	} else {
		c.Doubtf(CheckPin,
			"You made this client seed for the hash %s, and nothing shows a bet under that: the casino may have swapped the seed.",
			pinned.Short()).Next = "Ask the casino why. " + pinAgain
	}
}

func (j *Judge) indexPins() (map[string]*Pin, error) {
	pins, err := j.allPins()
	if err != nil {
		return nil, err
	}
	byClient := make(map[string]*Pin, len(pins))
	for _, pin := range pins {
		byClient[pin.ClientSeed(j.Secret)] = pin
	}
	return byClient, nil
}

// wasPlayed reports whether the player's history, or else the log, shows play under a pinned seed.
func (c *Case) wasPlayed(ctx context.Context, pin *Pin, clientSeed string) (bool, error) {
	j := c.judge
	if j.hasHistory() { // it outranks the casino's own count
		return j.HasBets(pin.Hash), nil
	}
	if j.Log == nil {
		return true, nil // one bet and no log cannot tell
	}
	pinned, err := j.pinnedSeeds.get(pin.Hash, func() (*trust.Seed, error) {
		seeds, err := j.Logs().Seeds(ctx, pin.Operator, pin.Hash)
		if err != nil {
			return nil, err
		}
		return seeds[0], nil
	})
	if errors.Is(err, trust.ErrNotLogged) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if bets, counted := pinned.Served(); counted {
		return bets > 0, nil
	}
	logsNoStarts := len(pinned.Starts) == 0 && c.seed != nil && len(c.seed.Starts) == 0 &&
		(pinned.Complete.IsDated() || !c.seed.Complete.IsDated()) // a log that proves one answer can prove both
	digest := api.ClientDigest(c.tag, pin.Hash, clientSeed)
	isStarted := slices.ContainsFunc(pinned.Starts, func(start ledger.Logged) bool { return c.tag == "" || start.Client == digest })
	return isStarted || (logsNoStarts && pinned.Reveal != nil), nil
}
