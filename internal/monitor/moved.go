package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// A frozen log says nothing more of its open seeds, and its successor need never mention them. So its
// monitor asks there, again and again, whether one has been left behind or given another salt or round.

const (
	// seedsPerPatrol is how many open seeds are looked up every askOthersEvery. Each may take a request.
	seedsPerPatrol = 512
	// firstSeeds is how far into a successor's channel a played seed is looked for. Those that are passed over there are its own findings.
	firstSeeds = 4
)

// patrol goes round the seeds that were open at a freeze.
type patrol struct {
	freeze    uint64          // its entry, or 0 while the seeds are not listed
	seeds     []ledger.SeedID // the next to be looked up comes first
	lastAt    time.Time
	suspected map[answer]bool // the seeds that it has made suspects of
}

// successors returns the logs in which the seeds of this one may have gone on.
func (m *Monitor) successors() []*otherLog {
	return slices.DeleteFunc(slices.Clone(m.others), func(other *otherLog) bool {
		isNamed := m.freezes.Successor != nil && m.mayHaveMovedTo(other.origin)
		return !m.freezes.IsFrozen() || (!other.isNewer && !isNamed)
	})
}

// followMoves makes suspects of some open seeds that a successor bears witness against.
func (m *Monitor) followMoves(ctx context.Context) error {
	p := &m.patrol
	if len(m.successors()) == 0 || m.since(p.lastAt) < askOthersEvery {
		return nil
	}
	if freeze := m.freezes.Spans[len(m.freezes.Spans)-1].From; p.freeze != freeze {
		p.freeze, p.seeds, p.suspected = freeze, m.ledger.OpenSeeds(), map[answer]bool{}
		rand.Shuffle(len(p.seeds), func(i, j int) { p.seeds[i], p.seeds[j] = p.seeds[j], p.seeds[i] }) // or --once would always take the same
	}
	p.lastAt = m.now()
	var failure error
	for range min(len(p.seeds), seedsPerPatrol) {
		isOpen, err := m.followSeed(ctx, p.seeds[0])
		if isOpen {
			p.seeds = append(p.seeds, p.seeds[0])
		}
		p.seeds = p.seeds[1:]
		if failure = err; err != nil {
			break
		}
	}
	if len(m.pending.suspects)+len(m.pending.docket) > 0 {
		return cmp.Or(m.commit(ctx), failure)
	}
	return failure
}

// followSeed reports whether a seed has to be looked up again.
func (m *Monitor) followSeed(ctx context.Context, id ledger.SeedID) (isOpen bool, _ error) {
	news, err := m.newsOf(ctx, id)
	if err != nil {
		return true, err
	}
	if news.retried != nil {
		m.roundRetried(news.retried)
	}
	s := suspect{Line: byMove, Entry: uint32(id.Commit().Entry), Operator: m.idOf(m.ledger.OwnerOf(id)), Seed: id}
	for _, kind := range evidence.KindsAcrossLogs {
		if news.faults[kind] != nil && err == nil {
			s.Kind = suspicion(slices.Index(kinds[:], kind))
			err = m.suspectByMove(ctx, s)
		}
	}
	if news.next != nil && err == nil {
		s.Kind, s.Detail = unrevealed, news.passedAt.UnixMilli()
		err = m.suspectByMove(ctx, s)
	}
	return !news.isRevealed || len(news.faults) > 0, err
}

// roundRetried gives one notice for an operator and a freeze, as a whole queue may be named again.
func (m *Monitor) roundRetried(seed *trust.Seed) {
	about := evidence.Claim{Operator: seed.Operator, Hash: seed.Hash, Entry: seed.Commit.Entry, Line: seed.Commit.Line}
	m.notify(RoundRetried, about, fmt.Sprint(seed.Operator, " ", RoundRetried, " ", m.patrol.freeze),
		"%s named another round for %s after the move. A retry would explain it, and so would a result that the operator disliked: "+
			"no bet on it can be proven. Its other seeds get no notice.", seed.Operator, seed.Hash.Short())
}

// suspectByMove adds a suspect once. If it is a finding already, the successor may have news of its keys.
func (m *Monitor) suspectByMove(ctx context.Context, s suspect) error {
	isSame := func(other suspect) bool { return other.Kind == s.Kind && other.Seed == s.Seed && other.Line == byMove }
	switch finding := m.open[m.claimOf(s).ID()]; {
	case finding != nil && isSame(finding.cause):
		return m.weighAgain(ctx, finding)
	case finding == nil && !m.patrol.suspected[answerTo(s.Kind, s)] && !slices.ContainsFunc(m.suspects, isSame):
		m.patrol.suspected[answerTo(s.Kind, s)] = true
		m.add(s)
	}
	return nil
}

