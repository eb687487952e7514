package audit

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
)

// playKey is what a record says about its seeds, as it is written.
type playKey struct {
	hash, shown, client, salt, secretSalt string
	blankClient                           string // see records.Record
	origin
	game            string // of a record that lacks a hash or a client seed, which only its game may place
	round           uint64
	source          uint32
	guessed         records.Fields // see records.Record
	roundIsPresumed bool
	hashIsLoose     bool // see records.Record; once the bets are grouped, it is the game's own
	isNumbered      bool
}

// origin is what a record shows of its casino.
type origin struct {
	site        string
	layout      *casino.Profile
	layoutIsOwn bool
}

// play is a playKey that has been read.
type play struct {
	playKey
	hash  api.Hash // zero if there is none
	shown string   // "" unless it may be a seed
	err   error

	house     *house
	seed      *seed
	isPlaced  bool
	showsLink bool // its seed is a chain's, as others beside it follow from each other
	isOnChain bool
}

// ownSeed returns the seed, or what may be the game's own hash, that stands in the record.
func (p *play) ownSeed() string {
	if p.shown == "" && p.hashIsLoose && p.client == "" {
		return p.hash.String()
	}
	return p.shown
}

// rounded is what a spreadsheet makes of a long seed of digits.
var rounded = regexp.MustCompile(`^[0-9]([.,][0-9]+)?E\+[0-9]+$`)

// minSeedLength tells a server seed from a word in its place, such as "hidden".
const minSeedLength = 16

func (a *Audit) newPlay(key playKey) (playKey, play) {
	for _, text := range []*string{&key.hash, &key.shown, &key.client, &key.blankClient, &key.salt, &key.secretSalt, &key.site, &key.game} {
		*text = strings.Clone(*text)
	}
	p := play{playKey: key, shown: strings.TrimSpace(key.shown)}
	if len(p.shown) < minSeedLength || !derive.IsToken(p.shown) || strings.EqualFold(p.shown, key.hash) {
		p.shown = ""
	}
	p.err = p.check()
	return key, p
}

// check reads the hash.
func (p *play) check() (err error) {
	switch {
	case !utf8.ValidString(p.client):
		return errors.New("its client seed is not UTF-8, so the bytes that were hashed are unknown: save the file as UTF-8")
	case strings.Contains(p.client, "E+") && rounded.MatchString(p.client):
		return errors.New("a spreadsheet has rounded its client seed: use the file as it was downloaded")
	case p.playKey.hash == "":
		return nil
	}
	if p.hash, err = api.ParseHash(p.playKey.hash); err != nil {
		return fmt.Errorf("its server seed's hash cannot be read: %w", err)
	}
	return derive.CheckNotMixedUp(p.hash, p.shown) // or the seed would be sent to the log
}

// kind is what many bets have in common, apart from their seeds.
type kind struct {
	game, params, currency string
	others                 records.Others
	certainty              records.Certainty
	payment                records.Payment
	direction              derive.Direction

	hasPicks, picksAreSteps, cashedOut, isUnsettled, hasBadTime bool // see records.Record
}

func newKind(k kind) (kind, kind) {
	k.game, k.params, k.currency = strings.Clone(k.game), strings.Clone(k.params), strings.Clone(k.currency)
	return k, k
}

// isMoney reports whether a bet's amounts are what was staked and paid.
func (a *Audit) isMoney(b *bet) bool {
	return !b.is(stillOpen) && a.kindOf(b).payment != records.OnOffer
}

// settings returns the game's parameters and the player's choices, such as the risk.
func (k *kind) settings() map[string]string {
	values, _ := url.ParseQuery(k.params) // what cannot be read is missing
	settings := make(map[string]string, len(values))
	for name := range values {
		settings[name] = values.Get(name)
	}
	return settings
}

// withParams returns a copy whose settings include a game's parameters.
func (k *kind) withParams(params map[string]string) *kind {
	with := *k
	values, _ := url.ParseQuery(k.params) // what cannot be read is missing
	for name, value := range params {
		if value != "" {
			values.Set(name, value)
		}
	}
	with.params = values.Encode()
	return &with
}

func (a *Audit) kindOf(b *bet) *kind { return a.kindAt(b.kind) }

func (a *Audit) playOf(b *bet) *play { return &a.plays.values[b.play] }

func (a *Audit) sourceOf(index uint32) int { return int(a.playOf(a.bets.at(index)).source) }

func (a *Audit) picksOf(b *bet) string {
	if !a.kindOf(b).hasPicks {
		return ""
	}
	return a.bets.picks(b)
}
