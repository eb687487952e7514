package monitor

import (
	"iter"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/beacon/bls"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify"
)

// The replay screens the statements about seeds whose rules have a beacon, so that an honest table's
// games leave nothing on the docket. It fetches nothing, and reads nothing for an operator without such rules.

// maxUnchecked is how many signatures wait to be checked together, unless a commit comes first.
const maxUnchecked = 4096

var beacons beacon.Verifier = bls.Verifier{}

// ruledBeacon is what a rules document says of its beacon. It is stored as JSON.
type ruledBeacon struct {
	Chain      beacon.Chain
	NeedsRound bool
}

// unchecked is a logged signature, with the suspect that it gives if it is false.
type unchecked struct {
	chain beacon.Chain
	round beacon.Round
	suspect
}

func (r *replayer) noteBeacon(operator string, published *api.Statement) {
	rules, err := derive.Parse([]byte(published.Document))
	if err != nil {
		return
	}
	if chain, ok := rules.Beacon(); ok {
		counted := r.tallyOf(operator)
		if counted.Beacons == nil {
			counted.Beacons = map[api.Hash]ruledBeacon{}
		}
		counted.Beacons[published.Rules] = ruledBeacon{chain, rules.NamesBeacon()}
	}
}

// screening is a new statement about a seed whose rules have a beacon.
type screening struct {
	*replayer
	ledger.Draw
	ruledBeacon

	seed ledger.SeedID
	line int
}

func (c screening) suspect(kind suspicion, detail int64) {
	c.replayer.suspect(kind, c.line, c.seed, detail)
}

func (c screening) due() int64 { return c.Chain.Due(c.Round).UnixMilli() }

// screenDraw reports whether the statement is about a seed that has a beacon's round.
func (r *replayer) screenDraw(note *api.Note, line int, outcome *ledger.Outcome, taken int64) bool {
	s, counted := &note.Statements[line], r.tallies[note.Signer]
	if (outcome.Round == 0 && s.Salt == "") || counted == nil || counted.Beacons == nil {
		return false
	}
	c := screening{replayer: r, Draw: r.ledger.Draw(outcome.Seed), seed: outcome.Seed, line: line}
	var hasBeacon bool
	if c.ruledBeacon, hasBeacon = counted.Beacons[c.Rules.ID]; !hasBeacon {
		return false
	}
	if outcome.Round == 0 {
		if c.NeedsRound {
			c.lacksTimelyRound(note.Signer, s)
		}
		return false
	}
	switch s.Kind {
	case api.KindRound:
		if since := r.owed[c.seed].since; outcome.Revealed || (since != 0 && since <= taken) {
			c.namedOutOfTurn()
		}
		c.named(note.Signer, s, outcome, taken)
	case api.KindStart:
		if ledger.IsImport(s) {
			c.cameDrawn(note.Signer, s.Hash)
		}
		c.started(s.Salt, outcome)
	case api.KindReveal:
		if outcome.IsChain && outcome.Opened && c.IsAbandoned { // it may have been called off until now
			c.suspect(roundLate, 0)
		}
		if outcome.IsChain || outcome.Mismatch {
			return true
		}
		c.revealed(note.Signer, s, taken)
	case api.KindAbandon:
		if outcome.IsChain && !c.HasLink && s.Reason == api.Unused {
			c.calledOff(note.Signer, s.Hash)
		}
		if c.IsRenamed || r.cursor.LastTime >= c.due() {
			c.suspect(drawDiscarded, 0)
		}
	}
	// An earlier seed may get its round later than this one, so each statement looks again.
	for _, earlier := range r.namedBefore(c.seed, c.Rules.ID) {
		if c.IsRenamed || earlier.IsRenamed || c.Round <= earlier.Round {
			c.suspect(roundOutOfOrder, 0)
		}
		break
	}
	return true
}

// lacksTimelyRound takes a round that is due already, or a salt that has none. If it came with its seed from
// elsewhere that is no finding, but a cheat could claim the same.
func (c screening) lacksTimelyRound(operator string, s *api.Statement) {
	c.suspect(roundLate, 0)
	if ledger.IsImport(s) || ((s.Carried || s.Salt != "") && c.seed.Commit().Entry == uint64(c.at.Entry)) {
		c.cameDrawn(operator, s.Hash)
	}
}

// cameDrawn takes the operator's word that a seed was drawn before it came to the log.
func (c screening) cameDrawn(operator string, hash api.Hash) {
	c.notifyDaily(DrawImported, operator, c.line, hash, "",
		"%s committed %s in entry %d, when by its own word it was drawn already. An import or a move from another log would explain it. "+
			"This log alone proves no bet on it. Others that day get no notice.", operator, hash.Short(), c.seed.Commit().Entry)
}

