package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Operator returns the keys of a name.
func (l *Log) Operator(ctx context.Context, name string) (operator ledger.Operator, _ error) {
	if err := api.CheckName(name); err != nil {
		return operator, err
	}
	var absent error
	err := l.inquire(ctx, "v1/operators/"+name, url.Values{}, func(q *inquiry, x *trust.Excerpt) (err error) {
		absent = nil
		if operator, err = x.Operator(name); !errors.Is(err, trust.ErrNotLogged) {
			return err
		}
		complete := x.Completeness()
		q.weigh(&complete, true)
		absent = trust.ErrNotLogged.Absentf(complete, "%s%s", err.Error(), complete.OfNone())
		return nil
	})
	return operator, cmp.Or(err, absent)
}

// AboutName returns the entries on a name's keys, with the games that it has added, for a caller that reads them itself.
func (l *Log) AboutName(ctx context.Context, name string) (*trust.Excerpt, error) {
	return l.excerpt(ctx, "v1/operators/"+name, nil, nil)
}

// ProvenOperator is Operator for a caller that acts on there being no revocation. It fails unless the log's index proves that.
func (l *Log) ProvenOperator(ctx context.Context, name string) (operator ledger.Operator, _ error) {
	var complete trust.Completeness
	err := l.Thorough().inquire(ctx, "v1/operators/"+name, url.Values{}, func(q *inquiry, x *trust.Excerpt) (err error) {
		operator, err = x.Operator(name)
		complete = x.Completeness()
		q.weigh(&complete, true)
		return err
	})
	if err == nil && !complete.IsProven() {
		err = trust.ErrBadAnswer.Errorf("the log does not prove that it shows all about the keys of %s", name)
	}
	return operator, err
}

// Operators returns every name and its keys, the registrar first.
func (l *Log) Operators(ctx context.Context) (all []ledger.Operator, err error) {
	for from := uint64(0); ; {
		x, err := l.excerpt(ctx, "v1/operators", url.Values{"from": {strconv.FormatUint(from, 10)}}, nil)
		if err != nil {
			return nil, err
		}
		page, err := x.Operators()
		if err != nil {
			return nil, err
		}
		// A page also names operators that merely share an entry with its own. The copy that
		// holds the most is from the operator's own page.
		for _, operator := range page {
			if i := slices.IndexFunc(all, func(o ledger.Operator) bool { return o.Name == operator.Name }); i < 0 {
				all = append(all, operator)
			} else if keyEvents(operator) > keyEvents(all[i]) {
				all[i] = operator
			}
		}
		if x.Bundle.More <= from {
			return all, nil
		}
		from = x.Bundle.More
		if from > uint64(len(all)) { // or a log could turn empty pages for ever
			return nil, trust.ErrBadAnswer.Errorf("the log says that it has listed %d operators, but has shown %d", from, len(all))
		}
	}
}

func keyEvents(operator ledger.Operator) (count int) {
	for _, key := range operator.Keys {
		count += 1 + len(key.Vouches) + len(key.Revocations)
		for _, revocation := range key.Revocations {
			if revocation.Restored != nil {
				count++
			}
		}
	}
	return count
}

// KeyReport is what a list of keys says of one.
type KeyReport struct {
	Name         string  `json:"name"`
	Key          api.Key `json:"key"`
	Admitted     uint64  `json:"admitted"`
	Revoked      *uint64 `json:"revoked,omitempty"`
	DisputedFrom *uint64 `json:"disputed_from,omitempty"`
	Disowned     *uint64 `json:"disowned,omitempty"`
	Unvouched    bool    `json:"unvouched,omitempty"`
	Contested    bool    `json:"contested,omitempty"`
}

// ReportKey describes a key.
func ReportKey(key ledger.Key) KeyReport {
	r := KeyReport{
		Name: key.Name, Key: key.Key, Admitted: key.Admitted.Entry,
		Unvouched: !key.Vouched && key.Name != api.Registrar, Contested: key.Contested,
	}
	if key.Revoked != nil {
		r.Revoked = new(key.Revoked.Entry)
		if key.Disputes(key.Revoked.Entry) {
			r.DisputedFrom = new(key.DisputedFrom)
		}
	}
	if key.Disowned != nil {
		r.Disowned = new(key.Disowned.Entry)
	}
	return r
}

func (r KeyReport) String() string {
	text := fmt.Sprintf("%s  admitted in entry %d", r.Key, r.Admitted)
	if r.Disowned != nil {
		return fmt.Sprintf("%s, disowned in entry %d", text, *r.Disowned)
	}
	if r.Revoked != nil {
		text += fmt.Sprintf(", revoked in entry %d", *r.Revoked)
	}
	if r.DisputedFrom != nil {
		text += fmt.Sprintf(", disputed from entry %d", *r.DisputedFrom)
	}
	switch {
	case r.Contested:
		return text + ", not vouched for by the name's live keys"
	case r.Unvouched:
		return text + ", not vouched for"
	}
	return text
}

// Freezes tells when the log has said that it is frozen.
func (l *Log) Freezes(ctx context.Context) (ledger.Freezes, error) {
	x, err := l.excerpt(ctx, "v1/operators/"+api.Registrar, nil, nil)
	if err != nil {
		return ledger.Freezes{}, err
	}
	return x.Freezes()
}
