package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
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
	Bets      *int64       `json:"bets,omitempty"`
	Pinned    bool         `json:"pinned"`
	Mismatch  bool         `json:"mismatch"` // a signed reveal does not open it
	Disputed  bool         `json:"disputed"` // so is the key that signed one of its statements

	failed bool
}

// ListChannel reads a channel from the log. An empty one gives ErrNotLogged.
func ListChannel(ctx context.Context, log *remote.Log, operator, tag string, pins map[api.Hash]*verify.Pin) (channel Channel, err error) {
	var judge verify.Judge
	for s, err := range log.Channel(ctx, operator, api.Channel(operator, tag), 0) {
		if err != nil {
			return nil, err
		}
		verdict, err := judge.Verdict(s, verify.Claim{Hash: s.Hash, Tag: tag})
		if err != nil {
			return nil, err
		}
		listed := ChannelSeed{
			Seq: s.Commit.Seq, Hash: s.Hash, State: string(s.Phase), Phase: s.Phase, Committed: s.Commit.Time.UTC(),
			Pinned: pins[s.Hash] != nil && pins[s.Hash].Operator == operator, Mismatch: len(s.Mismatches) > 0,
			Disputed: slices.ContainsFunc(s.Statements(), func(l ledger.Logged) bool { return l.Disputed }),
			failed:   hasCheck(verdict.Checks, "mismatch", verify.Failed),
		}
		if s.Skipped {
			listed.State = "skipped"
		}
		if s.Reveal != nil && s.Envelope.Kind == derive.Pair {
			if listed.Seed = s.Reveal.Seed; s.Reveal.Bets != api.Uncounted {
				listed.Bets = new(s.Reveal.Bets)
			}
		}
		channel = append(channel, listed)
	}
	if len(channel) > 0 {
		return channel, nil
	}
	if _, err := log.Operator(ctx, operator); errors.Is(err, trust.ErrNotLogged) {
		return nil, err
	}
	return nil, trust.ErrNotLogged.Errorf("the log shows no seed under your tag at %s\nthe casino needs that tag first: logcli tag %[1]s", operator)
}

// Status fails for a reveal that does not match and has not been put right.
func (c Channel) Status() verify.Status {
	if slices.ContainsFunc(c, func(s ChannelSeed) bool { return s.failed }) {
		return verify.StatusFailed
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
		text += " after " + words.Plural(uint64(*s.Bets), "bet")
	}
	if s.Pinned {
		text += ", pinned"
	}
	if s.Disputed {
		text += ", signed with a disputed key"
	}
	if s.Mismatch {
		text += ", MISMATCH: a signed reveal does not open it"
	}
	return text
}
