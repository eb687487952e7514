package verify

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// A casino that has the pinned client seed knows a seed's rolls. It can then end the seed before any bet, or
// leave its bets out of an export. This file looks at the seeds of a player's channel that their record omits.

// lane is a channel that is one player's own.
type lane struct{ operator, tag string }

func (l lane) channel() api.Hash { return api.Channel(l.operator, l.tag) }

// Turn is the place of a seed on a player's own channel.
type Turn struct {
	venue
	seq      uint64
	hasStart bool
	isOwn    bool // its tag is the one that the player's secret gives for its operator
}

// isApartFrom reports whether two names are two casinos to the player, who made a tag for each.
// What their records call the sites is no sign, as a casino writes those.
func (t *Turn) isApartFrom(other *Turn) bool {
	return t.operator != other.operator && t.isOwn && other.isOwn
}

// Turn returns nil for a shared game, which a player may sit out, and for a seed on no channel of theirs.
func (c *Case) Turn() *Turn {
	if c.seed == nil || c.tag == "" || c.draw != nil || c.IsShared(nil) {
		return nil
	}
	return &Turn{venue{lane{strings.Clone(c.seed.Operator), c.tag}, c.isNamedByPlayer()}, c.seed.Seq, len(c.seed.Starts) > 0, c.isOwn}
}

// wasDiscarded reports whether a seed's turn ended with nothing to show a bet. At a casino that logs
// no starts and no counts, a seed that was played looks the same, and only the player's records tell.
func wasDiscarded(seed *trust.Seed) bool {
	if seed.Abandon != nil && seed.Abandon.Reason == api.Unused { // no start or later count takes that back
		return true
	}
	if bets, counted := seed.Served(); counted || seed.Reveal == nil {
		return bets == 0
	}
	return seed.Reveal.Bets == 0 || WasPassedOver(seed)
}

func (c *Checks) discarded(seed *trust.Seed) {
	check := c.Openf(CheckPassedOver,
		"You pinned the earlier seed %s, and nothing here shows a bet under it. If there was none, the casino may have dropped seeds that would have won.",
		seed.Hash.Short())
	check.Next = "If you played it, audit with the earlier bets too. If it was you who rotated, that explains it."
}

func (j *Judge) asksLogOf(pin *Pin) bool {
	return j.logRankOf(pin) >= 0
}

// logRankOf counts from the oldest log. It returns -1 for a pin from one that is no longer asked.
func (j *Judge) logRankOf(pin *Pin) int {
	if j.Log == nil {
		return -1
	}
	return slices.IndexFunc(j.Logs().Each(), func(log *remote.Log) bool { return pin.sizeIn(log.Origin()) > 0 })
}

// denied is for a pinned seed that the logs do not show. One that was pinned in a log which is no longer asked is no sign of anything.
func (j *Judge) denied(checks *Checks, pin *Pin) {
	if j.asksLogOf(pin) {
		checks.Doubtf(CheckLogged, "The log does not show the seed %s of your channel, though you hold a receipt for it.", pin.Hash.Short()).
			Next = "Ask again. If it stays so, the log is hiding an entry: tell a monitor."
	}
}

// mayHidePlay is for a seed whose history may lack the very statements that would tell.
func (c *Checks) mayHidePlay(seed *trust.Seed) {
	c.Openf(CheckComplete, "The log has not proven that it shows all of the seed %s of your channel, which your record omits.", seed.Hash.Short()).
		Next = askAgain
}

// checkEarlierPin looks at the seed that the player pinned last before this one.
func (c *Case) checkEarlierPin(ctx context.Context, checks *Checks) error {
	turn := c.Turn()
	if turn == nil || c.pin == nil {
		return nil
	}
	pins, err := c.judge.allPins()
	if err != nil {
		return err
	}
	play := pinnedPlay{c.judge, c.judge.byChannel(pins), []*Turn{turn}, func(pin *Pin) bool { return pin.Hash == c.seed.Hash }}
	if err := play.checkStrays(ctx, checks, turn); err != nil {
		return err
	}
	inOrder := play.channels[turn.channel()]
	at := slices.IndexFunc(inOrder, play.hasBets)
	if at < 1 || turn.seq == 0 {
		return nil
	}
	seed, err := c.judge.pinnedSeed(ctx, checks, inOrder[at-1])
	switch {
	case seed == nil:
	case wasDiscarded(seed):
		checks.discarded(seed)
	case !seed.Complete.IsProven():
		checks.mayHidePlay(seed)
	}
	return err
}

