// Package client is the Go client of a seedlog log. It verifies every answer against a trust
// policy before it returns it, and imports no database.
//
// A player or an auditor makes a [Client], calls [Client.Pin] before play, and [Client.Verify] after it.
//
// A casino wraps a Client in an [Operator], which commits, starts and reveals its seeds, and derives
// its results from the same [Rules] that players check them by. Beside this package, outbox keeps
// an operator's calls through crashes and outages, signer loads its key, and clienttest runs a real
// log for tests.
//
// The terms:
//
//   - A seed is the casino's secret, or server seed. The casino commits to it by logging its hash, starts
//     it by logging what it is played with, and reveals it after the last bet.
//   - A tag is a text that a player and a casino share. It names a channel: that player's line of seeds,
//     which are numbered from 0. A table or a crash game has a tag too.
//   - A nonce numbers the bets under one seed, from [Rules.FirstNonce].
//   - A chain is a seed for many public games. Each game's link hashes to the link of the game before, and the
//     first to the commitment. Its outcomes depend on a public salt, in place of a client seed.
//   - A policy is the file, published by the log's owner, that holds the log's key, its URL and its witnesses.
//   - A receipt proves offline that the log has taken a statement.
package client

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
)

// Options tunes a Client. The zero value is ready for use.
type Options struct {
	// Origin picks the log to submit to, among the policy's. By default it is the first.
	Origin string
	// URL replaces the policy's, as for a proxy. The log's key is trusted just the same.
	URL string
	// StateDir is a folder for the last checkpoint seen and for evidence of a fork. Without one,
	// the client notices only forks that happen during its own life.
	StateDir string
	// WitnessWait is how long a look-up waits for witnesses to cosign. By default it is 5 seconds.
	WitnessWait time.Duration
	// Progress, if set, hears how far the walk along a long hash chain has come.
	Progress func(done, total uint64)
	// Transport replaces the default HTTP transport.
	Transport http.RoundTripper
}

// Client submits to one log, and follows seeds and channels through all the logs of its policy.
// It is safe for concurrent use.
type Client struct {
	log   *remote.Log
	state *online.StateDir // may be nil
}

// New returns a client that trusts a policy file's text. It makes no request.
func New(policy []byte, options Options) (*Client, error) {
	parsed, err := ParsePolicy(policy)
	if err != nil {
		return nil, err
	}
	return NewFromPolicy(parsed, options)
}

// NewFromPolicy is New for a policy that is already parsed.
func NewFromPolicy(policy *Policy, options Options) (*Client, error) {
	if policy == nil || policy.policy == nil {
		return nil, errors.New("a policy must come from ParsePolicy")
	}
	config := remote.Config{
		Policy: policy.policy, Origin: options.Origin, URL: options.URL, WitnessWait: options.WitnessWait,
		Progress: options.Progress, Transport: online.HTTP(options.Transport),
	}
	var state *online.StateDir
	if options.StateDir != "" {
		state = online.NewStateDir(options.StateDir)
		config.Memory = state
	}
	log, err := remote.New(config)
	if err != nil {
		return nil, err
	}
	return &Client{log, state}, nil
}

// Flush brings the StateDir up to date. A client that has seen many checkpoints saves only one a
// second, so call this before the program ends. Closing an outbox does so.
func (c *Client) Flush() error {
	if c.state == nil {
		return nil
	}
	return c.state.Flush()
}

// Origin returns the log's name.
func (c *Client) Origin() string { return c.log.Origin() }

// Policy returns the trust policy.
func (c *Client) Policy() *Policy { return policyOf(c.log.Policy()) }

// Latest returns the largest checkpoint seen so far, and makes no request. At first it is of size 0.
func (c *Client) Latest() Checkpoint { return checkpointOf(c.log.Latest()) }

// Checkpoint returns the log's current checkpoint.
func (c *Client) Checkpoint(ctx context.Context) (Checkpoint, error) {
	checkpoint, err := c.log.Checkpoint(ctx)
	return checkpointOf(checkpoint), err
}

// Seeds returns the seeds with that hash, one for each operator that has committed it, in the log's
// order. Name an operator to get only its seed, or pass "" for all. Finding none is ErrNotLogged, and
// AbsentAsOf says whether that is proven. For an open seed or for none, it may wait a moment for the log's index.
func (c *Client) Seeds(ctx context.Context, operator string, hash api.Hash) ([]*Seed, error) {
	found, err := c.log.Thorough().All().Seeds(ctx, operator, hash)
	if err != nil {
		return nil, err
	}
	seeds := make([]*Seed, len(found))
	for i, seed := range found {
		seeds[i] = seedOf(seed)
	}
	return seeds, nil
}

// Channel lists the seeds of an operator's channel in order, from a sequence number on: 0 lists all.
// An error ends the list. [api.Channel] gives the channel of a tag.
func (c *Client) Channel(ctx context.Context, operator string, channel api.Hash, from uint64) iter.Seq2[*Seed, error] {
	return func(yield func(*Seed, error) bool) {
		for seed, err := range c.log.Thorough().All().Channel(ctx, operator, channel, from) {
			if !yield(seedOf(seed), err) {
				return
			}
		}
	}
}

// Rules returns the logged rules with that id, as a Seed's commit names them.
func (c *Client) Rules(ctx context.Context, id api.Hash) (*Rules, error) {
	document, err := c.log.All().Rules(ctx, id)
	if err != nil {
		return nil, err
	}
	return ParseRules([]byte(document))
}

// Send signs statements as one note and submits it. It returns the last statement's receipt.
// Unlike an Operator, it signs whatever it is given.
func (c *Client) Send(ctx context.Context, signer note.Signer, statements ...api.Statement) (*api.Receipt, error) {
	return c.log.Send(ctx, signer, statements...)
}

// Submit sends a signed note. It returns a verified receipt for each of its statements: that of the
// entry which first logged it.
//
// A refusal is an *api.Error. After any other error the note may or may not be logged, and
// sending it again is safe.
func (c *Client) Submit(ctx context.Context, signedNote []byte) ([]*api.Receipt, error) {
	answer, err := c.log.Submit(ctx, signedNote)
	if err != nil {
		return nil, err
	}
	receipts := make([]*api.Receipt, len(answer.ReceiptOf))
	for line, at := range answer.ReceiptOf {
		receipts[line] = answer.Receipts[at]
	}
	return receipts, nil
}
