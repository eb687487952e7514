package client

import (
	"context"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

// The kinds of call. The values are stored.
const (
	callCommit  = "commit"
	callRound   = "round"
	callStart   = "start"
	callReveal  = "reveal"
	callAbandon = "abandon"
	callRotate  = "rotate"

	callDamaged = "damaged" // stands for a stored call that cannot be read
)

var everyCall = []string{callCommit, callRound, callStart, callReveal, callAbandon, callRotate, callDamaged}

// request is a call that has passed the checks which need no knowledge of the log. What the caller
// left open, such as a sequence number, stays open until the request is planned.
type request struct {
	Call    string   `json:"call"`
	Hash    api.Hash `json:"hash"`
	Channel api.Hash `json:"channel,omitzero"` // by the caller's tag, if there was one
	// MayBeName says that the tag has not the shape that only a player's can have.
	MayBeName bool `json:"may_be_name,omitzero"`

	Commits      api.Hash      `json:"commits,omitzero"` // Hash in a commit, the new seed in a rotation
	Seq          optional      `json:"seq,omitzero"`
	Rules        api.Hash      `json:"rules,omitzero"`
	RevealBy     int64         `json:"reveal_by,omitzero"`
	RevealWithin time.Duration `json:"reveal_within,omitzero"`
	Ahead        bool          `json:"ahead,omitzero"`
	AnyVersion   bool          `json:"any_version,omitzero"`

	Round     uint64        `json:"round,omitzero"`
	NotBefore int64         `json:"not_before,omitzero"`
	Margin    time.Duration `json:"margin,omitzero"`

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

func (o optional) pointer() *uint64 {
	if !o.Given {
		return nil
	}
	return &o.Value
}

func (r *request) commits() bool { return r.Call == callCommit || r.Call == callRotate }
func (r *request) reveals() bool { return r.Call == callReveal || r.Call == callRotate }

// keepsFirstFields reports whether a repeat of its commit takes more than the sequence number from the first.
func (r *request) keepsFirstFields() bool { return r.RevealWithin != 0 || r.AnyVersion }

func (r *request) startsSalt() bool { return r.Call == callStart && r.Salt != "" }

func badRequest(message string) error { return api.Errorf(api.CodeBadRequest, "%s", message) }

func checkSyntax(statement api.Statement) error {
	if err := statement.Check(); err != nil {
		return api.Errorf(api.CodeSyntax, "%v", err)
	}
	return nil
}

func (c Commitment) job(_ context.Context, o *Operator) (*job, error) {
	j := &job{request: request{Call: callCommit, Hash: c.Hash}}
	return j, o.addCommit(j, c)
}

func (p Play) job(_ context.Context, o *Operator) (*job, error) {
	j := &job{request: request{Call: callStart, Hash: p.Hash}}
	o.recollect(p.Hash)
	return j, o.addStart(j, p)
}

func (opening Opening) job(ctx context.Context, o *Operator) (*job, error) {
	j := &job{request: request{Call: callReveal, Hash: opening.Hash}}
	return j, o.addReveal(ctx, j, opening)
}

func (r Rotation) job(ctx context.Context, o *Operator) (*job, error) {
	j := &job{request: request{Call: callRotate, Hash: r.Reveal.Hash}}
	return j, o.addRotation(ctx, j, r)
}

func (a Abandonment) job(context.Context, *Operator) (*job, error) {
	return &job{request: request{Call: callAbandon, Hash: a.Hash, Reason: a.Reason}}, checkSyntax(api.Abandon(a.Hash, a.Reason))
}

func (o *Operator) addCommit(j *job, c Commitment) (err error) {
	switch {
	case j.Call == callCommit && (c.Tag == "" || c.Rules == nil):
		return badRequest("a commitment needs a tag and rules")
	case c.Rules != nil && !c.Rules.isUsable():
		return errNoRules
	case c.Hash == api.Hash{}:
		return badRequest("the hash to commit is missing")
	case c.RevealWithin < 0 || (c.RevealWithin > 0 && !c.RevealBy.IsZero()):
		return badRequest("give either a time to reveal by, or a positive span to reveal within")
	}
	if c.Tag != "" {
		j.Channel, j.MayBeName = api.Channel(o.Name(), c.Tag), !isPlayersTag(c.Tag)
	}
	if c.Rules != nil {
		j.rules, err = o.safeRules(c.Rules.rules)
		if err != nil {
			return err
		}
		j.Rules, j.AnyVersion = j.rules.id, c.AnyVersion
	}
	if j.Call == callCommit { // a rotation's tag has to be that of its seed, whatever it looks like
		if err := o.checkTag(c, j.rules); err != nil {
			return err
		}
	}
	j.Commits, j.Seq, j.RevealWithin, j.Ahead = c.Hash, optionalOf(c.Seq), c.RevealWithin, c.Ahead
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
	j.Starts, j.Nonce, j.Salt, j.Force = true, optionalOf(p.Nonce), p.Salt, p.Force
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
	return o.addCommit(j, Commitment{
		Hash: r.Next, Rules: r.Rules, Tag: r.Tag, Seq: r.Seq, RevealBy: r.RevealBy, RevealWithin: r.RevealWithin, AnyVersion: r.AnyVersion,
	})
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
	case j.Call == callRound:
		_, err := seed.rules.beacon()
		return err
	case !j.reveals():
		return j.checkSignature(seed)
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
