package agent

import (
	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

// callKind reads the body of one kind of call, with a function that decodes its JSON.
type callKind func(a *agent, decode func(body any) error) (client.Call, error)

// callKinds has the calls that go through the outbox, by the names of their routes.
var callKinds = map[string]callKind{
	"commit": kindOf((*agent).commit), "round": kindOf((*agent).round), "start": kindOf((*agent).start),
	"reveal": kindOf((*agent).reveal), "rotate": kindOf((*agent).rotate), "abandon": kindOf((*agent).abandon),
}

func kindOf[Body any](convert func(*agent, Body) (client.Call, error)) callKind {
	return func(a *agent, decode func(any) error) (client.Call, error) {
		var body Body
		if err := decode(&body); err != nil {
			return nil, explain[Body](err)
		}
		return convert(a, body)
	}
}

type commitBody struct {
	Hash     string  `json:"hash"`
	Rules    string  `json:"rules"`
	Tag      string  `json:"tag"`
	Seq      *uint64 `json:"seq"`
	RevealBy string  `json:"reveal_by"`
	Ahead    bool    `json:"ahead"`
	Player   bool    `json:"player"`
}

func (a *agent) commit(body commitBody) (client.Call, error) {
	var f fields
	c := client.Commitment{
		Hash: f.hash("hash", body.Hash), Rules: f.rules(a.rules, f.needed("rules", body.Rules)), Tag: f.needed("tag", body.Tag), Seq: body.Seq,
		Ahead: body.Ahead, Player: body.Player,
	}
	c.AnyVersion = isByName(c.Rules, body.Rules)
	c.RevealBy, c.RevealWithin = f.deadline(body.RevealBy)
	return c, f.err
}

type roundBody struct {
	Hash      string  `json:"hash"`
	Round     *uint64 `json:"round"`
	NotBefore string  `json:"not_before"`
	Margin    string  `json:"margin"`
}

func (a *agent) round(body roundBody) (client.Call, error) {
	var f fields
	naming := client.Naming{Hash: f.hash("hash", body.Hash), NotBefore: f.moment("not_before", body.NotBefore), Margin: f.span("margin", body.Margin)}
	if body.Round != nil {
		naming.Round = *body.Round
		if naming.Round == 0 {
			f.fail(`"round" counts from 1: leave it out to have one chosen`)
		}
	}
	return naming, f.err
}

type startBody struct {
	Hash       string  `json:"hash"`
	Tag        string  `json:"tag"`
	ClientSeed *string `json:"client_seed"`
	Salt       string  `json:"salt"`
	Nonce      *uint64 `json:"nonce"`
	LoggedFrom *uint64 `json:"logged_from"`
}

func (a *agent) start(body startBody) (client.Call, error) {
	var f fields
	play := client.Play{Hash: f.hash("hash", body.Hash), Tag: body.Tag, Salt: body.Salt, Nonce: body.Nonce, LoggedFrom: body.LoggedFrom}
	if body.ClientSeed != nil {
		play.ClientSeed, play.EmptyClientSeed = *body.ClientSeed, *body.ClientSeed == ""
	}
	if (body.ClientSeed == nil) == (body.Salt == "") {
		f.fail(`give "tag" and "client_seed", or else "salt"`)
	}
	return play, f.err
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

func (a *agent) reveal(body revealBody) (client.Call, error) {
	var f fields
	opening := f.opening(body)
	return opening, f.err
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

func (a *agent) rotate(body rotateBody) (client.Call, error) {
	var f fields
	r := client.Rotation{
		Reveal: f.opening(body.revealBody), Tag: body.Tag, ClientSeed: body.ClientSeed,
		Next: f.hash("next", body.Next), Seq: body.Seq, Rules: f.rules(a.rules, body.Rules),
	}
	r.AnyVersion = isByName(r.Rules, body.Rules)
	r.RevealBy, r.RevealWithin = f.deadline(body.RevealBy)
	return r, f.err
}

type abandonBody struct {
	Hash   string     `json:"hash"`
	Reason api.Reason `json:"reason"`
}

func (a *agent) abandon(body abandonBody) (client.Call, error) {
	var f fields
	hash := f.hash("hash", body.Hash)
	return client.Abandonment{Hash: hash, Reason: body.Reason}, f.err
}
