package agent

import (
	"context"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

type commitBody struct {
	Hash     string  `json:"hash"`
	Rules    string  `json:"rules"`
	Tag      string  `json:"tag"`
	Seq      *uint64 `json:"seq"`
	RevealBy string  `json:"reveal_by"`
	Ahead    bool    `json:"ahead"`
}

func (a *agent) commit(ctx context.Context, body commitBody) (*api.Receipt, error) {
	var f fields
	c := client.Commitment{
		Hash: f.hash("hash", body.Hash), Rules: f.rules(a.rules, f.needed("rules", body.Rules)), Tag: f.needed("tag", body.Tag), Seq: body.Seq,
		Ahead: body.Ahead,
	}
	c.AnyVersion = isByName(c.Rules, body.Rules)
	c.RevealBy, c.RevealWithin = f.deadline(body.RevealBy)
	if f.err != nil {
		return nil, f.err
	}
	return a.Outbox.Commit(ctx, c)
}

type roundBody struct {
	Hash      string  `json:"hash"`
	Round     *uint64 `json:"round"`
	NotBefore string  `json:"not_before"`
	Margin    string  `json:"margin"`
}

func (a *agent) round(ctx context.Context, body roundBody) (*client.Draw, error) {
	var f fields
	naming := client.Naming{Hash: f.hash("hash", body.Hash), NotBefore: f.moment("not_before", body.NotBefore), Margin: f.span("margin", body.Margin)}
	if body.Round != nil {
		naming.Round = *body.Round
		if naming.Round == 0 {
			f.fail(`"round" counts from 1: leave it out to have one chosen`)
		}
	}
	if f.err != nil {
		return nil, f.err
	}
	return a.Outbox.NameRound(ctx, naming)
}

type startBody struct {
	Hash       string  `json:"hash"`
	Tag        string  `json:"tag"`
	ClientSeed *string `json:"client_seed"`
	Salt       string  `json:"salt"`
	Nonce      *uint64 `json:"nonce"`
	LoggedFrom *uint64 `json:"logged_from"`
}

func (a *agent) start(ctx context.Context, body startBody) (*api.Receipt, error) {
	var f fields
	play := client.Play{Hash: f.hash("hash", body.Hash), Tag: body.Tag, Salt: body.Salt, Nonce: body.Nonce, LoggedFrom: body.LoggedFrom}
	if body.ClientSeed != nil {
		play.ClientSeed, play.EmptyClientSeed = *body.ClientSeed, *body.ClientSeed == ""
	}
	if (body.ClientSeed == nil) == (body.Salt == "") {
		f.fail(`give "tag" and "client_seed", or else "salt"`)
	}
	if f.err != nil {
		return nil, f.err
	}
	return a.Outbox.Start(ctx, play)
}

type revealBody struct {
	Hash string  `json:"hash"`
	Seed string  `json:"seed"`
	Bets *uint64 `json:"bets"`
}

func (f *fields) opening(body revealBody) client.Opening {
	opening := client.Opening{Hash: f.hash("hash", body.Hash), Seed: f.needed("seed", body.Seed), Counted: body.Bets != nil}
	if body.Bets != nil {
		opening.Bets = int64(min(*body.Bets, api.MaxNumber+1)) // too large, but never negative
	}
	return opening
}

func (a *agent) reveal(ctx context.Context, body revealBody) (*api.Receipt, error) {
	var f fields
	opening := f.opening(body)
	if f.err != nil {
		return nil, f.err
	}
	return a.Outbox.Reveal(ctx, opening)
}

type rotateBody struct {
	revealBody
	Tag        string  `json:"tag"`
	ClientSeed *string `json:"client_seed"`
	Next       string  `json:"next"`
	Seq        *uint64 `json:"seq"`
	Rules      string  `json:"rules"`
	RevealBy   string  `json:"reveal_by"`
}

func (a *agent) rotate(ctx context.Context, body rotateBody) (*api.Receipt, error) {
	var f fields
	r := client.Rotation{
		Reveal: f.opening(body.revealBody), Tag: body.Tag, ClientSeed: body.ClientSeed,
		Next: f.hash("next", body.Next), Seq: body.Seq, Rules: f.rules(a.rules, body.Rules),
	}
	r.AnyVersion = isByName(r.Rules, body.Rules)
	r.RevealBy, r.RevealWithin = f.deadline(body.RevealBy)
	if f.err != nil {
		return nil, f.err
	}
	return a.Outbox.Rotate(ctx, r)
}

type abandonBody struct {
	Hash   string     `json:"hash"`
	Reason api.Reason `json:"reason"`
}

func (a *agent) abandon(ctx context.Context, body abandonBody) (*api.Receipt, error) {
	var f fields
	hash := f.hash("hash", body.Hash)
	if f.err != nil {
		return nil, f.err
	}
	return a.Outbox.Abandon(ctx, hash, body.Reason)
}
