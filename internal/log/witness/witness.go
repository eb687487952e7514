// Package witness has a log's checkpoints cosigned by the witnesses of its policy. It runs beside
// the sequencer, which never waits for it.
package witness

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	requestTimeout = 3 * time.Second
	// minInterval spares the witnesses: a busy log signs hundreds of checkpoints a second.
	minInterval = 100 * time.Millisecond
	// stragglerWait is how long a round waits for further witnesses once it has its quorum.
	stragglerWait = 200 * time.Millisecond
	retryInterval = time.Second
	// refreshInterval renews the cosignatures of an idle log, whose times show that it is current.
	refreshInterval = 10 * time.Minute
)

// Collector gathers cosignatures for one log.
type Collector struct {
	log       *log.Log
	policy    *trust.Policy
	logger    *slog.Logger
	witnesses []*member
}

type member struct {
	client
	busy    sync.Mutex // held during a request, and guards the rest
	failing bool
	last    cosignature
}

// cosignature is kept, so that a later round has a slow witness's and need not ask a quick one again.
type cosignature struct {
	size uint64
	line string
	at   time.Time
}

// New returns a collector for the policy's witnesses that have a URL.
func New(opened *log.Log, policy *trust.Policy, logger *slog.Logger) *Collector {
	c := &Collector{log: opened, policy: policy, logger: logger}
	for _, witness := range policy.Witnesses {
		if witness.URL != "" {
			c.witnesses = append(c.witnesses, &member{client: client{Witness: witness, log: opened}})
		}
	}
	return c
}

// Check runs a first round, before the log takes any entry. It fails if a witness has cosigned what
// the database lacks. A witness that cannot be reached does not keep the log from starting.
func (c *Collector) Check(ctx context.Context) error {
	latest, _ := c.log.Latest()
	var behind error
	for _, failure := range c.round(ctx, latest, requestTimeout).failures {
		if _, ok := errors.AsType[*log.BehindError](failure); ok {
			behind = failure
		}
	}
	return behind
}

// Run keeps the newest checkpoint cosigned until the context ends.
//
// A witness's word that the log is behind carries no signature. So, unlike Check, Run only reports
// it: one faulty witness must not be able to stop a running log.
func (c *Collector) Run(ctx context.Context) {
	for len(c.witnesses) > 0 && ctx.Err() == nil {
		earliest := time.After(minInterval)
		latest, superseded := c.log.Latest()
		again := refreshInterval
		if c.round(ctx, latest, stragglerWait).signatures < len(c.witnesses) {
			again = retryInterval
		}
		select {
		case <-ctx.Done():
		case <-time.After(again):
		case <-superseded:
			<-earliest
		}
	}
}

type outcome struct {
	signatures int
	failures   []error
}

type answer struct {
	line string
	err  error
}

// round offers a checkpoint to each witness that is not still busy with an earlier one, and
// publishes it each time a cosignature adds to a quorum.
func (c *Collector) round(ctx context.Context, checkpoint trust.Checkpoint, patience time.Duration) (result outcome) {
	answers, asked := make(chan answer, len(c.witnesses)), 0
	for _, w := range c.witnesses {
		if w.busy.TryLock() {
			asked++
			go func() {
				line, err := c.ask(ctx, w, checkpoint)
				w.busy.Unlock()
				answers <- answer{line, err}
			}()
		}
	}
	signed := slices.Clone(checkpoint.Raw)
	var enough <-chan time.Time
	for range asked {
		var got answer
		select {
		case <-enough:
			return result
		case got = <-answers:
		}
		if got.err != nil {
			result.failures = append(result.failures, got.err)
			continue
		}
		signed, result.signatures = append(signed, got.line...), result.signatures+1
		cosigned, err := c.policy.OpenCheckpoint(slices.Clip(signed))
		if err != nil {
			continue // no quorum yet
		}
		if err := c.publish(ctx, cosigned); err != nil && ctx.Err() == nil {
			c.logger.Error("cannot store a cosigned checkpoint", "error", err)
			return outcome{}
		}
		if enough == nil {
			enough = time.After(patience)
		}
	}
	return result
}

// publish replaces a checkpoint by the same one only for a new cosignature, and never for fewer.
func (c *Collector) publish(ctx context.Context, cosigned trust.Checkpoint) error {
	if current, exists := c.log.Cosigned(); exists && current.Size == cosigned.Size {
		if old, err := c.policy.OpenCheckpoint(current.Raw); err == nil && !improves(cosigned.Cosignatures, old.Cosignatures) {
			return nil
		}
	}
	return c.log.SetCosigned(ctx, cosigned)
}

func improves(fresh, old []trust.Cosignature) bool {
	return len(fresh) >= len(old) && slices.ContainsFunc(fresh, func(c trust.Cosignature) bool { return !slices.Contains(old, c) })
}

func (c *Collector) ask(parent context.Context, w *member, checkpoint trust.Checkpoint) (string, error) {
	if w.last.size == checkpoint.Size && time.Since(w.last.at) < refreshInterval {
		return w.last.line, nil
	}
	ctx, cancel := context.WithTimeout(parent, requestTimeout)
	defer cancel()
	line, err := w.cosign(ctx, checkpoint)
	if err == nil {
		w.last = cosignature{checkpoint.Size, line, time.Now()}
	}
	source := "the witness " + w.Name
	if conflict, ok := errors.AsType[conflictError](err); ok {
		err = &log.BehindError{Size: checkpoint.Size, Signed: conflict.size, Source: source}
	} else if ahead, ok := errors.AsType[aheadError](err); ok {
		if err := c.log.Refresh(ctx); err != nil {
			return "", err
		}
		latest, _ := c.log.Latest()
		if latest.Size >= ahead.size {
			return "", ahead // another replica got there first, which is no fault
		}
		err = &log.BehindError{Size: latest.Size, Signed: ahead.size, Source: source}
	}
	switch failing := err != nil; {
	case failing == w.failing || parent.Err() != nil:
	case failing:
		c.logger.Warn("a witness does not cosign", "witness", w.Name, "error", err)
	default:
		c.logger.Info("a witness cosigns again", "witness", w.Name)
	}
	w.failing = err != nil
	return line, err
}
