package client

import (
	"bytes"
	"context"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api"
)

// Call is what Operator.Do takes: a Commitment, Naming, Play, Opening, Rotation, Abandonment or LiveSeed.
type Call interface {
	// job makes the checks that need no log.
	job(context.Context, *Operator) (*job, error)
}

// Result is what has become of a Call: a receipt or an error, as from the method for that kind of call.
type Result struct {
	Receipt *api.Receipt
	Draw    *Draw // of a Naming
	Err     error
}

// Do makes many calls at once, and returns the result of each. They are queued together in the order
// given, so they fill their notes and keep that order on each channel. One that is refused stops no other,
// except that a salt stops the reveal of its seed.
func (o *Operator) Do(ctx context.Context, calls ...Call) []Result {
	results, tickets := make([]Result, len(calls)), make([]ticket, len(calls))
	for i, call := range calls {
		if call == nil {
			results[i].Err = badRequest("the call is nil")
			continue
		}
		tickets[i].job, results[i].Err = call.job(ctx, o)
	}
	o.mu.Lock()
	for i := range tickets {
		if results[i].Err == nil {
			tickets[i], results[i].Err = o.enqueue(tickets[i].job)
		}
	}
	o.mu.Unlock()
	var repeats []*Result
	for i, t := range tickets {
		result := &results[i]
		if result.Err == nil {
			result.Receipt, result.Err = o.custody.await(ctx, t)
		}
		if result.Err == nil && t.job.wasLogged && !t.job.isImport {
			repeats = append(repeats, result)
		}
	}
	o.cosign(ctx, repeats)
	for i, t := range tickets {
		if result := &results[i]; result.Err == nil && t.job.Call == callRound {
			result.Draw, result.Err = loggedDraw(t.job, result.Receipt)
		}
	}
	return results
}

func (o *Operator) do(ctx context.Context, call Call) (*api.Receipt, error) {
	result := o.Do(ctx, call)[0]
	return result.Receipt, result.Err
}

// cosign gives repeated calls their receipts with the cosignatures that the policy asks for, where the
// log has those at hand. The receipts are good without them, so it tries only for a moment.
func (o *Operator) cosign(ctx context.Context, repeats []*Result) {
	if len(repeats) == 0 || !o.client.log.Policy().NeedsWitnesses() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, DefaultWait)
	defer cancel()
	sharing := map[*api.Receipt][]*Result{}
	for _, result := range repeats {
		sharing[result.Receipt] = append(sharing[result.Receipt], result)
	}
	var group errgroup.Group
	group.SetLimit(lookupsInFlight)
	for receipt, results := range sharing {
		group.Go(func() error {
			origin, _, _ := strings.Cut(string(receipt.Checkpoint), "\n")
			cosigned, err := o.client.Receipt(ctx, origin, receipt.Index)
			if err == nil && bytes.Equal(cosigned.Entry, receipt.Entry) {
				for _, result := range results {
					result.Receipt = cosigned
				}
			}
			return nil
		})
	}
	_ = group.Wait() // none fails
}
