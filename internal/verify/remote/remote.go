// Package remote reads a log that it does not trust. Every answer is verified before it is
// returned, and every checkpoint must be consistent with the last one seen.
//
// It leaves HTTP to a Transport, so that the browser can use its own and skip net/http.
package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/pause"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// MaxAnswerSize is the most that a Transport should read.
const MaxAnswerSize = 64 << 20

// DefaultWitnessWait is how long a look-up waits for witnesses to cosign a fresh entry.
const DefaultWitnessWait = 5 * time.Second

// Transport makes one request: a POST if there is a body, else a GET. It returns the status and the
// body of any answer, and an error only if there is none.
type Transport func(ctx context.Context, url string, body []byte) (Answer, error)

// Answer is an HTTP response.
type Answer struct {
	Status     int
	RetryAfter string // the header
	Body       []byte
}

// Config says which log to read, and how.
type Config struct {
	Policy      *trust.Policy
	Origin      string // which of the policy's logs; by default the first
	URL         string // by default the policy's
	Transport   Transport
	Memory      Memory        // by default checkpoints are remembered for the life of the Log only
	WitnessWait time.Duration // by default DefaultWitnessWait
	Progress    trust.Progress
	Now         func() time.Time // by which answers are recent; by default time.Now
}

// Log is a verifying reader of one log. It is safe for concurrent use.
type Log struct {
	config Config
	*seen
	followed   []*Log // the policy's logs that have a URL, this one included, the oldest first
	isThorough bool
	onUnsaved  func(error) // see Forgiving
}

// seen is shared by the views of one Log.
type seen struct {
	witnessed *trust.Policy // with its quorum, which a view may drop

	// accepting is held to change the fields below, which may take a request. Readers need only mu, and so never wait for the network.
	accepting *semaphore.Weighted

	mu       sync.Mutex
	latest   trust.Checkpoint // the largest seen; of size 0 at first
	cosigned trust.Checkpoint // the largest seen that a quorum has cosigned
	saved    []byte           // what this reader last took from its Memory, or gave it
}

