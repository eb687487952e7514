package client

import (
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Phase is where a seed stands in its life.
type Phase string

// The phases of a seed.
const (
	Next      Phase = "next"      // committed, and not yet known to be in play
	Active    Phase = "active"    // in play; a chain stays so while its links are revealed
	Revealed  Phase = "revealed"  // opened by a reveal
	Retired   Phase = "retired"   // left behind by its channel, and not revealed
	Abandoned Phase = "abandoned" // declared lost or unused, and not revealed
)

// Seed is a seed's history. Every statement in it is proven to be in the log, and to be signed by a
// key of its operator. The methods of one that came from no look-up give nothing.
type Seed struct {
	Hash     api.Hash
	Operator string
	Seq      uint64 // its number on its channel; from Client.Seeds, that in its commit's log
	Phase    Phase
	Skipped  bool // it was logged for a player, and never played

	Commit     Logged
	Round      *Logged  // names the round of the rules' beacon that is the salt
	Starts     []Logged // in the log's order
	Reveal     *Logged  // the first that opens the hash, or a chain's last link
	Mismatches []Logged // reveals that do not open it
	Abandon    *Logged

	// Conflict says how the policy's logs disagree about the seed, or is "".
	Conflict string

	Checkpoint Checkpoint // the state in which the commit's log was read
	// CompleteAsOf is the time before which the logs prove that they had no other statement on the seed
	// or on its operator's keys. It is zero if they gave no such proof.
	CompleteAsOf time.Time
	Pending      bool // the log says that newer statements wait for witnesses

	seed *trust.Seed
}

// Logged is a statement, with where and when the log took it.
type Logged struct {
	api.Statement

	Log      string // the origin of the log that took it
	Entry    uint64 // the entry's index in that log
	Line     int    // the statement's place in the entry, from 0
	Time     time.Time
	Disputed bool // its key is disowned, or disputed from this entry on, and no other key has affirmed it
	Revoked  bool // its key was already revoked, so this is a reveal that opens its hash: the log takes nothing else from such a key
}

// Statements returns all of the seed's statements, in the log's order.
func (s *Seed) Statements() []Logged {
	if !s.isUsable() {
		return nil
	}
	return allLogged(s.seed, s.seed.Statements())
}

func (s *Seed) isUsable() bool { return s != nil && s.seed != nil }

// Bets returns how many bets the seed served, if its operator has signed for that.
func (s *Seed) Bets() (count uint64, counted bool) {
	if !s.isUsable() {
		return 0, false
	}
	return s.seed.Served()
}

// Receipt returns the receipt for the seed's commit.
func (s *Seed) Receipt() *api.Receipt {
	if !s.isUsable() {
		return nil
	}
	return s.seed.Receipt()
}

// Bundle returns what proves offline the seed's history in its commit's log.
func (s *Seed) Bundle() *api.Bundle {
	if !s.isUsable() {
		return nil
	}
	return s.seed.Bundle()
}

// Proof returns the text of a bundle from each log that has the seed, as logcli check reads it.
func (s *Seed) Proof() []byte {
	if !s.isUsable() {
		return nil
	}
	return s.seed.Proof()
}

func seedOf(seed *trust.Seed) *Seed {
	if seed == nil {
		return nil
	}
	return &Seed{
		Hash: seed.Hash, Operator: seed.Operator, Seq: seed.Seq, Phase: Phase(seed.Phase), Skipped: seed.Skipped,
		Commit: *loggedOf(seed, &seed.Commit), Starts: allLogged(seed, seed.Starts), Reveal: loggedOf(seed, seed.Reveal),
		Round: loggedOf(seed, seed.Round()), Mismatches: allLogged(seed, seed.Mismatches), Abandon: loggedOf(seed, seed.Abandon),
		Checkpoint: checkpointOf(seed.Checkpoint), Pending: seed.Pending, Conflict: seed.Conflict, seed: seed,
		CompleteAsOf: asOf(seed.Complete),
	}
}

// AbsentAsOf returns the time before which an ErrNotLogged is proven to hold. It is zero if that is only the log's word.
func AbsentAsOf(err error) time.Time { return asOf(trust.CompletenessOf(err)) }

func asOf(complete trust.Completeness) time.Time {
	if !complete.IsDated() {
		return time.Time{}
	}
	return complete.AsOf
}

func loggedOf(seed *trust.Seed, l *ledger.Logged) *Logged {
	if l == nil {
		return nil
	}
	part, index := seed.Locate(l)
	return &Logged{
		Statement: l.Statement, Log: part.Checkpoint.Origin, Entry: index, Line: l.Line, Time: l.Time, Disputed: l.Disputed, Revoked: l.Revoked,
	}
}

func allLogged(seed *trust.Seed, statements []ledger.Logged) (all []Logged) {
	for i := range statements {
		all = append(all, *loggedOf(seed, &statements[i]))
	}
	return all
}
