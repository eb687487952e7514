package audit

import (
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// guessAmong returns the first of some fields whose column the reader guessed for a bet.
func (a *Audit) guessAmong(b *bet, fields ...records.Field) verify.Guess {
	p := a.playOf(b)
	for _, field := range fields {
		if p.guessed.Has(field) {
			return verify.Guess{Field: field.String(), Column: a.sources[p.source].usage.Column(field)}
		}
	}
	return verify.Guess{}
}

// guessBehindResult returns a guess that a bet's outcome rests on. One of a field that the game ignores excuses nothing.
func (a *Audit) guessBehindResult(s *seed, b *bet, game *derive.Game) verify.Guess {
	p := a.playOf(b)
	if p.guessed == 0 || game == nil {
		return verify.Guess{}
	}
	fields := []records.Field{records.Hash, records.Game, records.Params, records.Result}
	if game.UsesNonce() || s.isChain {
		fields = append(fields, records.Nonce)
	}
	if game.UsesClientSeed() && !b.is(signedClient) {
		fields = append(fields, records.ClientSeed)
	}
	if game.UsesSalt() {
		fields = append(fields, records.Salt)
	}
	if p.playKey.hash == "" { // otherwise the hash says which seed it is
		fields = append(fields, records.ServerSeed)
	}
	return a.guessAmong(b, fields...)
}

// guessBehindCheck returns a guess that a check on a bet's run rests on.
func (a *Audit) guessBehindCheck(s *seed, b *bet, id verify.CheckID) verify.Guess {
	switch {
	case id == verify.CheckServerSeed && s.isChain:
		return a.guessAmong(b, records.ServerSeed, records.Hash, records.Nonce)
	case id == verify.CheckServerSeed:
		return a.guessAmong(b, records.ServerSeed, records.Hash, records.SecretSalt)
	case id == verify.CheckSalt, id == verify.CheckBeacon:
		return a.guessAmong(b, records.Hash, records.Salt, records.Round)
	}
	return verify.Guess{}
}

// weighClientSeed holds the client seed of a bet whose result differs against the one that the casino logged.
func (a *Audit) weighClientSeed(c *verify.Case, b *bet) {
	if client := a.playOf(b).client; b.agreement == verify.Differs && client != "" {
		b.setIf(signedClient, c.IsSignedFor(client, b.nonce))
		b.setIf(respeltClient, c.IsRespelt(client, b.nonce))
	}
}
