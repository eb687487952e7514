package client

import (
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon"
)

// A salt is checked against its seed's round, which only the log knows. So a durable operator stores each round that
// it has named until the salt is logged, and can still check that if it is restarted while the log is away.

// namingLife is how long after it was due a round is kept, for a seed whose salt another process has sent.
const namingLife = 24 * time.Hour

// naming is a stored round. Its record has the negated id of the call that named it.
type naming struct {
	id    int64
	round uint64
	due   time.Time
	rules *rulesFacts
}

func (n naming) record(hash api.Hash) record {
	return record{request: request{Hash: hash, Round: n.round, Rules: n.rules.id}, Since: n.due, Document: n.rules.ownDocument()}
}

// noteRound keeps the namings in step with a job that the log has taken.
func (d *Durable) noteRound(j *job) {
	_, isKept := d.namings[j.Hash]
	switch {
	case isKept && (j.startsSalt() || j.reveals() || j.Call == callAbandon):
		d.forgetRound(j.Hash)
	case !isKept && j.Call == callRound:
		if seed, found := d.known.seeds.get(j.Hash); found && !seed.hadTurn {
			d.forgetOldRounds()
			d.namings[j.Hash] = naming{id: -j.id, round: j.draw.Round, due: j.draw.Due, rules: seed.rules}
			d.unstoredNamings = append(d.unstoredNamings, j.Hash)
		}
	}
}

func (d *Durable) forgetRound(hash api.Hash) {
	d.erase = append(d.erase, d.namings[hash].id)
	delete(d.namings, hash)
}

func (d *Durable) forgetOldRounds() {
	if time.Since(d.namingsSwept) < time.Hour {
		return
	}
	d.namingsSwept = time.Now()
	for hash, n := range d.namings {
		if time.Since(n.due) > namingLife {
			d.forgetRound(hash)
		}
	}
}

// checkSalt holds a salt against its seed's stored round, if there is one.
func (d *Durable) checkSalt(j *job) error {
	n, isKept := d.namings[j.Hash]
	if !isKept {
		return nil
	}
	return j.checkSignature(seedFacts{rules: n.rules, round: namedRound{number: n.round}})
}

// isUnchecked reports whether a job's salt may be a beacon's signature, and has yet to be held against a round.
func (d *Durable) isUnchecked(j *job) bool {
	if !j.startsSalt() || j.Force || j.draw.Round != 0 {
		return false
	}
	seed, _ := d.expected(j.Hash)
	if seed.rules == nil {
		_, err := beacon.ParseSignature(j.Salt)
		return err == nil
	}
	return seed.rules.parsed != nil && seed.rules.parsed.NamesBeacon()
}
