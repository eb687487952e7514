package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	// recordVersion 2 adds the mark of a fork, a chain's first logged game, what a start follows, rounds, and commits ahead.
	recordVersion = 2
	forkID        = 0
)

// record is the stored form of a job, a fork or a naming.
type record struct {
	Version  int    `json:"version"`
	Operator string `json:"operator"`
	Origin   string `json:"origin"`
	Fork     string `json:"fork,omitempty"`

	request
	Since      time.Time  `json:"since"`
	Tag        []byte     `json:"tag,omitempty"` // bytes, as JSON would alter a string that is not UTF-8
	ClientSeed []byte     `json:"client_seed,omitempty"`
	Document   string     `json:"document,omitempty"`
	Chain      *chainPath `json:"chain,omitempty"`
	LogSize    uint64     `json:"log_size,omitzero"`
	Follows    api.Hash   `json:"follows,omitzero"`
}

func (d *Durable) encode(id int64, r record) (Record, error) {
	r.Version, r.Operator, r.Origin = recordVersion, d.Name(), d.client.Origin()
	data, err := json.Marshal(r)
	return Record{ID: id, Data: data}, err
}

// record reads only fields that never change once the job is queued.
func (j *job) record() record {
	return record{
		request: j.request, Since: j.since, Tag: []byte(j.tag), ClientSeed: []byte(j.clientSeed), Chain: j.chain,
		LogSize: j.repeat.logSize, Follows: j.repeat.follows, Document: j.rules.ownDocument(),
	}
}

var errDamaged = errors.New("is damaged: make the call again from your own records, and drop this one")

func (from Record) decode() (r record, _ error) {
	err := json.Unmarshal(from.Data, &r)
	switch {
	case r.Version > recordVersion:
		return r, fmt.Errorf("stored call %d has format version %d, and this program knows up to %d: upgrade the program",
			from.ID, r.Version, recordVersion)
	case err != nil || r.Version < 1 || (from.ID > forkID && !r.isSoundCall()):
		return record{request: request{Call: callDamaged}, Since: time.Now()}, fmt.Errorf("stored call %d %w", from.ID, errDamaged)
	}
	return r, nil
}

// isSoundCall reports whether the fields agree with each other, as damage may leave the JSON well-formed.
func (r *record) isSoundCall() bool {
	switch hasRules := r.Rules != (api.Hash{}); {
	case r.Call == callDamaged || !slices.Contains(everyCall, r.Call):
		return false
	case r.Call == callCommit && r.Commits != r.Hash:
		return false
	case !hasRules && (r.Call == callCommit || r.AnyVersion):
		return false
	case hasRules && api.RulesID(r.Document) != r.Rules && derive.BuiltinName(r.Rules) == "":
		return false
	}
	return r.Chain == nil || r.Chain.startsAt(r.Seed, r.Bets)
}

// startsAt reports whether the path's links follow from that one. The log would keep a wrong link as evidence.
func (path *chainPath) startsAt(seed string, position int64) bool {
	hash, _ := api.ParseHash(seed) // anything else is not the first link
	want := link{hash, position}
	for i, stored := range path.Links {
		if i > 0 {
			want = link{path.Encoding.Walk(want.Hash, ledger.MaxChainStep), want.Position - ledger.MaxChainStep}
		}
		if stored != want {
			return false
		}
	}
	return len(path.Links) > 0
}

// Call returns the call that a record holds, for a store that no operator has open. It is false for other records.
func (from Record) Call() (call PendingCall, isCall bool, _ error) {
	if from.ID <= forkID {
		return call, false, nil
	}
	r, err := from.decode()
	call = r.asPending(from.ID, r.Since)
	if errors.Is(err, errDamaged) {
		call.Reason, err = err.Error(), nil
	}
	return call, true, err
}

func (d *Durable) restore(from Record) error {
	r, err := from.decode()
	policy := d.client.log.Policy()
	switch {
	case from.ID < forkID:
		d.restoreNaming(from.ID, r)
		return nil
	case errors.Is(err, errDamaged) && from.ID == forkID:
		d.restoreFork(record{Origin: d.client.Origin(), Fork: "the outbox has the mark of a fork, whose reason is damaged"})
		return nil
	case errors.Is(err, errDamaged):
		j := &job{request: r.request, id: from.ID, since: r.Since, storage: promised}
		d.push(j)
		d.refused(j, err, setAside)
		return nil
	case err != nil:
		return err
	case from.ID == forkID:
		d.restoreFork(r)
		return nil
	case r.Operator != d.Name():
		return fmt.Errorf("it holds calls of %s: run as that operator until they are sent, or use another outbox", r.Operator)
	case policy.Age(r.Origin) < policy.Age(d.client.Origin()):
		return fmt.Errorf("it holds calls for the log %s: go back to that log, or trust a policy that lists it below its successor", r.Origin)
	case r.Origin != d.client.Origin():
		d.past.inherited, r.LogSize = r.Origin, 0
	}
	j := &job{request: r.request, chain: r.Chain, id: from.ID, since: r.Since, storage: promised}
	j.tag, j.clientSeed = string(r.Tag), string(r.ClientSeed)
	j.repeat = repeat{logSize: r.LogSize, follows: r.Follows, unsure: true}
	j.rules, err = d.restoreRules(r)
	if err != nil {
		return fmt.Errorf("the rules of stored call %d: %w", from.ID, err)
	}
	d.push(j)
	return nil
}

// restoreFork halts the operator, unless it has moved to another log. Then the first flush removes the mark.
func (d *Durable) restoreFork(r record) {
	d.forkStored = true
	if r.Origin == d.client.Origin() {
		d.halt(trust.ErrFork.Errorf("%s", r.Fork))
		d.outage = d.fork
	}
}

// restoreNaming lets go of one that it cannot use: the log has the round too.
func (d *Durable) restoreNaming(id int64, r record) {
	rules, _ := d.restoreRules(r)
	if _, isKept := d.namings[r.Hash]; isKept || rules == nil || r.Operator != d.Name() || time.Since(r.Since) > namingLife {
		d.erase = append(d.erase, id)
		return
	}
	d.namings[r.Hash] = naming{id: id, round: r.Round, due: r.Since, rules: rules}
}

func (d *Durable) restoreRules(r record) (*rulesFacts, error) {
	if facts := d.known.builtinOrSeen(r.Rules); facts != nil || r.Rules == (api.Hash{}) {
		return facts, nil
	}
	rules, err := derive.Parse([]byte(r.Document))
	if err != nil {
		return nil, err
	}
	d.known.rules[r.Rules] = factsOf(rules)
	return d.known.rules[r.Rules], nil
}
