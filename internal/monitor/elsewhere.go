package monitor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/evidence"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// askOthersEvery is how often open findings are looked up in the other logs, and a silent log is tried again.
const askOthersEvery = time.Minute

// otherLog is another log of the policy. A seed may have moved there, or have come from there.
type otherLog struct {
	origin   string
	isNewer  bool  // the policy lists it before the monitored log, as it does a successor
	failure  error // of the last look-up
	failedAt time.Time
}

func otherLogs(policy *trust.Policy, own string) (others []*otherLog) {
	isNewer := true
	for _, listed := range policy.Logs {
		origin := listed.Key.Name
		isNewer = isNewer && origin != own
		if origin != own && listed.URL != "" && !slices.ContainsFunc(others, func(o *otherLog) bool { return o.origin == origin }) {
			others = append(others, &otherLog{origin: origin, isNewer: isNewer})
		}
	}
	return others
}

// otherLogError means that a suspect waits for another log to answer.
type otherLogError struct{ error }

func (e otherLogError) Unwrap() error { return e.error }

func (o *otherLog) silence(operator string, hash api.Hash, why error) error {
	return otherLogError{trust.ErrUnreachable.Errorf("%s is not accused until the log %s can be asked about %s: %s",
		operator, o.origin, hash.Short(), why.Error())}
}

func (m *Monitor) connect(other *otherLog) (*remote.Log, error) {
	return remote.New(remote.Config{
		Policy: m.config.Policy.WithoutQuorum(), Origin: other.origin, Transport: m.config.Transport, Now: m.config.Now,
	})
}

// consult makes a look-up in another log, unless one has just failed. A reveal proves itself, so it waits for no witness.
func (m *Monitor) consult(other *otherLog, lookUp func(*remote.Log) error) error {
	if other.failure != nil && m.since(other.failedAt) < askOthersEvery {
		return other.failure
	}
	log, err := m.connect(other)
	if err != nil {
		return err
	}
	other.failure = lookUp(log)
	other.failedAt = m.now()
	return other.failure
}

// askOther looks up an operator's seeds in another log.
func (m *Monitor) askOther(ctx context.Context, other *otherLog, operator string, hashes []api.Hash) (map[api.Hash]*trust.Seed, error) {
	found := map[api.Hash]*trust.Seed{}
	return found, m.consult(other, func(log *remote.Log) error {
		return log.EachSeed(ctx, operator, hashes, func(hash api.Hash, seeds []*trust.Seed) error {
			if len(seeds) > 0 {
				found[hash] = seeds[0]
			}
			return nil
		})
	})
}

// askToAccuse looks up a claim's seed, which may be nil. An old answer may hide a reveal, so a successor
// has to prove that its own is complete, unless it follows a log of 1.0 and may be one too.
func (m *Monitor) askToAccuse(ctx context.Context, other *otherLog, claim evidence.Claim) (there *trust.Seed, _ error) {
	if !other.isNewer || m.ledger.LastManifest() == 0 {
		found, err := m.askOther(ctx, other, claim.Operator, []api.Hash{claim.Hash})
		return found[claim.Hash], err
	}
	err := m.consult(other, func(log *remote.Log) error {
		found, err := remote.Together(log.Thorough()).Find(ctx, claim.Operator, claim.Hash)
		if err != nil {
			return err
		}
		complete := found.Complete
		if len(found.Seeds) > 0 {
			there, complete = found.Seeds[0], found.Seeds[0].Complete
		}
		if !complete.IsProven() {
			return trust.ErrStale.Errorf("it has not proven that its answer is complete and current")
		}
		return nil
	})
	return there, err
}

// mustAnswer reports whether nobody is accused while another log is silent. An operator that can
// still reveal here is not excused by every log that has ever been.
func (m *Monitor) mustAnswer(other *otherLog, s suspect) bool {
	return other.isNewer || m.mayHaveMovedTo(other.origin) || s.Kind.isAboutOrder() || s.Kind == roundLate || s.Kind == signatureMissing
}

// isAnsweredElsewhere asks the other logs before a suspect is accused.
func (m *Monitor) isAnsweredElsewhere(ctx context.Context, claim evidence.Claim, s suspect) (bool, error) {
	if m.answered[answerTo(s.Kind, s)] {
		return true, nil
	}
	var silent error
	for _, other := range m.others {
		there, err := m.askToAccuse(ctx, other, claim)
		if err != nil && m.mustAnswer(other, s) {
			silent = other.silence(claim.Operator, claim.Hash, err)
		}
		if isAnswered, err := m.takeAnswer(ctx, claim, s, there); isAnswered || err != nil {
			return isAnswered, err
		}
	}
	return false, silent
}

const askWhoseKey = "This log's owner may have planted it: ask the operator whose key that is"

