// Package importer brings the live seeds of an existing casino into a log, from CSV or JSON.
//
// The file may hold the seeds themselves. They are hashed as they are read, and are never kept,
// sent or quoted.
package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
)

// maxProblems is how many bad rows, or refused seeds, are named.
const maxProblems = 20

// Errors about a row's rules. A front end adds how to give Options.Rules.
var (
	ErrNoRules      = errors.New("no rules are named")
	ErrUnknownRules = errors.New("its rules are neither built in nor those given for the whole file")
)

// Options says how to read a file.
type Options struct {
	Rules *client.Rules // for rows that name none; may be nil
	Check func(client.LiveSeed) error
}

// Summary says what a file holds.
type Summary struct {
	Seeds     int      `json:"seeds"`
	Channels  int      `json:"channels"`
	Started   int      `json:"started"`             // seeds that are in play
	Misshapen int      `json:"misshapen,omitempty"` // seeds in the clear that have not the length or alphabet of their rules
	Guessable int      `json:"guessable,omitempty"` // players' tags that look like account numbers or names
	Hashed    int      `json:"hashed"`              // seeds that the file held in the clear
	Ignored   []string `json:"ignored,omitempty"`   // columns
}

// File is a list of seeds that has passed every check which needs no log.
type File struct {
	Summary
	seeds []seed
	nexts []int32 // the places of those that are the second of their tag
	unit  string  // what a seed's line counts
}

type seed struct {
	hash       api.Hash
	rules      *client.Rules
	tag, input string // input is the client seed or the salt of a seed in play
	seq, nonce uint64
	loggedFrom *uint64
	line       int
	salted     bool
}

func (s *seed) live() client.LiveSeed {
	live := client.LiveSeed{Commitment: client.Commitment{Hash: s.hash, Rules: s.rules, Tag: s.tag, Seq: &s.seq}}
	if s.salted {
		live.Play = &client.Play{Salt: s.input, Nonce: &s.nonce, LoggedFrom: s.loggedFrom}
	} else if s.input != "" {
		live.Play = &client.Play{ClientSeed: s.input, Nonce: &s.nonce}
	}
	return live
}

type reader struct {
	File
	Options
	fields   map[string]field
	lineOf   map[api.Hash]int
	channels map[string][]int32 // by tag, the places in seeds
	lastTag  string             // of the last player's channel
	problems []error
}

// Read checks a whole file. One bad row refuses it, as nothing can be taken back from a log.
func Read(file io.Reader, options Options) (*File, error) {
	r := &reader{
		Options: options, fields: map[string]field{},
		lineOf: map[api.Hash]int{}, channels: map[string][]int32{},
	}
	if err := r.readAny(file); err != nil || len(r.problems) > 0 {
		return nil, errors.Join(append(r.problems, err)...)
	}
	if len(r.seeds) == 0 {
		return nil, errors.New("it holds no seed")
	}
	r.Seeds, r.Channels = len(r.seeds), len(r.channels)
	return new(r.File), nil
}

// problem notes a row's error, and returns one only to end the reading.
func (r *reader) problem(line int, err error) error {
	if err != nil {
		r.problems = append(r.problems, fmt.Errorf("%s %d: %w", r.unit, line, err))
	}
	if len(r.problems) >= maxProblems {
		return errors.New("there may be more")
	}
	return nil
}

func (r *reader) add(line int, values row) (err error) {
	for f, value := range values {
		if !utf8.ValidString(value) {
			return fmt.Errorf("the %s is not UTF-8: save the file as UTF-8", field(f))
		}
		if records.IsBlank(value) || (field(f) != fieldClientSeed && records.IsBlank(strings.TrimSpace(value))) {
			values[f] = ""
		}
	}
	if values[fieldUnclear] != "" {
		return fmt.Errorf("%q may be a hash or a live seed: rename it to %s or %s", fieldUnclear, fieldNextHash, fieldNextSeed)
	}
	s := seed{tag: strings.Clone(values[fieldTag]), line: line}
	if s.tag == "" || s.tag != strings.TrimSpace(s.tag) {
		return errors.New("the tag is missing, or has white space around it, which would make it another tag")
	}
	s.rules, err = r.rulesNamed(strings.TrimSpace(values[fieldRules]))
	if err != nil {
		return err
	}
	s.seq, err = number(values, fieldSeq, uint64(len(r.channels[s.tag])))
	if err != nil {
		return err
	}
	next := s
	s.hash, err = r.hash(s.rules, values, fieldHash, fieldSeed)
	if err != nil {
		return err
	}
	if err := s.readPlay(values); err != nil {
		return err
	}
	if err := r.keep(s); err != nil || values[fieldNextHash]+values[fieldNextSeed] == "" {
		return err
	}
	next.hash, err = r.hash(s.rules, values, fieldNextHash, fieldNextSeed)
	if err != nil {
		return err
	}
	next.seq++
	return r.keep(next)
}

