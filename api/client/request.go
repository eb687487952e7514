package client

import (
	"context"
	"encoding/hex"
	"errors"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
)

// The kinds of call. The values are stored.
const (
	callCommit  = "commit"
	callStart   = "start"
	callReveal  = "reveal"
	callAbandon = "abandon"
	callRotate  = "rotate"
)

// request is a call that has passed the checks which need no knowledge of the log. What the caller
// left open, such as a sequence number, stays open until the request is planned.
type request struct {
	Call    string   `json:"call"`
	Hash    api.Hash `json:"hash"`
	Channel api.Hash `json:"channel,omitzero"` // by the caller's tag, if there was one

	Commits      api.Hash      `json:"commits,omitzero"` // Hash in a commit, the new seed in a rotation
	Seq          optional      `json:"seq,omitzero"`
	Rules        api.Hash      `json:"rules,omitzero"`
	RevealBy     int64         `json:"reveal_by,omitzero"`
	RevealWithin time.Duration `json:"reveal_within,omitzero"`

	Starts     bool     `json:"starts,omitzero"`
	Nonce      optional `json:"nonce,omitzero"`
	Client     api.Hash `json:"client,omitzero"`
	Salt       string   `json:"salt,omitzero"`
	LoggedFrom uint64   `json:"logged_from,omitzero"`
	Imported   bool     `json:"imported,omitzero"`
	// A rotation's digest depends on the hash of the seed that starts, which only planning tells.
	tag, clientSeed string

	Seed   string     `json:"seed,omitzero"`
	Bets   int64      `json:"bets,omitzero"`
	Force  bool       `json:"force,omitzero"`
	Reason api.Reason `json:"reason,omitzero"`
}

type optional struct {
	Value uint64 `json:"value"`
	Given bool   `json:"given"`
}

func optionalOf(number *uint64) optional {
	if number == nil {
		return optional{}
	}
	return optional{*number, true}
}

func (r *request) commits() bool { return r.Call == callCommit || r.Call == callRotate }
func (r *request) reveals() bool { return r.Call == callReveal || r.Call == callRotate }

func (r *request) startsSalt() bool { return r.Call == callStart && r.Salt != "" }

func badRequest(message string) error { return api.Errorf(api.CodeBadRequest, "%s", message) }

func checkSyntax(statement api.Statement) error {
	if err := statement.Check(); err != nil {
		return api.Errorf(api.CodeSyntax, "%v", err)
	}
	return nil
}

func (o *Operator) addCommit(j *job, c Commitment) (err error) {
	switch {
	case j.Call == callCommit && (c.Tag == "" || c.Rules == nil):
		return badRequest("a commitment needs a tag and rules")
	case c.Hash == api.Hash{}:
		return badRequest("the hash to commit is missing")
	case c.RevealWithin < 0 || (c.RevealWithin > 0 && !c.RevealBy.IsZero()):
		return badRequest("give either a time to reveal by, or a positive span to reveal within")
	}
	if c.Tag != "" {
		j.Channel = api.Channel(o.Name(), c.Tag)
	}
	if c.Rules != nil {
		j.rules, err = o.safeRules(c.Rules.rules)
		if err != nil {
			return err
		}
		j.Rules = j.rules.id
	}
	j.Commits, j.Seq, j.RevealWithin = c.Hash, optionalOf(c.Seq), c.RevealWithin
	commit := api.Commit(c.Hash, j.Channel, j.Seq.Value, j.Rules, c.RevealBy)
	j.RevealBy = commit.RevealBy
	if j.RevealBy == 0 && commit.Seq <= api.MaxNumber {
		return nil // hashes are always well-formed
	}
	return checkSyntax(commit)
}

var errOnlyChains = badRequest("only a hash chain says at which game its logging began: for a seed pair, give the nonce of its next bet")

func (o *Operator) addStart(j *job, p Play) error {
	switch {
	case p.Salt == "" && p.Tag == "":
		return badRequest("a start with a client seed needs the tag that the seed was committed under")
	case p.Salt != "" && (p.ClientSeed != "" || p.EmptyClientSeed):
		return badRequest("a start has a client seed or a salt, not both")
	case p.Salt == "" && p.ClientSeed == "" && !p.EmptyClientSeed:
		return badRequest("a start needs a client seed or a salt: if the client seed really is empty, set EmptyClientSeed")
	case p.Salt == "" && p.LoggedFrom != nil:
		return errOnlyChains
	case p.Salt == "":
		j.Client = api.ClientDigest(p.Tag, p.Hash, p.ClientSeed)
	}
	if p.Tag != "" {
		j.Channel = api.Channel(o.Name(), p.Tag)
	}
	j.Starts, j.Nonce, j.Salt = true, optionalOf(p.Nonce), p.Salt
	if p.Salt == "" && j.Nonce.Value <= api.MaxNumber {
		return nil
	}
	j.LoggedFrom = optionalOf(p.LoggedFrom).Value
	start := api.StartSalted(p.Hash, j.Nonce.Value, p.Salt)
	start.LoggedFrom = j.LoggedFrom
	return checkSyntax(start)
}

