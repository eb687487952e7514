// Package derive turns seeds into the outcomes of provably fair games.
//
// A formula is a rules document: canonical JSON with a work limit, whose SHA-256 is its id. The
// document gives the shape of the seed (the [Envelope]) and, for each game, a stream and a result.
// The stream hashes the inputs and cuts the digests into fields; the result is a tree of blocks
// that turns fields into a number, a list or rows. docs/rules.md defines the language.
//
// [Parse] or [Builtin] gives [Rules], which hold games. A [Game] and its [Inputs] give a [Roller],
// which gives the [Outcome] of each nonce. Rules and games never change and may be shared between
// goroutines; a Roller may not.
//
// The package uses no network, clock or file, and gives the same results on every architecture.
package derive

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/beacon"
)

// languageVersion is the newest version of the rules language that this package reads.
const languageVersion = 1

const (
	maxGames      = 64
	maxSaltSource = 300 // characters
)

var (
	// ErrUnsupported marks a document that may be valid in a newer version of the language.
	ErrUnsupported = errors.New("check the spelling, or upgrade: the document may be newer than this program")
	// ErrUnknownGame marks a request for a game that the rules do not have.
	ErrUnknownGame = errors.New("no such game")
)

// Rules is a checked rules document.
type Rules struct {
	name       string
	id         [32]byte
	document   []byte
	envelope   Envelope
	firstNonce uint64
	saltSource string
	beacon     *beacon.Chain // nil if the document names none
	games      map[string]*Game

	asCommitted func() *Rules // nil unless games were added
}

type rulesDocument struct {
	Version    int                        `json:"version"`
	Name       string                     `json:"name"`
	Seed       Envelope                   `json:"seed"`
	FirstNonce uint64                     `json:"first_nonce"`
	SaltSource string                     `json:"salt_source"`
	Beacon     *beacon.Chain              `json:"beacon"`
	Stream     *streamDocument            `json:"stream"`
	Games      map[string]json.RawMessage `json:"games"`
}

// Parse checks a rules document, in any JSON formatting, and prepares its games.
func Parse(document []byte) (*Rules, error) {
	canonical, err := Canonical(bytes.TrimPrefix(document, []byte("\ufeff")))
	if err != nil {
		return nil, err
	}
	rules, err := compileRules(canonical)
	if err != nil {
		return nil, fmt.Errorf("the rules document cannot be used: %w", err)
	}
	return rules, nil
}

func compileRules(canonical []byte) (*Rules, error) {
	// The version is read alone, so that a newer document is named as such whatever else it holds.
	var header struct {
		Version int64 `json:"version"`
	}
	if err := json.Unmarshal(canonical, &header); err != nil || header.Version < 1 {
		return nil, fmt.Errorf(`it needs "version": %d`, languageVersion)
	}
	if header.Version > languageVersion {
		return nil, fmt.Errorf("it has version %d, and this program reads up to %d: %w", header.Version, languageVersion, ErrUnsupported)
	}
	var doc rulesDocument
	if err := decodeStrict(canonical, &doc); err != nil {
		return nil, err
	}
	switch {
	case !isKey(doc.Name):
		return nil, errors.New("name must be 1 to 64 of a-z, 0-9, _ and -")
	case len(doc.Games) == 0 || len(doc.Games) > maxGames:
		return nil, fmt.Errorf("games must hold 1 to %d games", maxGames)
	case len(doc.SaltSource) > maxSaltSource:
		return nil, fmt.Errorf("salt_source is longer than %d characters", maxSaltSource)
	}
	if err := doc.Seed.validate(); err != nil {
		return nil, err
	}
	if err := validateBeacon(doc.Beacon); err != nil {
		return nil, err
	}
	rules := &Rules{
		name:       doc.Name,
		id:         sha256.Sum256(canonical),
		document:   canonical,
		envelope:   doc.Seed,
		firstNonce: doc.FirstNonce,
		saltSource: doc.SaltSource,
		beacon:     doc.Beacon,
		games:      map[string]*Game{},
	}
	for _, name := range slices.Sorted(maps.Keys(doc.Games)) {
		game, err := compileGame(rules, name, doc.Games[name], doc.Stream)
		if err != nil {
			return nil, fmt.Errorf("game %q: %w", name, err)
		}
		rules.games[name] = game
	}
	return rules, nil
}

// decodeStrict refuses unknown fields, as ignoring one could change an outcome in silence.
func decodeStrict(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	var wrongType *json.UnmarshalTypeError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &wrongType) && wrongType.Field == "":
		return fmt.Errorf("expected an object, and found a JSON %s", wrongType.Value)
	case errors.As(err, &wrongType):
		return fmt.Errorf("%s cannot be a JSON %s", wrongType.Field, wrongType.Value)
	}
	return fmt.Errorf("%s: %w", strings.TrimPrefix(err.Error(), "json: "), ErrUnsupported)
}

// oneOf checks a field that names one of the language's choices.
func oneOf[T ~string](field string, value T, choices ...T) error {
	if slices.Contains(choices, value) {
		return nil
	}
	if value == "" {
		return fmt.Errorf("%s is missing: give one of %q", field, choices)
	}
	return fmt.Errorf("%s %.40q is not one of %q: %w", field, value, choices, ErrUnsupported)
}

// Name returns what the document calls itself. Anyone can choose any name: see [Rules.IsBuiltin].
func (r *Rules) Name() string { return r.name }

// ID returns the SHA-256 of the canonical document.
func (r *Rules) ID() [32]byte { return r.id }

// Document returns the canonical bytes.
func (r *Rules) Document() []byte { return slices.Clone(r.document) }

// Envelope returns the shape of the seed and of its commitment.
func (r *Rules) Envelope() Envelope { return r.envelope }

// FirstNonce returns the nonce of a seed's first bet.
func (r *Rules) FirstNonce() uint64 { return r.firstNonce }

// SaltSource returns the document's own words on where the salt was to come from, or "".
func (r *Rules) SaltSource() string { return r.saltSource }

// Games returns the names of the games in alphabetical order.
func (r *Rules) Games() []string { return slices.Sorted(maps.Keys(r.games)) }

// ErrSeveralGames is the error for rules with several games when none is named.
var ErrSeveralGames = errors.New("several games")

// Game returns the game of that name, which may be "" where the rules have only one. Letter case
// and separators do not matter: "Video Poker" and "videoPoker" both find video-poker.
func (r *Rules) Game(name string) (*Game, error) {
	if game, ok := r.games[name]; ok {
		return game, nil
	}
	names := r.Games()
	for _, known := range names {
		if name == "" && len(names) == 1 || name != "" && foldName(known) == foldName(name) {
			return r.games[known], nil
		}
	}
	if name == "" {
		return nil, fmt.Errorf("the rules %s have %w, so name one of: %s", r.name, ErrSeveralGames, strings.Join(names, ", "))
	}
	if r.isAddedElsewhere(name) {
		return nil, fmt.Errorf("%w as %.70q in the document of the rules %s, so no commitment fixes its formula: it can be checked only without a log",
			ErrUnknownGame, name, r.name)
	}
	return nil, fmt.Errorf("%w as %.70q in the rules %s, which have: %s", ErrUnknownGame, name, r.name, strings.Join(names, ", "))
}

func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" _-.", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
}
