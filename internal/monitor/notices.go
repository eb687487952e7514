package monitor

import (
	"cmp"
	"fmt"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// maxNoticed bounds the keys of notices that a long replay remembers.
const maxNoticed = 1 << 12

func (r *replayer) about(operator string, line int) evidence.Claim {
	return evidence.Claim{Operator: operator, Entry: uint64(r.at.Entry), Line: line}
}

// announce gives the notice for a new statement about a key, a dispute or the log.
func (r *replayer) announce(signer string, line int, s *api.Statement) {
	entry, who := r.at.Entry, signer
	switch signer {
	case api.Registrar:
		who = "The registrar"
	case api.TheLog:
		who = "The log"
	}
	switch s.Kind {
	case api.KindAdmit:
		r.notify(KeyAdmitted, r.about(s.Key.Name, line), "", "%s admitted the key %s in entry %d.", who, s.Key, entry)
	case api.KindRevoke:
		doubt := ""
		if s.DisputedFrom < uint64(entry) {
			doubt = fmt.Sprintf(" What it signed from entry %d on is disputed.", s.DisputedFrom)
		}
		r.notify(KeyRevoked, r.about(s.Key.Name, line), "", "%s revoked the key %s in entry %d.%s", who, s.Key, entry, doubt)
	case api.KindRestore:
		r.notify(KeyRestored, r.about(s.Key.Name, line), "",
			"In entry %d the log took back the revocation of the key %s in entry %d.", entry, s.Key, s.Target)
	case api.KindVouch:
		r.notify(KeyVouched, r.about(signer, line), "", "%s vouched for the key %s in entry %d.", who, s.Key, entry)
	case api.KindDisown:
		r.notify(KeyDisowned, r.about(signer, line), "",
			"%s said in entry %d that the key %s never was its own. Ask the log's owner why it was admitted.", who, entry, s.Key)
	case api.KindAffirm:
		r.notifyDaily(Affirmed, signer, line, s.Hash, "",
			"In entry %d, %s stood behind a disputed statement about %s. Others that it affirms that day get no notice.", entry, who, s.Hash.Short())
	case api.KindFreeze:
		successor := ""
		if s.Key != nil {
			successor = fmt.Sprintf(" It names the successor %s at %s, where reveals count only if your policy lists it.", s.Key, s.URL)
		}
		r.notify(Frozen, r.about("", line), "", "The log froze in entry %d, which stops the clocks of open seeds.%s", entry, successor)
	case api.KindThaw:
		r.notify(Thawed, r.about("", line), "", "The log thawed in entry %d, and the clocks of open seeds run again.", entry)
	}
}

// notifyDaily gives one notice a day for an operator and a topic, about the first seed that it concerns.
func (r *replayer) notifyDaily(kind evidence.Kind, operator string, line int, hash api.Hash, topic, format string, args ...any) {
	once := fmt.Sprint(operator, " ", cmp.Or(topic, string(kind)), " ", r.dateOf(uint64(r.at.Entry)))
	if r.noticed[once] {
		return
	}
	if len(r.noticed) == maxNoticed {
		clear(r.noticed) // the store refuses a repeat too
	}
	r.noticed[once] = true
	about := r.about(operator, line)
	about.Hash = hash
	r.notify(kind, about, once, format, args...)
}

// rulesChanged gives one notice a day for each change: an operator moves all its players at once.
func (r *replayer) rulesChanged(operator string, line int, commit *api.Statement) {
	previous, _ := r.ledger.Channel(operator, commit.Channel, commit.Seq-1, 1)
	if len(previous) == 0 { // the archive cannot be read
		return
	}
	before, _ := r.ledger.Seed(previous[0])
	when := time.Unix(r.second(uint64(r.at.Entry)), 0).UTC()
	r.notifyDaily(RulesChanged, operator, line, commit.Hash, fmt.Sprint(before.Rules.ID, " ", commit.Rules),
		"%s moved a channel from the rules %s to %s in entry %d, on %s. Other channels that do the same that day get no notice.",
		operator, rulesName(before.Rules.ID), rulesName(commit.Rules), r.at.Entry, words.When(when))
}

func rulesName(id api.Hash) string { return cmp.Or(derive.BuiltinName(id), id.Short()) }
