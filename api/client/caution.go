package client

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

// A refusal is not signed, and a note is: whoever has seen it can log it later, beside a statement that it contradicts.
// So no code of a refusal makes a note harmless, and neither does silence.

const giveUpUnplayed = "give the seed up, a pair with 0 bets and a chain as unused"

// cautions says for every kind of statement what must follow one that got no receipt. It is "" if anything may.
var cautions = map[api.Kind]string{
	api.KindVouch:   "have that key revoked if you do not want it",
	api.KindDisown:  "sign nothing with the key that it disowns",
	api.KindRules:   "",
	api.KindExtend:  "take no bet on its games before a launch succeeds, and give a game that you change a new name",
	api.KindCommit:  "keep the seed that it commits",
	api.KindRound:   "take no bet and give no salt before a repeat succeeds, or else " + giveUpUnplayed,
	api.KindStart:   "give that nonce no other client seed",
	api.KindReveal:  "take no more bets on what it reveals",
	api.KindAbandon: "take no more bets on the seed",
	api.KindAffirm:  "", // it repeats what the log has

	// An Operator signs none of these.
	api.KindAdmit: "", api.KindRevoke: "", api.KindRestore: "", api.KindFreeze: "", api.KindThaw: "",
}

const saltCaution = "keep the seed and never give it another salt: have this one logged before the reveal, or else " + giveUpUnplayed

func cautionAfter(signed []api.Statement) string {
	var all []string
	for i := range signed {
		caution := cautions[signed[i].Kind]
		if signed[i].Salt != "" {
			caution = saltCaution
		}
		if caution != "" && !slices.Contains(all, caution) {
			all = append(all, caution)
		}
	}
	return strings.Join(all, "; ")
}

// withCaution adds a caution to an error, once. An *api.Error gets it in its fields, as the agent passes on only those.
func withCaution(err error, caution string) error {
	if err == nil || caution == "" || strings.Contains(err.Error(), caution) {
		return err
	}
	addition := "; the signed note could still be logged, so " + caution
	refusal, isRefusal := errors.AsType[*api.Error](err)
	if !isRefusal || err != error(refusal) { //nolint:errorlint // a copy would lose what wraps it
		return fmt.Errorf("%w%s", err, addition)
	}
	own := *refusal // the calls of a note share its error
	if own.Lines = slices.Clone(own.Lines); len(own.Lines) > 0 {
		own.Lines[len(own.Lines)-1].Cause += addition
	} else {
		own.Message += addition
	}
	return &own
}

// noteUnanswered remembers what each job has signed in a note that got no receipt.
func (o *Operator) noteUnanswered(p *parcel) {
	defer locked(&o.mu)()
	for _, planned := range p.plans {
		planned.job.caution = cautionAfter(planned.statements)
	}
}

// demandSalt keeps back a pair's reveal while a salt that was given for it is not logged, as that would then be late for good.
// A round fixes the salt whenever that is logged, and a seed without bets needs none.
func (p *planner) demandSalt(j *job, seed seedFacts) error {
	if !j.reveals() || j.Force || j.Bets == 0 || seed.hasSalt || seed.rules.envelope.Kind != derive.Pair {
		return nil
	}
	if _, isLost := p.lostSalts.get(j.Hash); !isLost {
		return nil
	}
	if _, noBeacon := seed.rules.beacon(); noBeacon == nil && seed.round.number != 0 {
		return nil
	}
	if p.askAfresh(j) { // the log may have taken it after all
		return errAsk
	}
	return errSaltFirst
}

var errSaltFirst = refusalOf(api.CodeOutOfOrder, "the seed's salt is not logged, and would be late after its reveal, so that was not sent: repeat the start first")
