package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify"
)

// Operator logs a casino's seeds. Every call may be repeated: it then returns the first receipt.
type Operator struct {
	client *Client
	signer note.Signer
}

// NewOperator returns the operator that the signer names.
func NewOperator(client *Client, signer note.Signer) *Operator { return &Operator{client, signer} }

// Commitment is a seed hash to log before play.
type Commitment struct {
	Hash     api.Hash
	Rules    *Rules
	Tag      string
	Seq      *uint64   // by default the channel's next
	RevealBy time.Time // optional
}

// Play says what a seed is played with: a tag and a client seed, or else a public salt.
type Play struct {
	Hash       api.Hash
	Tag        string
	ClientSeed string
	Salt       string
	Nonce      *uint64 // by default the rules' first
}

// Opening is a seed to reveal, or a chain's link.
type Opening struct {
	Hash api.Hash
	Seed string
	Bets int64 // or api.Uncounted; for a chain, the link's position
	// Force sends a seed that does not open the hash. The log keeps it as evidence against the operator.
	Force bool
}

// ErrMismatch says that a seed was not sent, because it does not open its commitment.
var ErrMismatch = errors.New("the seed does not open this hash, so it was not sent")

// Publish logs a rules document. Commit does so by itself.
func (o *Operator) Publish(ctx context.Context, rules *Rules) (*api.Receipt, error) {
	if err := rules.Unsafe(); err != nil {
		return nil, fmt.Errorf("these rules are unsafe, and were not published: %w", err)
	}
	return o.client.Send(ctx, o.signer, api.Rules(rules.Document()))
}

// Commit logs a seed hash. Show the hash to a player only once this has returned its receipt.
func (o *Operator) Commit(ctx context.Context, c Commitment) (*api.Receipt, error) {
	if c.Tag == "" || c.Rules == nil {
		return nil, errors.New("a commitment needs a tag and rules")
	}
	commit := api.Commit(c.Hash, api.Channel(o.signer.Name(), c.Tag), 0, c.Rules.ID(), c.RevealBy)
	if c.Seq != nil {
		commit.Seq = *c.Seq
	} else if seed, err := o.seed(ctx, c.Hash); err == nil {
		commit.Seq = seed.Commit.Seq
	} else if !errors.Is(err, ErrNotLogged) {
		return nil, err
	} else if commit.Seq, err = o.client.NextSeq(ctx, o.signer.Name(), commit.Channel); err != nil {
		return nil, err
	}
	return o.sendUnder(ctx, c.Rules, commit)
}

// sendUnder sends statements, and publishes their rules first if the log lacks them.
func (o *Operator) sendUnder(ctx context.Context, rules *Rules, statements ...api.Statement) (*api.Receipt, error) {
	receipt, err := o.client.Send(ctx, o.signer, statements...)
	if !api.HasCode(err, api.CodeUnknownRules) {
		return receipt, err
	}
	if _, err := o.Publish(ctx, rules); err != nil {
		return nil, err
	}
	return o.client.Send(ctx, o.signer, statements...)
}

func (o *Operator) seed(ctx context.Context, hash api.Hash) (*Seed, error) {
	return o.client.OwnSeed(ctx, o.signer.Name(), hash)
}

// Start logs what a seed is played with.
func (o *Operator) Start(ctx context.Context, p Play) (*api.Receipt, error) {
	seed, err := o.seed(ctx, p.Hash)
	if err != nil {
		return nil, err
	}
	start, err := startOf(seed, p)
	if err != nil {
		return nil, err
	}
	return o.client.Send(ctx, o.signer, start)
}

func startOf(seed *Seed, p Play) (api.Statement, error) {
	if p.Nonce == nil {
		rules, err := new(verify.Judge).Rules(seed)
		if err != nil {
			return api.Statement{}, err
		}
		p.Nonce = new(rules.FirstNonce())
	}
	if p.Salt != "" {
		return api.StartSalted(seed.Hash, *p.Nonce, p.Salt), nil
	}
	// With another tag the digest would never fit, and the player's check would fail for good.
	if api.Channel(seed.Operator, p.Tag) != seed.Commit.Channel {
		return api.Statement{}, errors.New("the seed was committed under another tag: give that one")
	}
	return api.Start(seed.Hash, *p.Nonce, p.Tag, p.ClientSeed), nil
}