// New returns a reader. It makes no request.
func New(config Config) (*Log, error) {
	listed, err := config.Policy.Log(config.Origin)
	if err != nil {
		return nil, err
	}
	config.Origin = listed.Key.Name
	if config.URL == "" {
		config.URL = listed.URL
	}
	if config.URL == "" {
		return nil, fmt.Errorf("the policy gives no URL for the log %s: add one at the end of its line", config.Origin)
	}
	if config.WitnessWait == 0 {
		config.WitnessWait = DefaultWitnessWait
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	var chosen *Log
	var followed []*Log
	for _, log := range config.Policy.OldestFirst() {
		l := &Log{config: config, seen: &seen{witnessed: config.Policy, accepting: semaphore.NewWeighted(1)}}
		if log.Key.Name == config.Origin {
			chosen = l
		} else {
			l.config.Origin, l.config.URL = log.Key.Name, log.URL
		}
		if l.config.URL != "" {
			followed = append(followed, l)
		}
	}
	for _, l := range followed {
		l.followed = followed
		if err := l.recall(); err != nil {
			return nil, err
		}
	}
	return chosen, nil
}

// Unwitnessed returns a view that is content with the log's own signature, and so never waits for
// witnesses. It is for an operator that reads its own statements, and not for a player.
func (l *Log) Unwitnessed() *Log {
	view := *l
	view.config.Policy = l.config.Policy.WithoutQuorum()
	return &view
}

// Forgiving returns a view whose answers stand even if its Memory cannot save their checkpoint, and which reports that instead.
// It is for an operator: what the log has taken is logged, whatever the state of this disk.
func (l *Log) Forgiving(onUnsaved func(error)) *Log {
	view := *l
	view.onUnsaved = onUnsaved
	return &view
}

// Origin returns the log's name.
func (l *Log) Origin() string { return l.config.Origin }

// Progress returns what hears of long walks along a chain. It may be nil.
func (l *Log) Progress() trust.Progress { return l.config.Progress }

// Policy returns the trust policy.
func (l *Log) Policy() *trust.Policy { return l.config.Policy }

// Fetch returns the body at a path below the log's URL, unverified. It posts a body that is not
// nil. The error wraps an *api.Error if the log gave one.
func (l *Log) Fetch(ctx context.Context, path string, body []byte) ([]byte, error) {
	answer, err := l.config.Transport(ctx, l.config.URL+"/"+path, body)
	if err != nil {
		return nil, trust.ErrUnreachable.Errorf("cannot reach the log at %s: %w", l.config.URL, err)
	}
	if answer.Status == 200 {
		return answer.Body, nil
	}
	refusal := new(api.Error)
	if json.Unmarshal(answer.Body, refusal) != nil || refusal.Code == "" { // a proxy's, or a file server's
		refusal = api.Errorf(api.CodeUnavailable, "HTTP status %d", answer.Status)
		if answer.Status == 404 {
			refusal.Code = api.CodeNotFound
		}
	}
	refusal.RetryAfter = cmp.Or(pause.Asked(answer.RetryAfter), refusal.RetryAfter)
	if refusal.Temporary() || refusal.Code == api.CodeNotFound {
		return nil, trust.ErrUnreachable.Errorf("the log at %s cannot answer now: %w", l.config.URL, refusal)
	}
	return nil, refusal
}

// FetchPatiently is Fetch for a reader that waits out the refusals which passes picks, each for as
// long as the log asks, and all together for no longer than its patience.
func (l *Log) FetchPatiently(
	ctx context.Context, path string, body []byte, patience time.Duration, passes func(*api.Error) bool,
) ([]byte, error) {
	deadline := time.Now().Add(patience)
	for {
		answer, err := l.Fetch(ctx, path, body)
		refusal, refused := errors.AsType[*api.Error](err)
		if !refused || !passes(refusal) || time.Until(deadline) <= refusal.RetryAfter {
			return answer, err
		}
		if !pause.For(ctx, max(refusal.RetryAfter, 100*time.Millisecond)) {
			return nil, ctx.Err()
		}
	}
}

// read is Fetch for look-ups. They wait their turn, but do not wait for a log that is down.
func (l *Log) read(ctx context.Context, path string, body []byte) ([]byte, error) {
	isRationing := func(refusal *api.Error) bool { return refusal.Code == api.CodeRateLimited || refusal.RetryAfter > 0 }
	answer, err := l.FetchPatiently(ctx, path, body, 30*time.Second, isRationing)
	if _, refused := errors.AsType[*api.Error](err); refused && !errors.Is(err, trust.ErrUnreachable) {
		return nil, trust.ErrBadAnswer.Errorf("the log refuses the look-up: %w", err)
	}
	return answer, err
}

func (l *Log) readJSON(ctx context.Context, path string, into any) error {
	body, err := l.read(ctx, path, nil)
	if err != nil {
		return err
	}
	return badAnswer(json.Unmarshal(body, into))
}

// badAnswer keeps a garbled or forged answer from counting as a failed check: anyone on the path
// could have made it, so it is evidence against nobody.
func badAnswer(err error) error {
	if problem, ok := errors.AsType[*trust.Error](err); err == nil || (ok && problem.Problem != trust.ErrForged) {
		return err
	}
	return trust.ErrBadAnswer.Errorf("the log's answer does not verify: %s", err.Error())
}

// excerpt makes a look-up. Under a policy with a quorum, it waits a little for fresh entries.
func (l *Log) excerpt(ctx context.Context, path string, query url.Values, body []byte) (*trust.Excerpt, error) {
	if query == nil {
		query = url.Values{}
	}
	if l.Policy().NeedsWitnesses() {
		query.Set("witnessed", "true")
	}
	deadline := time.Now().Add(l.config.WitnessWait)
	for delay := 25 * time.Millisecond; ; delay = min(2*delay, 500*time.Millisecond) {
		x, err := l.excerptOnce(ctx, path, query, body)
		waiting := errors.Is(err, trust.ErrUnwitnessed) || (err == nil && x.Bundle.Pending && l.Policy().NeedsWitnesses())
		if !waiting || time.Until(deadline) < delay {
			return x, err
		}
		if !pause.For(ctx, delay) {
			return nil, ctx.Err()
		}
	}
}

func (l *Log) excerptOnce(ctx context.Context, path string, query url.Values, body []byte) (*trust.Excerpt, error) {
	floor, size, mustProve := l.floor(), l.Latest().Size, l.mustProve(ctx, path)
	query.Set("since", strconv.FormatUint(size, 10))
	if mustProve {
		query.Set("complete", "true")
		query.Set("covering", query.Get("since"))
	}
	text, err := l.read(ctx, path+"?"+query.Encode(), body)
	if err != nil {
		return nil, err
	}
	bundle, err := api.ParseBundle(text)
	if err != nil {
		return nil, badAnswer(err)
	}
	if mustProve && (bundle.Index == nil || bundle.Index.Manifest+1 < size) {
		return nil, trust.ErrUnreachable.Errorf("the log at %s does not prove that its answer leaves nothing out", l.config.URL)
	}
	x, err := l.Policy().OpenBundle(bundle)
	if err != nil {
		return nil, badAnswer(err)
	}
	if err := l.accept(ctx, x.Checkpoint, bundle.Consistency); err != nil {
		return nil, err
	}
	if x.Checkpoint.Size < floor.Size {
		return nil, stale(x.Checkpoint, floor)
	}
	return x, nil
}
