package witness

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/seedlog/seedlog/internal/verify/trust"
)

// round is one checkpoint, and the cosignatures that it has.
type round struct {
	checkpoint trust.Checkpoint
	signatures map[*member]cosignature
}

func newRound(checkpoint trust.Checkpoint, members []*member) *round {
	r := &round{checkpoint, map[*member]cosignature{}}
	r.gather(members)
	return r
}

func (r *round) gather(members []*member) {
	for _, m := range members {
		if m.signed.line != "" && m.signed.size == r.checkpoint.Size {
			r.signatures[m] = m.signed
		}
	}
}

// runRound asks the witnesses, and waits for those that have been prompt. Later answers still count.
//
// A busy log's checkpoint is published when the wait is over, as the next would replace it before a
// slower witness got in. A lone one is published as soon as it has its quorum, and again with each answer.
func (c *Collector) runRound(ctx context.Context, r *round, asked []*member, busy bool) {
	for _, m := range asked {
		c.ask(ctx, m, r)
	}
	awaited := func(m *member) bool { return m.asking && !m.slow }
	deadline := time.After(patience)
	for waiting := true; waiting && slices.ContainsFunc(asked, awaited); {
		select {
		case <-ctx.Done():
			return
		case <-deadline:
			waiting = false
		case got := <-c.answers:
			c.take(ctx, got)
			if !busy || got.round != r {
				c.publish(ctx, got.round)
			}
		}
	}
	c.publish(ctx, r)
}

// publish stores a round's checkpoint, if it has its quorum and adds to the stored one.
func (c *Collector) publish(ctx context.Context, r *round) {
	c.adoptStored()
	r.gather(c.members) // so that it never has fewer than the stored one
	stored, _ := c.config.Log.Cosigned()
	cosigned, adds := r.checkpoint, false
	for _, m := range c.members {
		if signature, found := r.signatures[m]; found {
			cosigned.Raw = slices.Concat(cosigned.Raw, []byte(signature.line))
			cosigned.Cosignatures = append(cosigned.Cosignatures, trust.Cosignature{Witness: m.Name, Time: signature.time})
			adds = adds || !bytes.Contains(stored.Raw, []byte(signature.line))
		}
	}
	if !adds || cosigned.Size < stored.Size || !c.config.Policy.QuorumMet(cosigned.Cosignatures) {
		return
	}
	err := c.config.Log.SetCosigned(ctx, cosigned)
	if err != nil && !c.storeFails && ctx.Err() == nil {
		c.config.Logger.Error("cannot store a cosigned checkpoint", "error", err)
	}
	c.storeFails = err != nil
}

// adoptStored learns of the cosignatures that an earlier process, or another replica, has got.
func (c *Collector) adoptStored() {
	stored, _ := c.config.Log.Cosigned()
	if bytes.Equal(stored.Raw, c.adopted) {
		return
	}
	c.adopted = stored.Raw
	for _, m := range c.members {
		if m.signed.line != "" && bytes.Contains(stored.Raw, []byte(m.signed.line)) {
			continue
		}
		signature, found := cosignatureIn(stored.Raw, m.Witness)
		if found && !signature.precedes(m.signed) {
			m.signed = signature
			m.signedAt = time.Now()
			m.size = max(m.size, signature.size)
		}
	}
}
