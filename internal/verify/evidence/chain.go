package evidence

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/tree/index"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// The log does not say how long a chain is, or how far it was played, so one that merely ends owes
// nothing. It owes the games that its operator's own numbers give it: those below the next chain's first
// game, and those below where its logging began. They fall due at its reveal-by time, or once the next
// chain has a link. A start alone will not do, as a salt may be announced while the old chain is still played.

// ChainReach is how many seeds of a channel are searched for the next chain.
const ChainReach = 64

// The reasons for which a chain has ceased to owe games.
const (
	GamesRevealed  UnfoundedError = "the chain is revealed as far as the log shows it to be played"
	GamesUnused    UnfoundedError = "the operator has signed that the rest of the chain was never played"
	ChainCalledOff UnfoundedError = "the operator has signed that no game of the chain was played"
)

// Gap is the games that a chain owes.
type Gap struct {
	First, Last uint64
	Since       time.Time // when they fell due

	isPassedOver bool // the next chain's first game shows them, and not this one's own start
	isPromised   bool // they fell due by a reveal-by time, and not by the next chain's link
}

// GapOf returns the games that a chain with a link owes, or an UnfoundedError. Next is the channel's
// next used chain, or nil. HasCome says whether a reveal-by time has.
func GapOf(chain, next *ledger.History, hasCome func(time.Time) bool) (Gap, error) {
	if chain.Envelope.Kind != derive.Chain || chain.Reveal == nil || chain.Salt() == nil || isLostSinceLink(chain) {
		return Gap{}, unfounded("it is no chain with a link, or is owed as a whole")
	}
	own := verify.Unquestioned(chain)
	gap, shownAt := Gap{First: chain.Salt().Nonce + uint64(chain.Reveal.Bets)}, chain.Starts[len(chain.Starts)-1].Time
	isPassedOver := next != nil && next.Salt().Nonce > gap.First
	switch {
	case isPassedOver && (!endsUnused(chain) || !chain.Abandon.Speaks()):
		gap.Last, gap.isPassedOver, shownAt = next.Salt().Nonce-1, true, next.Salt().Time
	case own.LoggedFrom() > gap.First:
		gap.Last = own.LoggedFrom() - 1
	case isPassedOver:
		return Gap{First: gap.First, Last: next.Salt().Nonce - 1}, GamesUnused
	default:
		return Gap{}, GamesRevealed
	}

	if next != nil && next.FirstLink != nil {
		gap.Since = next.FirstLink.Time
	}
	promised := time.Unix(chain.Commit.RevealBy, 0)
	if chain.Commit.RevealBy != 0 && hasCome(promised) && (gap.Since.IsZero() || promised.Before(gap.Since)) {
		gap.Since, gap.isPromised = promised, true
	}
	if gap.Since.IsZero() {
		return Gap{}, unfounded("the chain may still be in play")
	}
	gap.Since = verify.Latest(gap.Since, shownAt)
	return gap, nil
}

// Games names the games, as in "games 2 to 1,000".
func (g Gap) Games() string {
	if g.First == g.Last {
		return "game " + words.Grouped(g.First)
	}
	return fmt.Sprintf("games %s to %s", words.Grouped(g.First), words.Grouped(g.Last))
}

// endsUnused reports whether a chain with a link is abandoned as unused, which says that no later game was played.
func endsUnused(chain *ledger.History) bool {
	return chain.FirstLink != nil && chain.Abandon != nil && chain.Abandon.Reason == api.Unused
}

// isLostSinceLink reports whether a chain is a case for Unrevealed.
func isLostSinceLink(chain *ledger.History) bool {
	return chain.Abandon != nil && !verify.IsStrangers(chain.Abandon) && !endsUnused(chain) && chain.Reveal.Before(chain.Abandon.Position)
}

// nextChain returns the first chain after a seed on its channel that has a start and was not given up unused, or nil if the file holds none.
// It demands all statements of the seeds up to there, but for links, of which there may be millions.
func (e *examination) nextChain(seed *trust.Seed) (*ledger.History, error) {
	all, err := e.excerpt.EverySeed()
	if err != nil {
		return nil, err
	}
	for seq := seed.Commit.Seq + 1; seq <= seed.Commit.Seq+ChainReach; seq++ {
		at := slices.IndexFunc(all, func(s *trust.Seed) bool {
			return s.Operator == e.Operator && s.Commit.Channel == seed.Commit.Channel && s.Commit.Seq == seq
		})
		if at < 0 {
			break
		}
		later, key := all[at].History, index.Seed(e.Operator, all[at].Hash).Key()
		butLinks := func(r *index.Reader) ([]uint64, error) { return r.Between(key.At(0), key.At(math.MaxUint32)) }
		e.questions = append(e.questions, butLinks)
		if _, err := e.excerpt.Demand(butLinks); err != nil {
			return nil, err
		}
		isUnused := later.IsUnusedChain() && later.Abandon.CanAccuse() // a thief's word must not pass its games to the chain before
		if later.Envelope.Kind == derive.Chain && later.Salt() != nil && !isUnused {
			return later, nil
		}
	}
	return nil, nil
}

// restOnNext is restOn for the statements of the next chain. A key that has nothing to do with this one's can put a chain on the channel.
func (e *examination) restOnNext(chain, next *ledger.History) error {
	own, other := e.key(chain.Commit.KeyID), e.key(next.Commit.KeyID)
	if !other.IsRelatedTo(own) {
		return unfounded("the key that committed the chain has not vouched for the one that committed the next")
	}
	e.disputed = e.disputed || !other.MayAccuse(own) || next.IsUnusedChain() // if that call-off is the operator's, it is not the next
	if err := e.restOn(&next.Commit); err != nil {
		return err
	}
	return e.restOn(next.Salt())
}

func (e *examination) withheld() (string, error) {
	chain, err := e.committedSeed()
	if err != nil {
		return "", err
	}
	next, err := e.nextChain(chain)
	if err != nil {
		return "", err
	}
	gap, err := GapOf(chain.History, next, func(promised time.Time) bool { return e.hasComeInTime(promised, chain.Frozen) })
	if err == nil {
		err = e.restOn(chain.Salt())
	}
	if err == nil && (gap.isPassedOver || !gap.isPromised) {
		err = e.restOnNext(chain.History, next)
	}
	if err != nil {
		return "", err
	}
	whyDue := "has since played the next chain"
	if gap.isPromised {
		whyDue = "promised to reveal it by " + words.When(time.Unix(chain.Commit.RevealBy, 0))
	}
	shownBy := "By its own word, it had played %s before it logged the chain."
	if gap.isPassedOver {
		shownBy = "The next chain's first game leaves %s to this one."
	}
	due := e.checks.Provenf("due", "%s revealed the chain %s up to game %s, and %s. "+shownBy,
		e.Operator, e.Hash.Short(), words.Grouped(gap.First-1), whyDue, gap.Games()).Reason
	e.signed()
	e.unrevealedElsewhere(chain)
	unproven := fmt.Sprintf("%s The log's first %d entries hold no later link.", due, e.checkpoint.Size)
	summary, err := e.missing("later link", due, unproven, gap.Since)
	if gap.isPassedOver {
		e.isBlameless = true
		e.disputed = e.disputed || (chain.Abandon != nil && chain.Abandon.Intrudes) // the ledger takes no second abandon
		summary += " Only players can tell whether those games were played. If not, the operator should abandon the chain as unused."
	}
	return summary, err
}
