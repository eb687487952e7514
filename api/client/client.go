// Package client is the Go client of a seedlog log. It verifies every answer against a trust
// policy before it returns it, and imports no database.
//
// A player or an auditor makes a Client and calls Verify. A casino wraps it in an Operator.
package client

import (
	"context"
	"iter"
	"net/http"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Options tunes a Client. The zero value is ready for use.
type Options struct {
	// Origin picks one of the policy's logs. By default it is the first.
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

// Client reads one log and submits to it. It is safe for concurrent use.
type Client struct {
	log   *remote.Log
	state *online.StateDir // may be nil
}

// New returns a client that trusts a policy file's text. It makes no request.
func New(policy []byte, options Options) (*Client, error) {
	parsed, err := trust.ParsePolicy(policy)
	if err != nil {
		return nil, err
	}
	return NewFromPolicy(parsed, options)
}

// NewFromPolicy is New for a policy that is already parsed.
func NewFromPolicy(policy *Policy, options Options) (*Client, error) {
	config := remote.Config{
		Policy: policy, Origin: options.Origin, URL: options.URL, WitnessWait: options.WitnessWait,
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
func (c *Client) Policy() *Policy { return c.log.Policy() }

// Latest returns the largest checkpoint seen so far, and makes no request. At first it is of size 0.
func (c *Client) Latest() Checkpoint { return c.log.Latest() }

// Checkpoint returns the log's current checkpoint.
func (c *Client) Checkpoint(ctx context.Context) (Checkpoint, error) { return c.log.Checkpoint(ctx) }

// Seeds returns the seeds with that hash, one for each operator that has committed it, the first
// first. An operator that is not empty leaves the others out. With none it gives ErrNotLogged.
func (c *Client) Seeds(ctx context.Context, operator string, hash api.Hash) ([]*Seed, error) {
	return c.log.Seeds(ctx, operator, hash)
}

// Channel lists the seeds of a channel, from a sequence number on. An error ends the list.
// api.Channel gives the channel of a tag.
func (c *Client) Channel(ctx context.Context, operator string, channel api.Hash, from uint64) iter.Seq2[*Seed, error] {
	return c.log.Channel(ctx, operator, channel, from)
}

// Send signs statements as one note and submits it. It returns the last statement's receipt.
// Unlike an Operator, it signs whatever it is given.
func (c *Client) Send(ctx context.Context, signer note.Signer, statements ...api.Statement) (*api.Receipt, error) {
	return c.log.Send(ctx, signer, statements...)
}

// Submit sends a signed note, and checks that the answer proves every statement to be logged.
//
// A refusal is an *api.Error. After any other error the note may or may not be logged, and
// sending it again is safe.
func (c *Client) Submit(ctx context.Context, signedNote []byte) (*api.Submitted, error) {
	return c.log.Submit(ctx, signedNote)
}