// pinnedSeed returns nil for one that the logs do not show, and adds the check on that.
func (j *Judge) pinnedSeed(ctx context.Context, checks *Checks, pin *Pin) (*trust.Seed, error) {
	seeds, err := j.Logs().Seeds(ctx, pin.Operator, pin.Hash)
	if errors.Is(err, trust.ErrNotLogged) || errors.Is(err, trust.ErrUnwitnessed) {
		j.denied(checks, pin)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return seeds[0], nil
}

// byChannel sorts pins by their receipts, each channel's in the order of their commits. No log's clock has a say.
func (j *Judge) byChannel(pins []*Pin) map[api.Hash][]*Pin {
	var all []*placedPin
	for _, pin := range pins {
		if placed := j.placePin(pin); placed.statement != nil {
			all = append(all, placed)
		}
	}
	slices.SortFunc(all, func(a, b *placedPin) int {
		if a.log < 0 && b.log < 0 { // they may be from several logs
			return compareSaves(a, b)
		}
		return cmp.Or(cmp.Compare(a.log, b.log), cmp.Compare(a.statement.Seq, b.statement.Seq))
	})
	channels := map[api.Hash][]*Pin{}
	for _, pin := range all {
		channels[pin.statement.Channel] = append(channels[pin.statement.Channel], pin.Pin)
	}
	return channels
}

// Omitted is a pin that a history has no bets under, and what the logs show for its hash.
type Omitted struct {
	*Pin
	Seeds []*trust.Seed
}

// OmittedPins returns the pins that a history has no bets under, among and next to those that it has.
// An audit looks them up along with its own, and hands them to AddOmitted.
func (j *Judge) OmittedPins(pins []*Pin) (omitted []*Omitted) {
	hasBets := func(pin *Pin) bool { return j.HasBets(pin.Hash) }
	if !slices.ContainsFunc(pins, func(pin *Pin) bool { return !hasBets(pin) }) {
		return nil
	}
	for _, inOrder := range j.byChannel(pins) {
		first, last := slices.IndexFunc(inOrder, hasBets), len(inOrder)-1
		if first < 0 {
			continue
		}
		for !hasBets(inOrder[last]) {
			last--
		}
		for _, pin := range inOrder[max(0, first-1):min(last+2, len(inOrder))] {
			if !hasBets(pin) {
				omitted = append(omitted, &Omitted{Pin: pin})
			}
		}
	}
	return omitted
}

// AddOmitted holds the turns of a history's seeds against the rest of their channels. It asks the
// log only about a hole between them that the pinned seeds do not account for. It sorts the turns.
func (t *Tally) AddOmitted(ctx context.Context, turns []*Turn, pinned []*Omitted) error {
	slices.SortFunc(turns, func(a, b *Turn) int {
		return cmp.Or(strings.Compare(a.operator, b.operator), strings.Compare(a.tag, b.tag), cmp.Compare(a.seq, b.seq))
	})
	if err := t.addStrays(ctx, turns); err != nil {
		return err
	}
	for len(turns) > 0 {
		r := record{judge: t.judge, lane: turns[0].lane}
		for ; len(turns) > 0 && turns[0].lane == r.lane; turns = turns[1:] {
			r.seqs = append(r.seqs, turns[0].seq)
			r.logsStarts = r.logsStarts || turns[0].hasStart
		}
		if err := r.checkPinned(ctx, pinned); err != nil {
			return err
		}
		if err := r.checkHoles(ctx); err != nil {
			return err
		}
		t.Add(r.checks, 0)
	}
	return nil
}

// record is what a history has of one channel.
type record struct {
	lane
	judge      *Judge
	seqs       []uint64 // rising
	logsStarts bool
	checks     Checks
}

func (r *record) checkPinned(ctx context.Context, pinned []*Omitted) error {
	channel := r.channel()
	for _, pin := range pinned {
		if commit := pin.commit(); pin.Operator != r.operator || commit.Channel != channel {
			continue
		}
		at := slices.IndexFunc(pin.Seeds, func(seed *trust.Seed) bool { return seed.Operator == r.operator })
		if at < 0 {
			r.judge.denied(&r.checks, pin.Pin)
			continue
		}
		placed, err := r.judge.Logs().Place(ctx, pin.Seeds[at])
		if err != nil {
			return err
		}
		if err := r.checkOmitted(ctx, placed); err != nil {
			return err
		}
	}
	return nil
}

// checkHoles reads the channel from the first hole to the last, or until one lowers the grade.
func (r *record) checkHoles(ctx context.Context) error {
	var from, until uint64
	for i, seq := range r.seqs[1:] {
		if next := r.seqs[i] + 1; next < seq {
			from, until = cmp.Or(from, next), seq
		}
	}
	if from == 0 || len(r.checks) > 0 {
		return nil
	}
	for seed, err := range r.judge.Logs().Channel(ctx, r.operator, r.channel(), from) {
		if err != nil {
			return err
		}
		if err := r.checkOmitted(ctx, seed); err != nil {
			return err
		}
		if seed.Seq+1 >= until || len(r.checks) > 0 {
			return nil
		}
	}
	r.checks.Openf(CheckCoverage, "Your records skip some seeds of your channel, and the log does not list them all.").Next = askAgain
	return nil
}

// checkOmitted takes any seed of the channel. An export may begin and end anywhere, so
// bets are missing only between its first seed and its last.
func (r *record) checkOmitted(ctx context.Context, seed *trust.Seed) error {
	if _, isAudited := slices.BinarySearch(r.seqs, seed.Seq); isAudited || r.judge.HasBets(seed.Hash) {
		return nil
	}
	pin, err := r.judge.pinOf(seed.Hash)
	if err != nil {
		return err
	}
	isAfterFirst, isBeforeLast := seed.Seq > r.seqs[0], seed.Seq < r.seqs[len(r.seqs)-1]
	bets, counted := seed.Served()
	wasUnused := bets == 0 && (counted || (r.logsStarts && WasPassedOver(seed)))
	switch {
	case isAfterFirst && isBeforeLast && !wasUnused:
		r.checks.Openf(CheckCoverage,
			"Your records skip the seed %s of your channel, which served bets or may have, so the casino may have left some out.", seed.Hash.Short()).
			Next = checkExport
	case pin != nil && isBeforeLast && wasDiscarded(seed):
		r.checks.discarded(seed)
	case !seed.Complete.IsProven():
		r.checks.mayHidePlay(seed)
	}
	return r.checkWrongReveals(ctx, seed)
}

func (r *record) checkWrongReveals(ctx context.Context, seed *trust.Seed) error {
	if len(seed.Mismatches) == 0 {
		return nil
	}
	c, err := r.judge.Open(ctx, Subject{Hash: seed.Hash, Operator: r.operator, Tag: r.tag, IsAlone: true}, trust.Found{Seeds: []*trust.Seed{seed}})
	if err != nil {
		return err
	}
	played, err := r.ends(ctx)
	if err != nil {
		return err
	}
	if !c.IsPinned() && !r.judge.Logs().SpeaksFor(seed, played...) {
		c.onCommit.questioned = true
	}
	var checks Checks
	c.checkMismatches(&checks)
	for _, check := range checks {
		if check.Grade < GradeMatches { // one that was made good says nothing of other seeds
			check.Reason = "Your records leave out the seed " + seed.Hash.Short() + " of your channel. " + check.Reason
			r.checks = append(r.checks, check)
		}
	}
	return nil
}

// ends returns the record's first seed and its last, which span the logs and keys that it was played under.
func (r *record) ends(ctx context.Context) (seeds []*trust.Seed, _ error) {
	for _, seq := range []uint64{r.seqs[0], r.seqs[len(r.seqs)-1]} {
		seed, err := r.judge.Logs().SeedAt(ctx, r.operator, r.channel(), seq)
		if err != nil {
			return nil, err
		}
		seeds = append(seeds, seed)
	}
	return seeds, nil
}