// namedOutOfTurn takes the round of a seed that is owed or revealed already. A later seed may be over by then, and not look back again.
func (c screening) namedOutOfTurn() {
	later := c.seed
	for range ledger.MaxAhead {
		if later = c.ledger.Beside(later, 1); later == 0 {
			return
		}
		if draw := c.ledger.Draw(later); draw.Rules.ID == c.Rules.ID && draw.Round != 0 && draw.Round <= c.Round {
			c.replayer.suspect(roundOutOfOrder, c.line, later, 0)
			return
		}
	}
}

func (c screening) named(operator string, naming *api.Statement, outcome *ledger.Outcome, taken int64) {
	due := c.Chain.Due(naming.Round).UnixMilli()
	if outcome.Renamed {
		c.suspect(roundChanged, 0)
	}
	if c.cursor.LastTime >= due {
		c.lacksTimelyRound(operator, naming)
	}
	if c.Start != nil && c.Start.Before(outcome.First) {
		c.suspect(falseSignature, 0)
	}
	if c.Rules.Envelope.Kind == derive.Chain || outcome.Revealed {
		c.suspect(signatureMissing, max(taken, due))
	} else {
		c.suspect(unrevealed, max(taken, due))
	}
}

func (c screening) started(salt string, outcome *ledger.Outcome) {
	if salt == "" {
		return
	}
	if !outcome.Revealed && c.Rules.Envelope.Kind != derive.Chain {
		c.salted[c.seed] = true
	}
	signature, isSignature := verify.ShownSignature(salt)
	if !isSignature {
		c.suspect(falseSignature, 0)
		return
	}
	s := c.at
	s.Kind, s.Line, s.Seed = falseSignature, uint8(c.line), c.seed
	c.pending.signatures = append(c.pending.signatures, unchecked{c.Chain, beacon.Round{Number: c.Round, Signature: signature}, s})
	if len(c.pending.signatures) == maxUnchecked {
		c.checkSignatures()
	}
}

// revealed takes a pair's good reveal.
func (c screening) revealed(operator string, reveal *api.Statement, taken int64) {
	wasSalted := c.salted[c.seed]
	delete(c.salted, c.seed)
	if reveal.Bets == 0 {
		c.calledOff(operator, reveal.Hash)
	} else if !wasSalted {
		c.suspect(signatureMissing, max(taken, c.due()))
	}
}

// calledOff takes the operator's word that a seed served no bets.
func (c screening) calledOff(operator string, hash api.Hash) {
	if c.quotas[quota{kinds[roundOutOfOrder], operator, false}]+c.quotas[quota{kinds[roundOutOfOrder], operator, true}] > 0 {
		c.suspectOf(operator, news, c.line, 0, 0) // it may answer the finding of a later seed
	}
	// A table that was down does the same as one that dislikes a result, so this is no finding.
	if seen := min(c.cursor.LastTime, c.latest); seen >= c.due() {
		c.notifyDaily(DrawVoided, operator, c.line, hash, "",
			"%s gave up %s with no bets in entry %d, %s after its round was due. An outage would explain it, and so would a result "+
				"that the operator disliked: whoever had bet on it should check that bet. Others that day get no notice.",
			operator, hash.Short(), c.at.Entry, time.Duration(seen-c.due())*time.Millisecond)
	}
}

// namedBefore lists the earlier seeds of a channel that have a round under some rules, the nearest first.
func (m *Monitor) namedBefore(seed ledger.SeedID, rules api.Hash) iter.Seq2[ledger.SeedID, ledger.Draw] {
	return func(yield func(ledger.SeedID, ledger.Draw) bool) {
		earlier := seed
		for range ledger.MaxAhead {
			if earlier = m.ledger.NamedBefore(earlier); earlier == 0 {
				return
			}
			if draw := m.ledger.Draw(earlier); draw.Rules.ID == rules && !yield(earlier, draw) {
				return
			}
		}
	}
}

// checkSignatures puts the false ones of the waiting signatures on the docket.
func (m *Monitor) checkSignatures() {
	rounds := map[beacon.Chain][]beacon.Round{}
	for _, u := range m.pending.signatures {
		rounds[u.chain] = append(rounds[u.chain], u.round)
	}
	signed := map[beacon.Chain][]bool{}
	for chain, ofChain := range rounds {
		signed[chain], _ = beacons.Verify(chain, ofChain) // a key that is no point makes no signature false
	}
	for _, u := range m.pending.signatures {
		if answers := signed[u.chain]; len(answers) > 0 {
			if !answers[0] {
				m.add(u.suspect)
			}
			signed[u.chain] = answers[1:]
		}
	}
	m.pending.signatures = nil
}
