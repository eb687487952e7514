package audit

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// intake is the audit as a records.Sink.
type intake struct{ *Audit }

func (a intake) Seed(seed string) { a.revealed = append(a.revealed, strings.Clone(seed)) }

func (a intake) BadRow(line int, cause string) {
	a.flaws[verify.BadRow]++
	a.addProblem(Problem{File: a.sources[len(a.sources)-1].name, Line: line, Cause: cause})
}

func (a intake) Bet(r *records.Record) {
	switch { // first, as every seed that is made must get a bet
	case len(r.ID) > math.MaxUint8 || len(r.Result) > math.MaxUint16:
		a.BadRow(r.Line, "its id or its result is too long to be one")
		return
	case a.bets.isFull():
		a.tooLarge = true
		return
	}
	key := playKey{hash: r.Hash, shown: r.ServerSeed, client: r.ClientSeed, salt: r.Salt, round: r.Round, roundIsPresumed: r.RoundIsPresumed}
	if r.Hash == "" && r.HasNonce && records.IsChainGame(r.Game) {
		key.chain = r.Game
	} else if rules := a.options.Rules; r.Hash == "" && r.ServerSeed != "" && rules != nil && rules.Envelope().Kind == derive.Chain {
		key.chain = rules.Games()[0]
	}
	playIndex, p := a.plays.find(key, a.newPlay)
	if p.err != nil {
		a.BadRow(r.Line, p.err.Error())
		return
	}
	kindIndex, _ := a.kinds.find(kind{r.Game, r.Params, r.Currency, r.Layout, r.Direction}, newKind)
	b := bet{
		nonce: r.Nonce, stake: r.Stake, payout: r.Payout, target: r.Target, time: uint32(r.Time), timeDays: r.TimeDays,
		line: uint32(r.Line), play: playIndex, kind: kindIndex, status: NoSeedData,
	}
	if r.HasNonce {
		b.flags |= hasNonce
	}
	if r.TimeHasZone {
		b.flags |= timeHasZone
	}
	if r.TimeIsPlacing {
		b.flags |= timeIsPlacing
	}
	if r.BadAmount {
		b.flags |= badAmount
	}
	if !math.IsNaN(r.Payout) {
		a.sources[len(a.sources)-1].hasPayouts = true
	}
	index := a.bets.add(b, r.ID, r.Result)
	if p.seed == nil {
		a.seedless = append(a.seedless, index)
		return
	}
	p.seed.bets = append(p.seed.bets, index)
	if r.BadAmount {
		a.flaws[verify.BadAmount]++
	}
	if r.BadTime {
		a.flaws[verify.BadTime]++
	}
}

func newKind(k kind) (kind, kind) {
	k.game, k.params, k.currency = strings.Clone(k.game), strings.Clone(k.params), strings.Clone(k.currency)
	return k, k
}

// rounded is what a spreadsheet makes of a long seed of digits.
var rounded = regexp.MustCompile(`^[0-9]([.,][0-9]+)?E\+[0-9]+$`)

// minSeedLength tells a server seed from a word in its place, such as "hidden".
const minSeedLength = 16

func (a *Audit) newPlay(key playKey) (playKey, play) {
	key = playKey{
		strings.Clone(key.hash), strings.Clone(key.shown), strings.Clone(key.client), strings.Clone(key.salt), strings.Clone(key.chain),
		key.round, key.roundIsPresumed,
	}
	p := play{playKey: key}
	if key.shown != "" {
		a.revealed = append(a.revealed, key.shown)
	}
	p.shown = strings.TrimSpace(key.shown)
	if len(p.shown) < minSeedLength || !derive.IsToken(p.shown) || strings.EqualFold(p.shown, key.hash) {
		p.shown = ""
	}
	switch {
	case !utf8.ValidString(key.client):
		p.err = errors.New("its client seed is not UTF-8, so the bytes that were hashed are unknown: save the file as UTF-8")
	case strings.Contains(key.client, "E+") && rounded.MatchString(key.client):
		p.err = errors.New("a spreadsheet has rounded its client seed: use the file as it was downloaded")
	case key.hash != "":
		hash, err := api.ParseHash(key.hash)
		if err != nil {
			p.err = fmt.Errorf("its server seed's hash cannot be read: %w", err)
			break
		}
		if err := derive.CheckNotMixedUp(hash, p.shown); err != nil { // or the seed would be sent to the log
			p.err = err
			break
		}
		p.seed = a.seedOf(hash)
		p.seed.hashShown = true
	case key.chain != "":
		game := strings.ToLower(key.chain)
		if a.byGame[game] == nil {
			a.byGame[game] = &seed{}
		}
		p.seed = a.byGame[game]
	case p.shown != "":
		encoding := derive.Text
		if a.options.Rules != nil {
			encoding = a.options.Rules.Envelope().Commit
		}
		if hash, ok := encoding.Hash(p.shown); ok {
			p.seed = a.seedOf(hash)
		}
	}
	return key, p
}

func (a *Audit) seedOf(hash api.Hash) *seed {
	s := a.byHash[hash]
	if s == nil {
		s = &seed{SeedReport: SeedReport{Hash: hash}}
		a.byHash[hash], a.seeds = s, append(a.seeds, s)
	}
	return s
}