// rulesNamed never takes a cell for a path, nor looks it up: it may hold a seed by mistake.
func (r *reader) rulesNamed(name string) (*client.Rules, error) {
	if name == "" && r.Rules != nil {
		return r.Rules, nil
	}
	id, notAnID := api.ParseHash(name)
	rules, builtin := derive.Builtin(strings.ToLower(name))
	if notAnID == nil {
		rules, builtin = derive.BuiltinByID(id)
	}
	switch {
	case r.Rules != nil && (id == r.Rules.ID() || strings.EqualFold(name, r.Rules.Name())):
		return r.Rules, nil
	case builtin:
		return client.LoadRules(rules.Name())
	case name == "":
		return nil, ErrNoRules
	}
	return nil, ErrUnknownRules
}

func number(values row, f field, fallback uint64) (uint64, error) {
	if values[f] == "" {
		return fallback, nil
	}
	whole, ok := records.Whole(values[f])
	if !ok {
		return 0, fmt.Errorf("the %s is not a plain whole number", f)
	}
	return whole, nil
}

func (r *reader) hash(rules *client.Rules, values row, hashField, seedField field) (api.Hash, error) {
	given, err := api.ParseHash(values[hashField])
	secret := values[seedField]
	switch {
	case values[hashField]+secret == "":
		return given, fmt.Errorf("the %s is missing", hashField)
	case err != nil && values[hashField] != "":
		return given, fmt.Errorf("the %s: %w", hashField, err)
	case secret == "":
		return given, nil
	case rules.IsChain():
		return given, fmt.Errorf("a chain is imported by its terminating hash alone: remove the %s", seedField)
	case !derive.IsToken(secret):
		return given, fmt.Errorf("the %s could never be revealed: the log takes up to %d letters, digits and +/=._-",
			seedField, derive.MaxSeedLength)
	}
	hash, err := rules.Hash(secret)
	if err != nil {
		return given, fmt.Errorf("the %s could never be revealed: %w", seedField, err)
	}
	if values[hashField] != "" && hash != given {
		envelope, _ := derive.ParseEnvelope(rules.Document()) // the document is checked
		slip := cmp.Or(derive.CommitmentSlip(envelope, given, secret), "check the export")
		return given, fmt.Errorf("the %s does not open the %s: %s", seedField, hashField, slip)
	}
	r.Hashed++
	if rules.CheckSeed(secret) != nil {
		r.Misshapen++
	}
	return hash, nil
}

// readPlay demands the nonce of a seed in play. Without it, earlier bets would pass for proven.
func (s *seed) readPlay(values row) (err error) {
	salt := strings.TrimSpace(values[fieldSalt])
	s.input, s.salted = strings.Clone(values[fieldClientSeed]+salt), salt != ""
	s.nonce, err = number(values, fieldNonce, 0)
	switch {
	case err != nil:
		return err
	case s.salted && values[fieldClientSeed] != "":
		return errors.New("it has both a client_seed and a salt: keep one")
	case s.input != "" && values[fieldNonce] == "":
		return errors.New("a seed in play needs the nonce of its next bet")
	case s.input == "" && s.nonce > s.rules.FirstNonce():
		return errors.New("its nonce shows that the seed is in play, so it needs its client_seed or salt")
	case values[fieldLoggedFrom] == "":
		return nil
	case !s.salted || !s.rules.IsChain():
		return errors.New("only a hash chain with its salt has a logged_from")
	}
	from, err := number(values, fieldLoggedFrom, 0)
	s.loggedFrom = &from
	return err
}

func (r *reader) keep(s seed) error {
	if line, found := r.lineOf[s.hash]; found {
		return fmt.Errorf("the same seed is in %s %d", r.unit, line)
	}
	if err := r.Check(s.live()); err != nil {
		return err
	}
	if len(r.seeds) == cap(r.seeds) {
		r.seeds = slices.Grow(r.seeds, len(r.seeds)) // append would grow it by a quarter, and copy five times as much
	}
	places := r.channels[s.tag]
	places = append(places, int32(len(r.seeds)))
	r.lineOf[s.hash], r.channels[s.tag], r.seeds = s.line, places, append(r.seeds, s)
	if s.input != "" {
		r.Started++
	}
	if len(places) == 1 {
		r.weighTag(s)
		return nil
	}
	// Anything but an active seed and its next would retire a seed unrevealed, which monitors report.
	pair := []seed{r.seeds[places[0]], s}
	slices.SortFunc(pair, func(a, b seed) int { return cmp.Compare(a.seq, b.seq) })
	switch first := r.seeds[places[0]].line; {
	case len(places) > 2:
		return fmt.Errorf("a tag has at most two live seeds, the active one and the next, and this is one more (see %s %d)", r.unit, first)
	case pair[1].seq != pair[0].seq+1:
		return fmt.Errorf("its seq is not next to that of the tag's other seed, in %s %d", r.unit, first)
	case pair[1].input != "":
		return fmt.Errorf("of a tag's two seeds only the first can be in play: put that one first (see %s %d)", r.unit, first)
	}
	r.seeds[places[0]], r.seeds[places[1]] = pair[0], pair[1]
	r.nexts = append(r.nexts, places[1])
	return nil
}