// seedNews is what the successors show of an open seed.
type seedNews struct {
	isRevealed bool                          // it is a pair, and over
	faults     map[evidence.Kind]*trust.Seed // its part in a log that gives it another salt or round, or a false signature
	next       *trust.Seed                   // a later seed of its channel that was played while it is owed
	passedAt   time.Time
	retried    *trust.Seed // the seed itself, if it has another round there that is no finding
}

func (m *Monitor) newsOf(ctx context.Context, id ledger.SeedID) (news seedNews, _ error) {
	here, err := m.provenSeed(ctx, id)
	if err != nil {
		return news, err
	}
	isOwed := m.ledger.LacksReveal(id)
	news.faults = map[evidence.Kind]*trust.Seed{}
	for _, other := range m.successors() {
		found, err := m.askOther(ctx, other, here.Operator, []api.Hash{here.Hash})
		if err != nil {
			return news, other.silence(here.Operator, here.Hash, err)
		}
		there := found[here.Hash]
		if there == nil {
			continue
		}
		joined := trust.Join([]*trust.Seed{here, there})
		for _, kind := range evidence.KindsAcrossLogs {
			if isShown(kind, joined.History) && !isShown(kind, here.History) {
				news.faults[kind] = there
			}
		}
		if here.HasOneRound() && !joined.HasOneRound() && news.faults[evidence.RoundChanged] == nil {
			news.retried = here
		}
		news.isRevealed = news.isRevealed || (joined.Reveal != nil && here.Envelope.Kind != derive.Chain)
		isOwed = isOwed && joined.Reveal == nil && (there.IsCarriedAlone() || joined.Conflict != "") // or that log's monitor follows it
	}
	for _, other := range m.successors() {
		if isOwed && news.next == nil {
			if news.next, err = m.nextPlayed(ctx, other, here); err != nil {
				return news, other.silence(here.Operator, here.Hash, err)
			}
		}
	}
	if news.next != nil {
		news.passedAt = here.PassedOverBy(news.next).Time
	}
	return news, nil
}

// nextPlayed returns the first seed that was played in another log in place of this one, or nil.
func (m *Monitor) nextPlayed(ctx context.Context, other *otherLog, here *trust.Seed) (*trust.Seed, error) {
	log, err := m.connect(other)
	if err != nil {
		return nil, err
	}
	for next, err := range log.Channel(ctx, here.Operator, here.Commit.Channel, 0) {
		if errors.Is(err, trust.ErrNotLogged) || (err == nil && next.Commit.Seq >= firstSeeds) {
			break
		} else if err != nil {
			return nil, err
		}
		copyOf, isCopy := m.ledger.Seed(m.ledger.FindOwn(here.Operator, next.Hash))
		if here.PassedOverBy(next) != nil && (!isCopy || here.Commit.Before(copyOf.Commit)) {
			return next, nil
		}
	}
	return nil, nil
}

// provenSeed returns a seed as a look-up would show it.
func (m *Monitor) provenSeed(ctx context.Context, id ledger.SeedID) (*trust.Seed, error) {
	bundle, err := m.prove(ctx, m.latest, m.ledger.AppendProofEntries(nil, id))
	if err != nil {
		return nil, err
	}
	excerpt, err := m.config.Policy.WithoutQuorum().OpenBundle(bundle)
	if err != nil {
		return nil, err
	}
	at, operator := id.Commit(), m.ledger.OwnerOf(id)
	hash := excerpt.Entry(at.Entry).Statements[at.Line].Hash
	found, err := excerpt.Seeds(operator, []api.Hash{hash}, nil)
	if err != nil {
		return nil, err
	}
	return found[hash][0], nil
}

// addLater completes the evidence against a suspect that a successor has raised.
func (m *Monitor) addLater(ctx context.Context, file *evidence.File, s suspect) error {
	news, err := m.newsOf(ctx, s.Seed)
	if err != nil {
		return err
	}
	later := news.next
	if s.Kind != unrevealed {
		later = news.faults[file.Kind]
	}
	if later == nil {
		return evidence.UnfoundedError("no successor in the policy bears it out")
	}
	file.Later = later.Bundle().Marshal()
	return nil
}
