package verifier

import (
	"context"
	"errors"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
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
func (v *Verifier) roll(ctx context.Context, request Request) (*Answer, error) {
	rules, err := builtinRules(request.Fields)
	if err != nil {
		return nil, err
	}
	answer, err := v.rollUnder(ctx, request)
	if err != nil {
		answer = problem(err)
	}
	answer.Games = gamesOf(rules, request.Fields.word("game"))
	return answer, nil
}

func (v *Verifier) rollUnder(ctx context.Context, request Request) (*Answer, error) {
	claim, err := request.claim()
	if err != nil {
		return nil, err
	}
	judge := v.offlineJudge()
	unbriefed := v.kept.BriefOffline(judge) // a roll needs no storage
	verdict, err := judge.Unlogged(ctx, claim)
	if err != nil {
		return nil, err
	}
	answer, err := betAnswer(verdict, claim)
	if verdict.IsCalculation {
		answer.State, answer.Grade, answer.Checks = Note, 0, listed(verdict.Caveats())
		answer.Headline = "Derived without a log"
		answer.Detail = "This shows what the seeds give. It checked no commitment: enter the hash for that."
	}
	if unbriefed != nil {
		answer.Detail += "\n\n" + words.Sentence("your pins were left out: "+unbriefed.Error())
	}
	return answer, err
}
