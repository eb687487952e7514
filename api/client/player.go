package client

import (
	"context"
	"errors"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon/bls"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
)

// Secret is the one thing that a player keeps. Their tags and client seeds derive from it.
// NewSecret and ParseSecret make one. The zero value is no secret, and gives "" for everything.
type Secret struct{ secret *verify.Secret }

// NewSecret returns a random secret.
func NewSecret() *Secret { return &Secret{verify.NewSecret()} }

// ParseSecret is the inverse of Export.
func ParseSecret(text string) (*Secret, error) {
	secret, err := verify.ParseSecret(text)
	if err != nil {
		return nil, err
	}
	return &Secret{secret}, nil
}

// Export returns the secret as one word, as logcli and the browser keep it.
func (s *Secret) Export() string {
	if !s.isUsable() {
		return ""
	}
	return s.secret.Export()
}

func (s *Secret) isUsable() bool { return s != nil && s.secret != nil }

// Tag returns the tag to give to an operator, once. Tags at two operators cannot be linked.
func (s *Secret) Tag(operator string) string {
	if !s.isUsable() {
		return ""
	}
	return s.secret.Tag(operator)
}

// ClientSeed returns the client seed to play a commitment with. Nobody could have known it when the
// seed and the rules were chosen, so playing with it proves that they came first. Client.Pin gives
// it as Verdict.ClientSeed, and then also makes it from the games that were added to the seed.
func (s *Secret) ClientSeed(operator string, hash, rules api.Hash) string {
	if !s.isUsable() {
		return ""
	}
	return s.secret.ClientSeed(operator, hash, rules)
}

// Pin is a player's own note that they saw a seed logged, and not yet revealed. It can be kept as JSON.
type Pin struct {
	Operator string       `json:"operator"`
	Hash     api.Hash     `json:"hash"`
	SavedAt  time.Time    `json:"saved_at"`
	Receipt  *api.Receipt `json:"receipt"`
	Added    []api.Hash   `json:"added,omitempty"` // the ids of the rules that the seed had gained by then
	// OwnTime is what the player's clock showed, where SavedAt is the log's later time.
	OwnTime time.Time `json:"own_time,omitzero"`
}

// Range is the nonces from First to Last, both included.
type Range struct{ First, Last uint64 }

// Claim is a player's record of play under one seed. Only Hash is needed, and each further field
// allows a further check. For GradeProven it needs the Secret, play with the pinned client seed, and
// the result of every bet from the first nonce on. Client.Pin takes one that has no bets yet.
type Claim struct {
	Hash     api.Hash // as the casino showed it; for a chain, the terminating hash
	Operator string   // the casino's name in the log; by default it is found from the hash

	// Tag is one that the player is sure they gave the casino: a seed on another channel then fails.
	// Leave it empty where the tag comes from the Secret.
	Tag    string
	Secret *Secret // gives the tag and the client seed that they may have used
	Pin    *Pin    // what Client.Pin returned for this hash
	// OtherPins are those of other seeds. They show a seed that was swapped after its pin.
	OtherPins []*Pin

	// Rules is the id of the rules that the player expects. Naming a casino's own rules accepts them.
	Rules      api.Hash
	ServerSeed string    // as the casino showed it; for a chain, one game's hash
	ClientSeed *string   // if nil, the pinned one is taken where the casino has signed for it
	Salt       string    // as the casino showed it; by default the logged one
	Round      uint64    // the beacon's round that the casino showed; the salt must be its signature
	PlayedAt   time.Time // when the bets were made, to hold against the commit and the reveal

	Nonces *Range            // the bets to roll; for a chain, game numbers
	Game   string            // may be "" where the rules have only one
	Params map[string]string // the game's settings, as in Inputs
	// Expect is the results that the casino showed, one for each of Nonces, as Outcome.Matches reads them.
	Expect []string
}

// Verify checks a player's record against the log, which is sent hashes, a channel's id and the
// operator's name, and nothing of the bets. If the log does not show the hash, Verify checks what it
// can by the claim's ServerSeed and Rules alone.
//
// A verdict comes back whenever the log gave a sound answer, also for a cheat: read its Grade. An error
// is bad input, or trouble with the log, such as ErrUnreachable or ErrFork.
func (c *Client) Verify(ctx context.Context, claim Claim) (*Verdict, error) {
	judge, err := c.judgeOf(claim)
	if err != nil {
		return nil, err
	}
	verdict, err := judge.Verify(ctx, claim.internal())
	if err != nil {
		return nil, err
	}
	return verdictOf(verdict)
}

// Pin checks a seed before play, and returns the pin to keep. Play only if the verdict's
// Grade.Status is StatusOK, and with its ClientSeed if there is one. The pin is nil for a seed that
// is revealed, retired, disputed or someone else's, and unless the log proves that it was sealed
// within the last 5 minutes. A hash that is not logged gives ErrNotLogged.
func (c *Client) Pin(ctx context.Context, claim Claim) (*Verdict, *Pin, error) {
	judge, err := c.judgeOf(claim)
	if err != nil {
		return nil, nil, err
	}
	judged, pin, err := judge.BeforePlay(ctx, claim.internal())
	if err != nil {
		return nil, nil, err
	}
	verdict, err := verdictOf(judged)
	if err == nil && judged.TakesClientSeed && claim.Secret != nil {
		verdict.ClientSeed = pin.ClientSeed(claim.Secret.secret)
	}
	return verdict, (*Pin)(pin), err
}

func (c *Client) judgeOf(claim Claim) (*verify.Judge, error) {
	if claim.Secret != nil && claim.Secret.secret == nil {
		return nil, errors.New("a secret must come from NewSecret or ParseSecret")
	}
	pins := make([]*verify.Pin, 0, len(claim.OtherPins)+1)
	for _, pin := range claim.OtherPins {
		pins = append(pins, (*verify.Pin)(pin))
	}
	judge := &verify.Judge{Log: c.log, Pins: verify.NewPinMap(append(pins, (*verify.Pin)(claim.Pin))...), Progress: c.log.Progress()}
	judge.Beacons = bls.Verifier{}
	if claim.Secret != nil {
		judge.Secret = claim.Secret.secret
	}
	return judge, nil
}

func (c Claim) internal() verify.Claim {
	return verify.Claim{
		Hash: c.Hash, Operator: c.Operator, Tag: c.Tag, RulesID: c.Rules, ServerSeed: c.ServerSeed, ClientSeed: c.ClientSeed, Salt: c.Salt,
		Round: c.Round, PlayedAt: c.PlayedAt, Nonces: (*derive.Range)(c.Nonces), Game: c.Game, Params: c.Params, Expect: c.Expect,
	}
}