func (o *Operator) addRotation(ctx context.Context, j *job, r Rotation) error {
	if err := o.addReveal(ctx, j, r.Reveal); err != nil {
		return err
	}
	if r.ClientSeed != nil {
		if r.Tag == "" {
			return badRequest("a rotation with a client seed needs the channel's tag")
		}
		j.Starts, j.tag, j.clientSeed = true, r.Tag, *r.ClientSeed
	}
	return o.addCommit(j, Commitment{r.Next, r.Rules, r.Tag, r.Seq, r.RevealBy, r.RevealWithin})
}

var everyEncoding = []derive.Encoding{derive.Text, derive.Bytes}

// addReveal checks the seed with no help from the log: what was given as the hash may be a live
// seed, and must not go out in a look-up.
func (o *Operator) addReveal(ctx context.Context, j *job, opening Opening) (err error) {
	j.Seed, j.Bets, j.Force = opening.Seed, opening.Bets, opening.Force
	if opening.Bets == 0 && !opening.Counted {
		j.Bets = api.Uncounted
	}
	o.mu.Lock()
	seed, _ := o.expected(j.Hash)
	o.mu.Unlock()
	encodings := everyEncoding
	if seed.rules != nil {
		encodings = []derive.Encoding{seed.rules.envelope.Commit}
	}
	opens := false
	for _, encoding := range encodings {
		opens = opens || j.opens(encoding)
	}
	for _, encoding := range encodings {
		if !opens && derive.IsHashAsSeed(derive.Envelope{Commit: encoding}, j.Hash, j.Seed) {
			return ErrSwapped
		}
	}
	mayBeChain := j.Call == callReveal && (seed.rules == nil || seed.rules.envelope.Kind == derive.Chain)
	if mayBeChain && (!opens || j.Bets == 1) {
		for i := 0; i < len(encodings) && j.chain == nil && err == nil; i++ {
			j.chain, err = walkChain(ctx, encodings[i], opening, seed.link)
		}
	}
	if err == nil && !opens && j.chain == nil && !j.Force {
		err = j.mismatch(encodings[0], mayBeChain && len(j.Seed) == hex.EncodedLen(len(j.Hash)))
	}
	if err != nil {
		return err
	}
	return checkSyntax(api.Reveal(j.Hash, j.Seed, j.Bets))
}

func (r *request) opens(encoding derive.Encoding) bool {
	hash, ok := encoding.Hash(r.Seed)
	return ok && hash == r.Hash
}

func (r *request) mismatch(encoding derive.Encoding, mayBeChain bool) error {
	if slip := derive.CommitmentSlip(derive.Envelope{Commit: encoding}, r.Hash, r.Seed); slip != "" {
		return errors.Join(ErrMismatch, errors.New(slip))
	}
	if mayBeChain {
		return errors.Join(ErrMismatch, errors.New("if it is a chain's link, check its position, which is given as the count of bets"))
	}
	return ErrMismatch
}

// link is a chain's link at a position. The terminating hash is at 0.
type link struct {
	Hash     api.Hash `json:"hash"`
	Position int64    `json:"position"`
}

// chainPath shows that a link belongs to its chain.
type chainPath struct {
	Encoding derive.Encoding `json:"encoding"`
	// Links starts with the one to reveal, and falls by the longest step that the log takes.
	Links []link `json:"links"`
}

// walkChain returns nil unless the opening is a link that leads to the last revealed one, or else
// to the terminating hash.
func walkChain(ctx context.Context, encoding derive.Encoding, opening Opening, anchor link) (*chainPath, error) {
	at := link{Position: opening.Bets}
	at.Hash, _ = api.ParseHash(opening.Seed)
	if at.Hash.String() != opening.Seed || at.Position < 1 || at.Position > ledger.MaxChainLength {
		return nil, nil
	}
	if anchor.Position == 0 || anchor.Position >= at.Position {
		anchor = link{Hash: opening.Hash}
	}
	path := &chainPath{Encoding: encoding}
	for at.Position > anchor.Position && ctx.Err() == nil {
		path.Links = append(path.Links, at)
		step := min(at.Position-anchor.Position, ledger.MaxChainStep)
		at = link{encoding.Walk(at.Hash, uint64(step)), at.Position - step}
	}
	if at != anchor {
		return nil, ctx.Err()
	}
	return path, nil
}

// fits checks a job against what is known of its seed, which may lack the channel or the rules.
func (j *job) fits(seed seedFacts) error {
	// With another tag the digest would never fit, and the player's check would fail for good.
	if none := (api.Hash{}); j.Channel != none && seed.channel != none && j.Channel != seed.channel {
		return ErrWrongTag
	}
	if seed.rules == nil {
		return nil
	}
	envelope := seed.rules.envelope
	isChain := envelope.Kind == derive.Chain
	switch {
	case isChain && j.Call == callRotate:
		return badRequest("a chain is not rotated: reveal its last link, and commit the next chain")
	case isChain && j.Starts && j.Salt == "":
		return badRequest("a chain starts with a salt, not a client seed")
	case !isChain && j.LoggedFrom != 0:
		return errOnlyChains
	case !j.reveals():
		return nil
	case !isChain && j.opens(envelope.Commit):
		return nil // whatever its shape: players need the seed
	}
	switch err := envelope.Fits(j.Seed); {
	case err != nil:
		return api.Errorf(api.CodeSeedShape, "%v", err)
	case j.Force:
		return nil
	case isChain && (j.chain == nil || j.chain.Encoding != envelope.Commit):
		return j.mismatch(envelope.Commit, true)
	case !isChain:
		return j.mismatch(envelope.Commit, false)
	}
	return nil
}
