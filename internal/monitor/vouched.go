package monitor

import (
	"context"
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// A successor admits a casino's keys before any of them can vouch there. Meanwhile the vouch in an older log answers for a key.

// isVouchedElsewhere gives a notice in place of the finding. A log that is silent, or proves nothing, delays no alert.
func (m *Monitor) isVouchedElsewhere(ctx context.Context, claim evidence.Claim) bool {
	here, _ := m.ledger.Operator(claim.Operator)
	key, _ := evidence.AdmittedAt(here, ledger.Position{Entry: claim.Entry, Line: claim.Line})
	for _, other := range m.others {
		if other.isNewer {
			continue
		}
		log, err := m.connect(other)
		if err != nil {
			continue
		}
		if there, err := log.ProvenOperator(ctx, claim.Operator); err == nil && isVouchedIn(there, key.Key, here) {
			m.notify(KeyVouched, claim, fmt.Sprint(KeyVouched, " ", key.Key),
				"%s vouched for the key %s in the log %s. That key's seeds here are unproven until the earlier key vouches here too.",
				claim.Operator, key.Key, other.origin)
			return true
		}
	}
	return false
}

// isVouchedIn reports whether a key is live there, and undisputed vouches lead to it from one that is the operator's here.
// Those are signatures, which neither log's owner can make.
func isVouchedIn(there ledger.Operator, key api.Key, here ledger.Operator) bool {
	own := map[api.Key]bool{}
	for _, k := range here.Keys {
		own[k.Key] = k.IsLive() && !k.Contested
	}
	for _, k := range there.Keys {
		for _, vouch := range k.Vouches {
			own[vouch.For] = own[vouch.For] || (own[k.Key] && !k.Disputes(vouch.At.Entry))
		}
	}
	return own[key] && slices.ContainsFunc(there.Keys, func(k ledger.Key) bool { return k.Key == key && k.IsLive() })
}
