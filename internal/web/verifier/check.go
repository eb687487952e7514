package verifier

import (
	"context"
	"errors"
	"net/url"
	"slices"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// check is logcli verify.
func (v *Verifier) check(ctx context.Context, request Request) (*Answer, error) {
	claim, err := v.loggedClaim(request.Fields)
	if err != nil {
		return nil, err
	}
	log, err := v.connect()
	if err != nil {
		return nil, err
	}
	verdict, err := log.Verify(ctx, claim)
	if _, unchecked := errors.AsType[*trust.Error](err); unchecked {
		return withOfflineLink(problem(err), request.Fields), nil
	} else if err != nil {
		return askForMore(ctx, log, claim, err), nil
	}
	if verdict.Seed == nil {
		return withOfflineLink(checklist(verdict.Checks), request.Fields), nil
	}
	answer := seedAnswer(verdict, claim, request)
	rules, unreadable := new(verify.Judge).Rules(verdict.Seed)
	if unreadable == nil {
		answer.Games = gamesOf(rules, claim.Game)
		answer.Lists = append(answer.Lists, describe(rules, verdict.Game))
	}
	answer.Downloads = append(answer.Downloads, Download{Label: "Save the signed evidence", Name: claim.Hash.String()[:12] + ".bundle", Text: string(verdict.Seed.Bundle().Marshal())})
	return answer, answer.addRolls(verdict.Rolls, unitOf(verdict.Seed.Envelope.Kind, claim, true))
}

// seedAnswer starts the answer about a seed that the log shows.
func seedAnswer(verdict *verify.Verdict, claim verify.Claim, request Request) *Answer {
	// A casino that picks one of many seeds can put that seed's tag into its link as well.
	if slices.Contains(request.Linked, "tag") && claim.Tag != "" && (claim.Secret == nil || claim.Secret.Tag(verdict.Operator) != claim.Tag) {
		for i, check := range verdict.Checks {
			if check.ID == "channel" && check.State == verify.Proven {
				verdict.Checks[i] = verify.Check{
					ID: check.ID, State: verify.Open,
					Reason: "The seed is on the channel of the tag in the link. Whoever made the link chose that tag, so it may not be yours.",
					Next:   "If you knew this tag before you played, type it in yourself.",
				}
			}
		}
	}
	if slices.ContainsFunc(request.Linked, func(field string) bool { return field == "client_seed" || field == "nonce" || field == "expect" }) {
		verdict.Checks.Openf("link", "The bet's details came from a link, so the checks above take its maker's word for what you played and were shown.").
			Next = "Compare the form with your own record."
	}
	return checklist(verdict.Checks)
}

// askForMore answers bad input. Only the seed's rules tell which games the form should offer.
func askForMore(ctx context.Context, log *remote.Log, claim verify.Claim, cause error) *Answer {
	answer := problem(cause)
	seed, err := log.Find(ctx, claim)
	if err != nil {
		return answer
	}
	rules, err := new(verify.Judge).Rules(seed)
	if err != nil {
		return answer
	}
	return answer.offerGames(rules, claim.Game)
}

// offerGames lets the form choose among the rules' games, and asks for that where it is what lacks.
func (a *Answer) offerGames(rules *derive.Rules, chosen string) *Answer {
	a.Games = gamesOf(rules, chosen)
	if _, err := rules.Game(chosen); err != nil && chosen == "" && a.Detail == problem(err).Detail {
		a.Headline, a.Detail = "Which game was it?", "These rules have several. Choose yours under “Game”, then try again."
	}
	return a
}

func withOfflineLink(answer *Answer, fields Fields) *Answer {
	if answer.State != Unchecked {
		return answer
	}
	link := url.Values{"view": {"roll"}}
	for _, name := range []string{"hash", "server_seed", "client_seed", "salt", "nonce", "expect"} {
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
