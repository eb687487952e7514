package verifier

import (
	"context"
	"errors"
	"net/url"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// check is logcli verify.
func (v *Verifier) check(ctx context.Context, request Request) (*Answer, error) {
	claim, err := request.claim()
	if err != nil {
		return nil, err
	}
	claim.RulesID, err = request.acceptedRules()
	if err != nil {
		return nil, err
	}
	judge, err := v.judge()
	if err != nil {
		return nil, err
	}
	verdict, err := judge.Verify(ctx, claim)
	if _, unchecked := errors.AsType[*trust.Error](err); unchecked {
		return withOfflineLink(problem(err), request.Fields), nil
	} else if err != nil {
		return askForMore(ctx, judge, claim, err), nil
	}
	answer, err := betAnswer(verdict, claim)
	if verdict.Seed == nil {
		return withOfflineLink(answer, request.Fields), err
	}
	bundle := Download{
		Label: "Save the signed evidence", Name: claim.Hash.String()[:12] + ".bundle", Text: string(verdict.Seed.Proof()),
	}
	answer.Downloads = append(answer.Downloads, bundle)
	return answer, err
}

// betAnswer shows a verdict with its rolls and its rules.
func betAnswer(verdict *verify.Verdict, claim verify.Claim) (*Answer, error) {
	answer, rules := verdictAnswer(verdict.Ruling, verdict.Checks), verdict.Formula
	if rules == nil {
		return answer, nil
	}
	answer.Games = venue{rules: rules}.offers(claim.Game)
	answer.Lists = []List{describe(rules, verdict.Game)}
	return answer, answer.addRolls(verdict, unitOf(rules.Envelope().Kind, claim, verdict.Seed != nil))
}

// askForMore answers bad input. Only the seed's rules tell which games the form should offer.
func askForMore(ctx context.Context, judge *verify.Judge, claim verify.Claim, cause error) *Answer {
	answer := problem(cause)
	if rules, err := judge.RulesOf(ctx, claim); err == nil && rules != nil {
		answer.Games = venue{rules: rules}.offers(claim.Game)
	}
	return answer
}

func withOfflineLink(answer *Answer, fields Fields) *Answer {
	if answer.State != Unchecked {
		return answer
	}
	link := url.Values{"view": {"roll"}}
	for _, name := range []string{"hash", "server_seed", "client_seed", "salt", "round", "nonce", "expect"} {
		if fields[name] != "" {
			link.Set(name, fields[name])
		}
	}
	answer.Links = append(answer.Links, Value{"Derive the outcome without the log", link.Encode()})
	return answer
}

// describe gives the rules in plain words, for one game if there is one.
func describe(rules *derive.Rules, gameName string) List {
	list := List{Title: "The rules in plain words", Lines: []string{rules.DescribeSeed()}, Folded: true}
	if game, err := rules.Game(gameName); err == nil {
		list.Lines = append(list.Lines, game.Describe())
	}
	return list
}