// demandUnplanted keeps a suspect waiting while this log's owner may have copied its seed from a newer
// log, or made it up. It is not dismissed, since that log's owner could then clear a cheat.
func (m *Monitor) demandUnplanted(ctx context.Context, claim evidence.Claim, s suspect) error {
	if s.Seed == 0 || len(m.others) == 0 || !m.others[0].isNewer {
		return nil
	}
	here, err := m.provenSeed(ctx, s.Seed)
	if err != nil {
		return err
	}
	for _, other := range m.others {
		if !other.isNewer {
			break
		}
		there, err := m.askToAccuse(ctx, other, claim)
		if err != nil && here.NeedsNewerLogs() {
			return other.silence(here.Operator, here.Hash, err)
		}
		if there != nil && here.SeemsPlanted(there) {
			const planted = "%s is not accused over %s: the log %s has that seed too, and not the key that committed it here. " + askWhoseKey
			return otherLogError{trust.ErrBadAnswer.Errorf(planted, here.Operator, here.Hash.Short(), other.origin)}
		}
	}
	return m.demandAcknowledged(ctx, here)
}

// demandAcknowledged asks of a commit that is out of line that some newer log has its key as the operator's.
func (m *Monitor) demandAcknowledged(ctx context.Context, here *trust.Seed) error {
	if !here.NeedsNewerLogs() {
		return nil
	}
	for _, other := range m.others {
		if !other.isNewer {
			break
		}
		keys, err := m.askKeys(ctx, other, here.Operator)
		if err != nil {
			return other.silence(here.Operator, here.Hash, err)
		}
		if here.IsAcknowledgedBy(keys) {
			return nil
		}
	}
	const unknown = "%s is not accused over %s: no newer log has the key that committed it here. " + askWhoseKey
	return otherLogError{trust.ErrBadAnswer.Errorf(unknown, here.Operator, here.Hash.Short())}
}

// askKeys returns the keys of a name in another log, which may have none.
func (m *Monitor) askKeys(ctx context.Context, other *otherLog, name string) (keys []ledger.Key, _ error) {
	err := m.consult(other, func(log *remote.Log) error {
		operator, err := log.Operator(ctx, name)
		if errors.Is(err, trust.ErrNotLogged) {
			return nil
		}
		keys = operator.Keys
		return err
	})
	return keys, err
}

// takeAnswer reports whether what another log shows, which may be nil, answers a claim. It
// remembers that, since the other log may not last.
func (m *Monitor) takeAnswer(ctx context.Context, claim evidence.Claim, s suspect, there *trust.Seed) (bool, error) {
	if there == nil {
		return false, nil
	}
	here, err := m.history(ctx, s.Seed)
	if err != nil || !claim.IsAnsweredBy(here, there.History, beacons) {
		return false, err
	}
	m.add(suspect{Kind: answered, Entry: s.Entry, Seed: s.Seed, Detail: int64(s.Kind)})
	return true, nil
}

// closeAnsweredElsewhere looks the open findings up in the other logs, now and then.
func (m *Monitor) closeAnsweredElsewhere(ctx context.Context) error {
	if len(m.others) == 0 || m.since(m.askedOthersAt) < askOthersEvery {
		return nil
	}
	m.askedOthersAt = m.now()
	byOperator := map[string][]*Finding{}
	for _, finding := range m.openFindings() {
		// A reveal that comes this late does not clear a copycat, wherever it is logged.
		if finding.Kind.MayBeAnsweredElsewhere(finding.Disputed) && finding.Kind != evidence.Reused {
			byOperator[finding.Operator] = append(byOperator[finding.Operator], finding)
		}
	}
	for _, other := range m.others {
		for _, operator := range slices.Sorted(maps.Keys(byOperator)) {
			if err := m.closeAnsweredIn(ctx, other, byOperator[operator]); err != nil {
				return err
			}
		}
	}
	return nil
}

// closeAnsweredIn takes findings against one operator. A log that is silent leaves them as they are.
func (m *Monitor) closeAnsweredIn(ctx context.Context, other *otherLog, findings []*Finding) error {
	hashes := map[api.Hash]bool{}
	for _, finding := range findings {
		hashes[finding.Hash] = true
	}
	wasSilent := other.failure != nil
	found, err := m.askOther(ctx, other, findings[0].Operator, slices.Collect(maps.Keys(hashes)))
	if err != nil && !wasSilent {
		m.warn(fmt.Errorf("the log %s may answer open findings, but cannot be asked: %w", other.origin, err))
	}
	for _, finding := range findings {
		if !finding.Closed.IsZero() {
			continue
		}
		isAnswered, err := m.takeAnswer(ctx, finding.Claim, finding.cause, found[finding.Hash])
		if err != nil {
			return err
		}
		if isAnswered {
			m.close(finding, "The log %s holds what %s owed for %s.", other.origin, finding.Operator, finding.Hash.Short())
		}
	}
	return nil
}
