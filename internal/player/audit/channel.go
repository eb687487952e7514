package audit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Channel is the seeds that an operator has logged under one tag, in order.
type Channel []ChannelSeed

// ChannelSeed is where one of them stands.
type ChannelSeed struct {
	Seq       uint64       `json:"seq"`
	Hash      api.Hash     `json:"hash"`
	State     string       `json:"state"` // "skipped", or else its phase
	Phase     ledger.Phase `json:"phase"`
	Committed time.Time    `json:"committed"`
	Seed      string       `json:"server_seed,omitempty"`
	Bets      *uint64      `json:"bets,omitempty"`
	Pinned    bool         `json:"pinned"`
	Mismatch  bool         `json:"mismatch"` // a signed reveal does not open it
	Disputed  bool         `json:"disputed"` // one of its statements was signed with a key that is disputed

	failed, unplayed bool
	mayBePlanted     bool // it would fail, but a log's owner may have put it on the channel
	complete         trust.Completeness
}

const skipped = "skipped"

// ListChannel reads a channel from the judge's logs. An empty one gives ErrNotLogged.
func ListChannel(ctx context.Context, judge *verify.Judge, operator, tag string) (channel Channel, err error) {
	lastStarted := 0
	accusers, oneOfEachKey := map[int]*trust.Seed{}, map[api.Key]*trust.Seed{}
	for s, err := range judge.Logs().Channel(ctx, operator, api.Channel(operator, tag), 0) {
		if err != nil {
			return nil, err
		}
		listed, err := listSeed(ctx, judge, s, tag)
		if err != nil {
			return nil, err
		}
		if len(s.Starts) > 0 {
			lastStarted = len(channel)
		}
		if listed.failed && !listed.Pinned {
			accusers[len(channel)] = s
		}
		if key := s.Committer().Key; oneOfEachKey[key] == nil {
			oneOfEachKey[key] = s
		}
		channel = append(channel, listed)
	}
	for i, s := range accusers {
		if mayBePlanted(judge.Logs(), s, slices.Collect(maps.Values(oneOfEachKey))) {
			channel[i].failed, channel[i].mayBePlanted = false, true
		}
	}
	for i := range lastStarted {
		if channel[i].unplayed {
			channel[i].State = skipped
		}
	}
	if len(channel) > 0 {
		return channel, nil
	}
	if err := judge.Logs().CheckOperator(ctx, operator); errors.Is(err, trust.ErrNotLogged) {
		return nil, err
	}
	return nil, trust.ErrNotLogged.Errorf("the log shows no seed under your tag at %s: the casino needs that tag first", operator)
}

// mayBePlanted holds a seed against its channel, of which any seed may be one that was played.
func mayBePlanted(logs *remote.Logs, s *trust.Seed, channel []*trust.Seed) bool {
	isLeftBehind := s.NeedsNewerLogs() && s.In(logs.Newest().Origin()) == nil
	return isLeftBehind || !logs.SpeaksFor(s, channel...)
}

func listSeed(ctx context.Context, judge *verify.Judge, s *trust.Seed, tag string) (ChannelSeed, error) {
	c, err := judge.Open(ctx, verify.Subject{Hash: s.Hash, Operator: s.Operator, Tag: tag, IsAlone: true}, trust.Found{Seeds: []*trust.Seed{s}})
	if err != nil {
		return ChannelSeed{}, err
	}
	checks, err := c.Check(ctx, verify.Run{})
	listed := ChannelSeed{
		Seq: s.Seq, Hash: s.Hash, State: string(s.Phase), Phase: s.Phase, Committed: s.Commit.Time.UTC(),
		Pinned: c.IsPinned(), Mismatch: len(s.Mismatches) > 0,
		Disputed: slices.ContainsFunc(s.Statements(), func(l ledger.Logged) bool { return l.Disputed }),
		complete: s.Complete,
		failed:   checks.Has(verify.CheckMismatch, verify.Failed), unplayed: verify.WasPassedOver(s),
	}
	if s.Skipped {
		listed.State = skipped
	}
	if s.Reveal != nil && !c.IsChain() {
		listed.Seed = s.Reveal.Seed
	}
	if bets, counted := s.Served(); counted {
		listed.Bets = &bets
	}
	return listed, err
}

// Completeness says how far the log proves that the list leaves nothing out. The channel must have a seed.
func (c Channel) Completeness() trust.Completeness {
	complete := c[0].complete
	for _, s := range c[1:] {
		complete = complete.And(s.complete)
	}
	return complete
}

// Status fails for a reveal that does not match and has not been put right, as far as the log proves that.
func (c Channel) Status() verify.Status {
	if slices.ContainsFunc(c, func(s ChannelSeed) bool { return s.failed }) {
		return verify.StatusFailed
	}
	if slices.ContainsFunc(c, func(s ChannelSeed) bool { return s.mayBePlanted || (s.Mismatch && !s.complete.IsProven()) }) {
		return verify.StatusUnchecked
	}
	return verify.StatusOK
}

// String says the seed's state in words.
func (s ChannelSeed) String() string {
	text := string(s.Phase)
	if s.Phase == ledger.Retired {
		text = "retired but unrevealed"
	}
	if s.State != string(s.Phase) {
		text = fmt.Sprintf("%s (%s)", s.State, text)
	} else if s.Bets != nil {
		text += " after " + words.Plural(*s.Bets, "bet")
	}
	if s.Pinned {
		text += ", pinned"
	}
	if s.Disputed {
		text += ", signed with a disputed key"
	}
	if s.mayBePlanted {
		text += ", signed with a key that may not be the casino's"
	}
	if s.Mismatch {
		text += ", MISMATCH: a signed reveal does not open it"
	}
	return text
}
