package verifier

import (
	"context"
	"errors"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
)

func builtinRules(fields Fields) (*derive.Rules, error) {
	rules, found := derive.Builtin(fields.word("rules"))
	if !found {
		return nil, errors.New("choose the casino's formula under “Rules”")
	}
	return rules, nil
}

func (v *Verifier) games(_ context.Context, request Request) (*Answer, error) {
	rules, err := builtinRules(request.Fields)
	if err != nil {
		return nil, err
	}
	return &Answer{State: Note, Games: gamesOf(rules, request.Fields.word("game"))}, nil
}

// roll is logcli roll: it asks no log, and says what that leaves unproven.
func (v *Verifier) roll(_ context.Context, request Request) (*Answer, error) {
	rules, err := builtinRules(request.Fields)
	if err != nil {
		return nil, err
	}
	answer, err := v.rollUnder(rules, request.Fields)
	if err != nil {
		answer = problem(err)
	}
	return answer.offerGames(rules, request.Fields.word("game")), nil
}

func (v *Verifier) rollUnder(rules *derive.Rules, fields Fields) (*Answer, error) {
	claim, err := fields.claim()
	if err != nil {
		return nil, err
	}
	verdict, err := (&verify.Judge{Progress: v.config.Progress}).Unlogged(rules, claim)
	if err != nil {
		return nil, err
	}
	answer := checklist(verdict.Checks)
	if answer.State != Failed {
		answer.Headline = "Derived without a log"
		answer.Detail = "This shows what the seeds give, and not that the casino was bound to them."
	}
	answer.Lists = []List{describe(rules, verdict.Game)}
	return answer, answer.addRolls(verdict.Rolls, unitOf(rules.Envelope().Kind, claim, false))
}
