package client_test

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/logtest"
)

// records is a store that keeps what it is given.
type records []client.Record

func (r *records) Load(_ context.Context, visit func(client.Record) error) error {
	for _, record := range *r {
		if err := visit(record); err != nil {
			return err
		}
	}
	return nil
}

func (r *records) Update(_ context.Context, add []client.Record, _ []int64) error {
	*r = append(*r, add...)
	return nil
}

// offline opens operators whose log never answers.
type offline struct {
	log *logtest.Log
	key *logtest.Operator
}

func newOffline(t testing.TB) offline {
	log := logtest.Start(t)
	return offline{log, log.NewKey("casino")}
}

func (o offline) open(t testing.TB, store *records) (*client.Durable, error) {
	log, err := client.New(o.log.PolicyText, client.Options{Transport: &wire{intercept: down}})
	must(t, err)
	return client.NewDurable(t.Context(), log, o.key, store, patient)
}

// stored returns the records of a commit under built-in rules, one under the casino's own, and a chain's link.
func (o offline) stored(t testing.TB) (store records) {
	classic, err := client.LoadRules("classic")
	must(t, err)
	own, err := client.ParseRules(bytes.Replace(classic.Document(), []byte("classic"), []byte("our-own"), 1))
	must(t, err)
	_, first := client.NewSeed(classic)
	_, second := client.NewSeed(own)
	link, end := client.NewSeed(classic)
	d, err := o.open(t, &store)
	must(t, err)
	d.Do(t.Context(), client.Commitment{Hash: first, Rules: classic, Tag: "a"}, client.Commitment{Hash: second, Rules: own, Tag: "b"},
		client.Opening{Hash: end, Seed: link, Bets: 1})
	must(t, d.Close())
	return store
}

func TestDamageThatLeavesTheJSONWholeStopsNoOtherCall(t *testing.T) {
	t.Parallel()
	o := newOffline(t)
	sound := o.stored(t)
	for name, damage := range map[string]struct {
		record int
		after  string // the text before the byte that changes
	}{
		"the kind of call":   {0, `"call":"`},
		"the hash":           {0, `"commits":"`},
		"the id of rules":    {0, `"rules":"`},
		"the name of a key":  {0, `"rule`},
		"the rules":          {1, `our-`},
		"a link in its path": {2, `"links":[{"hash":"`},
	} {
		store := slices.Clone(sound)
		data := bytes.Clone(store[damage.record].Data)
		at := bytes.Index(data, []byte(damage.after)) + len(damage.after)
		data[at] = map[bool]byte{false: '0', true: '1'}[data[at] == '0']
		store[damage.record].Data = data
		d, err := o.open(t, &store)
		must(t, err)
		if status := d.Status(); status.Pending != 3 || status.ParkedCount != 1 || status.Parked[0].Call != "damaged" {
			t.Errorf("after damage to %s, the status is %+v", name, status)
		}
		must(t, d.Close())
	}
}

func TestADamagedMarkOfAForkStillHalts(t *testing.T) {
	t.Parallel()
	d, err := newOffline(t).open(t, &records{{ID: 0, Data: []byte(`{"vers`)}})
	must(t, err)
	defer d.Close()
	if fork := d.Status().Fork; !strings.Contains(fork, "damaged") {
		t.Errorf("the fork is %q", fork)
	}
}

func FuzzRecord(f *testing.F) {
	o := newOffline(f)
	for _, record := range o.stored(f) {
		f.Add(record.Data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		record := client.Record{ID: 1, Data: data}
		listed, _, unreadable := record.Call()
		d, err := o.open(t, &records{record})
		if err != nil {
			if unreadable == nil && listed.Call == "damaged" {
				t.Errorf("a damaged call keeps the outbox shut: %v", err)
			}
			return
		}
		defer d.Close()
		var kinds []string
		must(t, d.Pending(client.Selection{All: true}, func(call client.PendingCall) error {
			kinds = append(kinds, call.Call)
			return nil
		}))
		if !slices.Equal(kinds, []string{listed.Call}) {
			t.Errorf("the file lists a %s, and the outbox holds %v", listed.Call, kinds)
		}
	})
}

func FuzzParseDeadline(f *testing.F) {
	f.Add("10m")
	f.Add("2027-01-02T15:04:05Z")
	f.Fuzz(func(t *testing.T, text string) {
		if by, within, err := client.ParseDeadline(text); within < 0 || (within > 0 && (err != nil || !by.IsZero())) {
			t.Errorf("%q gives the time %v and the span %v", text, by, within)
		}
	})
}
