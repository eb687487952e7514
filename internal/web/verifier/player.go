package verifier

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/player"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const listedPins = 50

func secretFile(secret *verify.Secret) Download {
	return Download{Label: "Save your secret", Name: "seedlog-secret.txt", Text: secret.Export() + "\n"}
}

// announce tells of a secret that has just been made.
func (a *Answer) announce(secret *verify.Secret) {
	a.Detail += "\n\nThis browser has just made your secret. Save a copy: browsers forget, and nobody can restore it."
	a.Downloads = append(a.Downloads, secretFile(secret))
}

// tag is logcli tag.
func (v *Verifier) tag(_ context.Context, request Request) (*Answer, error) {
	operator := request.Fields.operator()
	if err := api.CheckName(operator); err != nil {
		return nil, err
	}
	answer := &Answer{State: Note, Headline: "Your tag for " + operator, Detail: "Enter it in the casino's fairness settings."}
	secret, isNew, err := v.kept.EnsureSecret()
	if err != nil {
		return nil, err
	}
	if isNew {
		answer.announce(secret)
	}
	answer.Values = []Value{{"Tag", secret.Tag(operator)}}
	return answer, nil
}

// pin is logcli pin.
func (v *Verifier) pin(ctx context.Context, request Request) (*Answer, error) {
	if v.policy == nil || request.Fields["offline"] != "" {
		return v.pinOffline(ctx, request)
	}
	claim, err := request.claim()
	if err != nil {
		return nil, err
	}
	judge, err := v.judge()
	if err != nil {
		return nil, err
	}
	pinned, err := v.kept.PinSeed(ctx, judge, claim)
	if errors.Is(err, trust.ErrNotLogged) {
		answer := problem(err)
		link := url.Values{"view": {"play"}, "offline": {"on"}, "hash": {claim.Hash.String()}}
		answer.Ways = []Value{{"My casino is in no log: pin without one", link.Encode()}}
		return answer, nil
	}
	if err != nil {
		return nil, err
	}
	answer := pinAnswer(pinned, "Pinned: the seed is logged and still sealed")
	if pinned.Pin == nil {
		return answer, nil
	}
	receipt := Download{Label: "Save the receipt", Name: claim.Hash.String()[:12] + ".tlog-proof", Text: string(pinned.Pin.Receipt.Marshal())}
	answer.Downloads = append(answer.Downloads, receipt)
	return answer, nil
}

// pinOffline is logcli pin --offline.
func (v *Verifier) pinOffline(ctx context.Context, request Request) (*Answer, error) {
	at, err := v.venueOf(request.Fields)
	if err != nil {
		return nil, err
	}
	if at == (venue{}) {
		return nil, errNoVenue
	}
	claim, err := request.claimAt(at)
	if err != nil {
		return nil, err
	}
	judge := v.offlineJudge()
	if err := v.kept.Brief(judge); err != nil {
		return nil, err
	}
	pinned, err := v.kept.PinOffline(ctx, judge, claim)
	if err != nil {
		return nil, err
	}
	return pinAnswer(pinned, "Pinned, without a log"), nil
}

func pinAnswer(pinned player.Pinned, headlineIfFit string) *Answer {
	answer := verdictAnswer(pinned.Verdict.Ruling, pinned.Verdict.Checks)
	if answer.State == OK {
		answer.Headline = headlineIfFit
	}
	for _, value := range []Value{{"Client seed", pinned.ClientSeed}, {"Or, if the casino takes only digits", pinned.Digits}} {
		if value.Text != "" {
			answer.Values = append(answer.Values, value)
		}
	}
	if pinned.NewSecret != nil {
		answer.announce(pinned.NewSecret)
	}
	return answer
}

// pinLink leads to the check of a pinned seed.
type pinLink struct {
	Value
	savedAt time.Time
}

func (v *Verifier) pinLinks() (links []pinLink, err error) {
	add := func(hash api.Hash, where string, savedAt time.Time, form url.Values) {
		form.Set("hash", hash.String())
		links = append(links, pinLink{Value{fmt.Sprintf("%s %s, %s", hash.Short(), where, words.When(savedAt)), form.Encode()}, savedAt})
	}
	logged, err := v.kept.Pins()
	if err != nil {
		return nil, err
	}
	for _, pin := range logged {
		add(pin.Hash, "at "+pin.Operator, pin.SavedAt, url.Values{"operator": {pin.Operator}})
	}
	offline, err := v.kept.OfflinePins()
	for _, pin := range offline {
		add(pin.Hash, "with no log, under "+pin.RulesName, pin.SavedAt, url.Values{"view": {"roll"}, "rules": {pin.RulesName}})
	}
	return links, err
}

// pins links to the check of each recent pin.
func (v *Verifier) pins(context.Context, Request) (*Answer, error) {
	pins, err := v.pinLinks()
	if err != nil {
		return nil, err
	}
	slices.SortFunc(pins, func(a, b pinLink) int { return b.savedAt.Compare(a.savedAt) })
	answer := &Answer{State: Note, Headline: fmt.Sprintf("Seeds pinned in this browser: %d", len(pins))}
	if len(pins) > listedPins {
		pins, answer.Detail = pins[:listedPins], fmt.Sprintf("These are the newest %d.", listedPins)
	}
	for _, pin := range pins {
		answer.Links = append(answer.Links, pin.Value)
	}
	return answer, nil
}

func (v *Verifier) exportSecret(context.Context, Request) (*Answer, error) {
	secret, err := v.kept.Secret()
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
	former, err := v.kept.FormerSecrets()
	for _, text := range former {
		if text != secret.Export() {
			answer.Values = append(answer.Values, Value{"A secret that you replaced", text})
		}
	}
	return answer, err
}

func (v *Verifier) importSecret(_ context.Context, request Request) (*Answer, error) {
	offered, err := verify.ParseSecret(request.Fields["secret"])
	if err != nil {
		return nil, err
	}
	answer := &Answer{State: Note, Headline: "This browser now uses that secret"}
	if request.Fields["replace"] == "" {
		err := v.kept.ImportSecret(offered)
		if errors.Is(err, player.ErrOtherSecret) {
			err = fmt.Errorf("%w: tick the box to replace it", err)
		}
		return answer, err
	}
	former, err := v.kept.ReplaceSecret(offered)
	if former != "" {
		answer.Detail = "The one before is set aside, under “Show my secret”."
	}
	return answer, err
}
