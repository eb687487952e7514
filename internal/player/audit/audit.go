// Package audit audits a player's whole betting history against a log, or without one.
//
// Make an [Audit], [Audit.Read] each file into it, and [Audit.Run] it for a [Report]. Only the
// hashes of server seeds are sent to the log. The package builds for WebAssembly, so it takes
// readers and not paths: folders, archives and the HTML report are in the packages below it.
package audit

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/remote"
)

// Options says what to audit against. It needs a Log or Rules.
type Options struct {
	Log *remote.Log
	// Rules are what an audit without a log derives by. With a log they are what the casino says
	// it uses, and a seed that was committed under others fails.
	Rules *derive.Rules

	Operator string
	Tag      string
	Secret   *verify.Secret
	Pins     map[api.Hash]*verify.Pin

	Reading records.Options
	// Progress, if set, hears how many of the bets have been checked, from one goroutine at a time.
	Progress func(done, total int)
}

// Audit is a history that is being read. It is not safe for concurrent use.
type Audit struct {
	options Options
	lookUp  lookUp // nil without a log
	unsafe  error  // what is wrong with the rules that stand in for one

	bets     store
	sources  []source
	seeds    []*seed
	byHash   map[api.Hash]*seed
	byGame   map[string]*seed // chains that the records do not name
	plays    table[playKey, play]
	kinds    table[kind, kind]
	seedless []uint32
	revealed []string // seeds from anywhere, to be joined to hashes by hashing

	badRows    int
	badAmounts int
	problems   []Problem
	unread     int // files
	tooLarge   bool
}

// source is a file, and the first bet that came from it.
type source struct {
	name  string
	first uint32
}

// playKey is what a record says about its seeds, as it is written.
type playKey struct{ hash, shown, client, salt, chain string }

// play is a playKey that has been read.
type play struct {
	playKey
	seed *seed
	err  error
}

// kind is what many bets have in common, apart from their seeds.
type kind struct {
	game, params, currency string
	layout                 records.Layout
	direction              records.Direction
}

func (k *kind) settings() url.Values {
	values, _ := url.ParseQuery(k.params) // what cannot be read is missing
	return values
}

// New returns an empty audit.
func New(options Options) *Audit {
	a := &Audit{options: options, byHash: map[api.Hash]*seed{}, byGame: map[string]*seed{}}
	if options.Log != nil {
		a.lookUp = options.Log.EachSeed
	}
	return a
}

// Read adds a CSV, TSV, JSON or JSON Lines file. What is wrong with it goes into the report.
func (a *Audit) Read(name string, file io.Reader) {
	a.ReadWith(name, func(options records.Options, sink records.Sink) error { return records.Read(file, options, sink) })
}

// ReadWith is Read for a file of another kind, which the function reads.
func (a *Audit) ReadWith(name string, read func(records.Options, records.Sink) error) {
	a.sources = append(a.sources, source{name, a.bets.count})
	if err := read(a.options.Reading, intake{a}); err != nil {
		a.Skip(name, err)
	}
}

// Skip notes a file that could not be read.
func (a *Audit) Skip(name string, err error) {
	if errors.Is(err, records.ErrNotHistory) || errors.Is(err, records.ErrOwnOutput) {
		a.addProblem(Problem{File: name, Cause: "passed over: " + err.Error()})
		return
	}
	a.unread++
	a.addProblem(Problem{File: name, Cause: err.Error()})
}

func (a *Audit) addProblem(problem Problem) {
	if len(a.problems) < maxListed {
		a.problems = append(a.problems, problem)
	}
}

// MaxSeedsSize bounds a file of seeds.
const MaxSeedsSize = 256 << 20

// AddSeeds takes revealed server seeds from text of any layout. Every line and word of it is tried
// against the hashes, so nothing rests on where in the text a seed stands.
func (a *Audit) AddSeeds(text string) {
	const marks = " \t\r\n,;|:\"'[]{}" // a seed in base64 may end in "="
	for line := range strings.Lines(text) {
		a.revealed = append(a.revealed, strings.TrimRight(line, "\r\n"))
		for _, separators := range []string{marks, marks + "="} {
			for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
				if len(word) < len(strings.TrimRight(line, "\r\n")) {
					a.revealed = append(a.revealed, word)
				}
			}
		}
	}
}

// intake is the audit as a record.Sink.
type intake struct{ *Audit }

func (a intake) Seed(seed string) { a.revealed = append(a.revealed, strings.Clone(seed)) }

func (a intake) BadRow(line int, cause string) {
	a.badRows++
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
	key := playKey{hash: r.Hash, shown: r.ServerSeed, client: r.ClientSeed, salt: r.Salt}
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
	index := a.bets.add(bet{
		nonce: r.Nonce, hasNonce: r.HasNonce, stake: r.Stake, payout: r.Payout, target: r.Target, time: uint32(r.Time),
		line: uint32(r.Line), play: playIndex, kind: kindIndex, status: NoSeedData,
	}, r.ID, r.Result)
	if p.seed == nil {
		a.seedless = append(a.seedless, index)
		return
	}
	p.seed.bets = append(p.seed.bets, index)
	if r.BadAmount {
		a.badAmounts++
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
	key = playKey{strings.Clone(key.hash), strings.Clone(key.shown), strings.Clone(key.client), strings.Clone(key.salt), strings.Clone(key.chain)}
	p := play{playKey: key}
	if key.shown != "" {
		a.revealed = append(a.revealed, key.shown)
	}
	if p.shown = strings.TrimSpace(key.shown); len(p.shown) < minSeedLength || !derive.IsToken(p.shown) || strings.EqualFold(p.shown, key.hash) {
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