// Reveal logs a seed, once it has checked it against its hash. A chain's link may lie any way
// ahead: links in between are revealed as the log needs them.
func (o *Operator) Reveal(ctx context.Context, opening Opening) (receipt *api.Receipt, err error) {
	seed, err := o.seed(ctx, opening.Hash)
	if err != nil {
		return nil, err
	}
	reveals, err := revealsOf(seed, opening)
	for i := 0; i < len(reveals) && err == nil; i++ {
		receipt, err = o.client.Send(ctx, o.signer, reveals[i])
	}
	return receipt, err
}

func revealsOf(seed *Seed, opening Opening) ([]api.Statement, error) {
	reveals := []api.Statement{api.Reveal(seed.Hash, opening.Seed, opening.Bets)}
	if err := seed.Envelope.Fits(opening.Seed); err != nil || opening.Force {
		return reveals, err
	}
	encoding := seed.Envelope.Commit
	if seed.Envelope.Kind == derive.Pair {
		if hash, _ := encoding.Hash(opening.Seed); hash != seed.Hash {
			return nil, errors.Join(ErrMismatch, hint(derive.CommitmentSlip(seed.Envelope, seed.Hash, opening.Seed)))
		}
		return reveals, nil
	}
	if opening.Bets < 1 || opening.Bets > ledger.MaxChainLength {
		return nil, fmt.Errorf("a chain's link needs its position as the count of bets, from 1 to %d", ledger.MaxChainLength)
	}
	anchor, from := seed.Hash, int64(0)
	if seed.Reveal != nil && seed.Reveal.Bets < opening.Bets {
		anchor, _ = api.ParseHash(seed.Reveal.Seed)
		from = seed.Reveal.Bets
	}
	link, _ := api.ParseHash(opening.Seed)
	for at := opening.Bets; ; {
		step := min(at-from, ledger.MaxChainStep)
		if link, at = encoding.Walk(link, uint64(step)), at-step; at == from {
			break
		}
		reveals = append([]api.Statement{api.Reveal(seed.Hash, link.String(), at)}, reveals...)
	}
	if link != anchor {
		return nil, errors.Join(ErrMismatch, hint("check the link's position"))
	}
	if seed.Reveal != nil && seed.Reveal.Bets >= opening.Bets {
		return reveals[len(reveals)-1:], nil
	}
	return reveals, nil
}

func hint(text string) error {
	if text == "" {
		return nil
	}
	return errors.New(text)
}

// Abandon logs that a seed will not be revealed.
func (o *Operator) Abandon(ctx context.Context, hash api.Hash, reason api.Reason) (*api.Receipt, error) {
	return o.client.Send(ctx, o.signer, api.Abandon(hash, reason))
}

// Rotation ends one seed, starts the one after it, and commits the one after that.
type Rotation struct {
	Reveal     Opening
	Tag        string
	ClientSeed *string  // for the seed that starts; without it, no start is logged
	Next       api.Hash // the seed to commit
	Rules      *Rules   // for Next; by default those of the seed before it
	RevealBy   time.Time
}

// Rotate logs a rotation as one entry.
func (o *Operator) Rotate(ctx context.Context, r Rotation) (*api.Receipt, error) {
	old, err := o.seed(ctx, r.Reveal.Hash)
	if err != nil {
		return nil, err
	}
	if old.Envelope.Kind == derive.Chain {
		return nil, errors.New("a chain is not rotated: reveal its last link, and commit the next chain")
	}
	statements, err := revealsOf(old, r.Reveal)
	if err != nil {
		return nil, err
	}
	previous, errFound := old, errors.New("found")
	err = o.client.Channel(ctx, old.Operator, old.Commit.Channel, old.Commit.Seq+1, func(seed *Seed) error {
		if seed.Hash != r.Next {
			previous = seed
		}
		return errFound
	})
	if err != nil && !errors.Is(err, errFound) {
		return nil, err
	}
	if r.ClientSeed != nil {
		if previous == old {
			return nil, errors.New("no seed is committed after this one, so none can start: commit the next seed ahead of the rotation")
		}
		start, err := startOf(previous, Play{Tag: r.Tag, ClientSeed: *r.ClientSeed})
		if err != nil {
			return nil, err
		}
		statements = append(statements, start)
	}
	rules := previous.Commit.Rules
	if r.Rules != nil {
		rules = r.Rules.ID()
	}
	return o.sendUnder(ctx, r.Rules, append(statements, api.Commit(r.Next, old.Commit.Channel, previous.Commit.Seq+1, rules, r.RevealBy))...)
}
