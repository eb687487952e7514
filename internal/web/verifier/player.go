package verifier

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
)

const listedPins = 50

func secretFile(secret *verify.Secret) Download {
	return Download{Label: "Save your secret", Name: "seedlog-secret.txt", Text: secret.Export() + "\n"}
}

// ensureSecret makes the player's secret on first use, and has the answer say so.
func (v *Verifier) ensureSecret(answer *Answer) (*verify.Secret, error) {
	fresh := verify.NewSecret()
	secret, err := v.kept.offerSecret(fresh)
	if err == nil && *secret == *fresh {
		answer.Detail += " This browser has just made your secret. Save a copy: browsers forget, and nobody can restore it."
		answer.Downloads = append(answer.Downloads, secretFile(secret))
	}
	return secret, err
}

// tag is logcli tag.
func (v *Verifier) tag(_ context.Context, request Request) (*Answer, error) {
	operator := request.Fields.operator()
	if err := api.CheckName(operator); err != nil {
		return nil, err
	}
	answer := &Answer{State: Note, Headline: "Your tag for " + operator, Detail: "Enter it in the casino's fairness settings."}
	secret, err := v.ensureSecret(answer)
	if err != nil {
		return nil, err
	}
	answer.Values = []Value{{"Tag", secret.Tag(operator)}}
	return answer, nil
}

// pin is logcli pin.
func (v *Verifier) pin(ctx context.Context, request Request) (*Answer, error) {
	claim, err := v.loggedClaim(request.Fields)
	if err != nil {
		return nil, err
	}
	log, err := v.connect()
	if err != nil {
		return nil, err
	}
	verdict, pin, err := log.Pin(ctx, claim)
	if err != nil {
		return nil, err
	}
	answer := seedAnswer(verdict, claim, request)
	if pin == nil {
		return answer, nil
	}
	answer.Headline, answer.Detail = "Pinned: the seed is logged and still sealed", "Play with this client seed."
	secret, err := v.ensureSecret(answer)
	if err != nil {
		return nil, err
	}
	answer.Values = []Value{{"Client seed", secret.ClientSeed(pin.Operator, pin.Hash, verdict.Seed.Commit.Rules)}}
	answer.Downloads = append(answer.Downloads, Download{Label: "Save the receipt", Name: pin.Hash.String()[:12] + ".tlog-proof", Text: string(pin.Receipt.Marshal())})
	return answer, v.kept.savePin(pin, claim.Pin)
}

// pins links to the check of each recent pin.
func (v *Verifier) pins(context.Context, Request) (*Answer, error) {
	pins, err := v.kept.pins()
	if err != nil {
		return nil, err
	}
	slices.SortFunc(pins, func(a, b *verify.Pin) int { return b.SavedAt.Compare(a.SavedAt) })
	answer := &Answer{State: Note, Headline: fmt.Sprintf("Seeds pinned in this browser: %d", len(pins))}
	if len(pins) > listedPins {
		pins, answer.Detail = pins[:listedPins], fmt.Sprintf("These are the newest %d.", listedPins)
	}
	for _, pin := range pins {
		label := fmt.Sprintf("%s at %s, %s", pin.Hash.Short(), pin.Operator, words.When(pin.SavedAt))
		answer.Links = append(answer.Links, Value{label, url.Values{"hash": {pin.Hash.String()}, "operator": {pin.Operator}}.Encode()})
	}
	return answer, nil
}

func (v *Verifier) exportSecret(context.Context, Request) (*Answer, error) {
	secret, err := v.kept.secret()
	if err != nil {
		return nil, err
	}
	if secret == nil {
		return &Answer{State: Note, Headline: "This browser has no secret yet", Detail: "It makes one with your first tag or pin."}, nil
	}
	answer := &Answer{
		State: Note, Headline: "Your secret", Detail: "Show it to nobody, least of all a casino: it tells your future client seeds.",
		Values: []Value{{"Secret", secret.Export()}}, Downloads: []Download{secretFile(secret)},
	}
	former, err := v.kept.store.Values(formerSecretKeys)
	for _, text := range former {
		if string(text) != secret.Export() {
			answer.Values = append(answer.Values, Value{"A secret that you replaced", string(text)})
		}
	}
	return answer, err
}

func (v *Verifier) importSecret(_ context.Context, request Request) (*Answer, error) {
	offered, err := verify.ParseSecret(request.Fields["secret"])
	if err != nil {
		return nil, err
	}
	kept, err := v.kept.offerSecret(offered)
	if err != nil {
		return nil, err
	}
	answer := &Answer{State: Note, Headline: "This browser now uses that secret"}
	if *kept == *offered {
		return answer, nil
	}
	if request.Fields["replace"] == "" {
		return nil, errors.New("this browser already has another secret, which your tags here come from: tick the box to replace it")
	}
	answer.Detail = "The one before is set aside, under “Show my secret”."
	return answer, v.kept.replaceSecret(kept, offered)
}
