package client

import (
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
)

// The log passes over a line that it already has. So if a player goes from client seed A to B and
// back to A at one nonce, the third start changes nothing, and B stands. When a start is answered as
// a repeat, the operator therefore reads the seed's starts, and says it again if another has superseded it.

// clockSlack is how far the operator's clock and the log's may be apart.
const clockSlack = 5 * time.Minute

// repeat is what tells a start that is meant anew from one that is merely sent twice.
type repeat struct {
	logSize uint64   // the log's size when the call came in: the call cannot have made an earlier entry
	follows api.Hash // the client digest of the start that was then last in the queue for its seed
	unsure  bool     // an earlier attempt may have reached the log

	again  uint64       // the Again to put in its statement
	answer *api.Receipt // the log has answered with this older entry, so the starts are to be read
}

// startsClientSeed reports whether the call is a start of its own, with a client seed. The start
// within a rotation or an import is never said again, as callers repeat those until they have a receipt.
func (r *request) startsClientSeed() bool { return r.Call == callStart && r.Salt == "" }

// againFor returns the Again of the line that stands for the job, given the seed's starts.
func (j *job) againFor(nonce uint64, starts []ledger.Logged) uint64 {
	var own, standing *ledger.Logged // the last of each at the nonce
	var highest uint64
	for i := range starts {
		start := &starts[i]
		if start.Nonce != nonce {
			continue
		}
		standing = start
		if start.Client == j.Client {
			own = start
			highest = max(highest, start.Again)
		}
	}
	switch {
	case own == nil:
		return j.repeat.again
	case own.Disputed:
		return highest + 1
	case own == standing:
		return own.Again
	case j.mayHaveLogged(own) && standing.Client != j.repeat.follows:
		return own.Again // what superseded it came after this call
	}
	return highest + 1
}

func (j *job) mayHaveLogged(start *ledger.Logged) bool {
	return j.repeat.unsure && start.Entry >= j.repeat.logSize && start.Time.After(j.since.Add(-clockSlack))
}

// resolveRepeat ends a start that was answered as a repeat, or has it sent with a higher Again.
func (o *Operator) resolveRepeat(sent plan, starts []ledger.Logged) {
	j := sent.job
	again, answer := j.againFor(sent.statements[0].Nonce, starts), j.repeat.answer
	if again == j.repeat.again {
		o.finish(j, answer, nil)
		return
	}
	j.repeat.again, j.repeat.answer = again, nil
}
