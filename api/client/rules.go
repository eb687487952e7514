package client

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"os"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

// Rules is a checked rules document: the shape of a seed, and the formula of each game.
// LoadRules and ParseRules make one. It is safe for concurrent use. The zero value has no
// name, games or seeds, and nothing can be committed under it.
type Rules struct{ rules *derive.Rules }

// LoadRules returns the built-in rules of that name, or else the rules document in that file.
// The built-in ones include "classic" (dice), "stake" (many games) and "bustabit" (a chain), and the
// error for an unknown name lists them all. docs/rules.md defines the language of a document.
func LoadRules(nameOrPath string) (*Rules, error) {
	return rulesOf(derive.Load(nameOrPath, os.ReadFile))
}

// ParseRules checks a rules document.
func ParseRules(document []byte) (*Rules, error) { return rulesOf(derive.Parse(document)) }

func (r *Rules) isUsable() bool { return r != nil && r.rules != nil }

// of applies a method of the checked document, and gives the zero value if there is none.
func of[T any](r *Rules, method func(*derive.Rules) T) (result T) {
	if r.isUsable() {
		result = method(r.rules)
	}
	return result
}

func rulesOf(rules *derive.Rules, err error) (*Rules, error) {
	if err != nil {
		return nil, err
	}
	return &Rules{rules.AsCommitted()}, nil
}

// Name returns what the document calls itself. Anyone can choose any name: see IsBuiltin.
func (r *Rules) Name() string { return of(r, (*derive.Rules).Name) }

// ID returns the SHA-256 of the canonical document, by which a commit names it.
func (r *Rules) ID() api.Hash { return of(r, (*derive.Rules).ID) }

// Document returns the canonical document.
func (r *Rules) Document() []byte { return of(r, (*derive.Rules).Document) }

// Describe returns the rules in plain words.
func (r *Rules) Describe() string { return of(r, (*derive.Rules).Describe) }

// IsBuiltin reports whether the document is, byte for byte, one that ships with seedlog.
func (r *Rules) IsBuiltin() bool { return of(r, (*derive.Rules).IsBuiltin) }

// IsChain reports whether a commitment is the end of a hash chain, and not the hash of one seed.
func (r *Rules) IsChain() bool { return r.isUsable() && r.rules.Envelope().Kind == derive.Chain }

// IsForPlayers reports whether some game takes a client seed, so that a seed is one player's and not a public game's.
func (r *Rules) IsForPlayers() bool { return r.isUsable() && len(publicGames(r.rules)) == 0 }

// CheckSafe returns an error if outcomes can be computed without the secret seed. An Operator
// commits nothing under such rules.
func (r *Rules) CheckSafe() error {
	if !r.isUsable() {
		return errNoRules
	}
	return r.rules.Unsafe()
}

// FirstNonce returns the nonce of a seed's first bet.
func (r *Rules) FirstNonce() uint64 { return of(r, (*derive.Rules).FirstNonce) }

// Hash returns the commitment to a seed. For a chain's link, that is the link of the game before.
func (r *Rules) Hash(seed string) (api.Hash, error) {
	if !r.isUsable() {
		return api.Hash{}, errNoRules
	}
	if r.rules.Envelope().Salted() {
		return api.Hash{}, derive.ErrSalted
	}
	hash, ok := r.rules.Envelope().Commit.Hash(seed)
	if !ok {
		return api.Hash{}, errors.New("the seed is not hexadecimal, and its rules decode it to bytes")
	}
	return hash, nil
}

// CheckSeed reports how a seed departs from the length and alphabet that the rules state. Such a
// seed can still be revealed, but a player's verdict may hold its shape against it.
func (r *Rules) CheckSeed(seed string) error {
	if !r.isUsable() {
		return errNoRules
	}
	return r.rules.Envelope().Fits(seed)
}

// NewSeed returns a random server seed that fits the rules, and its hash. It is 64 hex digits, or
// as near to that as the rules allow. Keep the seed in your own database until it is revealed.
func NewSeed(rules *Rules) (seed string, hash api.Hash) {
	if !rules.isUsable() {
		return "", api.Hash{}
	}
	envelope := rules.rules.Envelope()
	length := min(max(64, envelope.Min), envelope.Max)
	if even := length &^ 1; even >= envelope.Min { // a seed that is hashed as bytes has whole ones
		length = even
	} else if length < envelope.Max {
		length++
	}
	random := make([]byte, (length+1)/2)
	rand.Read(random)
	seed = hex.EncodeToString(random)[:length]
	hash, _ = envelope.Commit.Hash(seed)
	return seed, hash
}

// Games returns the names of the games in alphabetical order.
func (r *Rules) Games() []string { return of(r, (*derive.Rules).Games) }

// Game returns the game of that name, which may be "" where the rules have only one.
func (r *Rules) Game(name string) (*Game, error) {
	if !r.isUsable() {
		return nil, errNoRules
	}
	game, err := r.rules.Game(name)
	if err != nil {
		return nil, err
	}
	return &Game{game}, nil
}
