package monitor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	// A view that would open a finding is asked for again, as one process of the log may lag a moment.
	secondLooks     = 3
	secondLookPause = 200 * time.Millisecond
	// patience is how long a request waits in all while the log asks it to.
	patience = time.Minute
)

// view is what a source says is its present state.
type view struct {
	newest   trust.Checkpoint
	cosigned trust.Checkpoint // the newest with the policy's quorum; without Raw if there is none
	other    trust.Checkpoint // a second one that the source serves, if any
	asked    time.Time        // by the monitor's clock, before the answer was made
	// live marks a running log, as against static files.
	live bool
	// isCopy marks static files at a URL that is not the policy's. The log does not answer for them.
	isCopy bool

	isCovered bool       // the log was asked for a manifest of all its entries
	stamp     *api.Stamp // its word, if it then gave one, on the checkpoint of the size stamped
	stamped   uint64
}

// fetch gets a path of the log, and waits its turn when the log is rationing.
func (m *Monitor) fetch(ctx context.Context, path string) ([]byte, error) {
	asksToWait := func(refusal *api.Error) bool { return refusal.RetryAfter > 0 }
	body, err := m.log.FetchPatiently(ctx, path, nil, patience, asksToWait)
	if _, refused := errors.AsType[*api.Error](err); refused {
		return nil, trust.ErrUnreachable.Errorf("fetching %s: %w", path, err)
	}
	return body, err
}

// openCheckpoint checks the log's own signature. One that fails is evidence against nobody.
func (m *Monitor) openCheckpoint(raw []byte) (trust.Checkpoint, error) {
	checkpoint, err := m.config.Policy.WithoutQuorum().OpenCheckpoint(raw)
	if err == nil && checkpoint.Origin != m.log.Origin() {
		err = fmt.Errorf("it is of the log %s, not of %s", checkpoint.Origin, m.log.Origin())
	}
	if err != nil {
		return trust.Checkpoint{}, trust.ErrBadAnswer.Errorf("the checkpoint does not verify: %s", err.Error())
	}
	return checkpoint, nil
}

func (m *Monitor) fetchCheckpoint(ctx context.Context, path string) (trust.Checkpoint, error) {
	raw, err := m.fetch(ctx, path)
	if err != nil {
		return trust.Checkpoint{}, err
	}
	return m.openCheckpoint(raw)
}

func (m *Monitor) hasQuorum(checkpoint trust.Checkpoint) bool {
	return checkpoint.Raw != nil && m.config.Policy.QuorumMet(checkpoint.Cosignatures)
}

// look fetches the source's view, and looks again before it believes bad news.
func (m *Monitor) look(ctx context.Context, covered bool) (view, error) {
	var stamp *api.Stamp
	var stamped uint64
	if covered {
		stamp, stamped = m.cover(ctx)
	}
	for looks := 0; ; looks++ {
		v, err := m.lookOnce(ctx)
		v.isCovered, v.stamp, v.stamped = covered, stamp, stamped
		rolledBack := v.newest.Size < m.latest.Size && m.openOf(evidence.Rollback) == nil
		neverCosigned := v.cosigned.Raw == nil && m.cosigned == 0 && m.view.asked.IsZero()
		isBadNews := !v.isCopy && (rolledBack || neverCosigned)
		if err != nil || !isBadNews || looks == secondLooks {
			return v, err
		}
		if !m.config.Pause(ctx, secondLookPause) {
			return v, nil
		}
	}
}

// cover asks the log for a manifest of the entries that the monitor has, and for a stamp on its
// checkpoint. Evidence does without whatever the log does not give.
func (m *Monitor) cover(ctx context.Context) (stamp *api.Stamp, size uint64) {
	path := fmt.Sprintf("v1/head?complete=true&covering=%d&since=%[1]d", m.latest.Size)
	if m.config.Policy.NeedsWitnesses() {
		path += "&witnessed=true"
	}
	text, _ := m.fetch(ctx, path)
	bundle, err := api.ParseBundle(text)
	if err != nil || (bundle.Stamp != nil && -m.since(bundle.Stamp.Time) > trust.ClockSkew) {
		return nil, 0
	}
	checkpoint, _ := trust.ParseCheckpoint(bundle.Checkpoint)
	return bundle.Stamp, checkpoint.Size
}

func (m *Monitor) lookOnce(ctx context.Context) (v view, err error) {
	v.asked = m.config.Now()
	if m.config.Policy.NeedsWitnesses() {
		v.other, err = m.fetchCheckpoint(ctx, "checkpoint")
		if err != nil {
			return v, err
		}
	}
	v.newest, err = m.fetchHead(ctx)
	v.live = err == nil
	if m.isStatic(err) {
		v.isCopy = m.isElsewhere()
		v.newest, err = m.fetchCheckpoint(ctx, "checkpoint")
		if err == nil && !m.hasQuorum(v.newest) {
			v.other, _ = m.fetchCheckpoint(ctx, cosignedFile) // a copy need not have one
		}
	}
	if err != nil {
		return v, err
	}
	if v.other.Size > v.newest.Size {
		v.newest, v.other = v.other, v.newest
	}
	if m.hasQuorum(v.newest) {
		v.cosigned = v.newest
	} else if m.hasQuorum(v.other) {
		v.cosigned = v.other
	}
	return v, nil
}

// isElsewhere reports whether the source is not at the log's own URL.
func (m *Monitor) isElsewhere() bool {
	listed, _ := m.config.Policy.Log(m.log.Origin())
	return m.url() != listed.URL
}

// isStatic reports whether fetchHead's error shows that the source has no API. Hosts of static files
// answer a missing one in many ways, so away from the log's own URL any answer will do.
func (m *Monitor) isStatic(err error) bool {
	_, refused := errors.AsType[*api.Error](err)
	answered := refused || errors.Is(err, trust.ErrBadAnswer)
	return api.HasCode(err, api.CodeNotFound) || (answered && !m.view.live && m.isElsewhere())
}

func (m *Monitor) fetchHead(ctx context.Context) (trust.Checkpoint, error) {
	head, err := m.fetch(ctx, "v1/head")
	if err != nil {
		return trust.Checkpoint{}, err
	}
	bundle, err := api.ParseBundle(head)
	if err != nil {
		return trust.Checkpoint{}, trust.ErrBadAnswer.Errorf("the answer to v1/head is not a log's: %w", err)
	}
	return m.openCheckpoint(bundle.Checkpoint)
}
