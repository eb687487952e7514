package client

import (
	"container/list"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

// Operator logs a casino's seeds. It is safe for concurrent use: calls that arrive while others are
// on their way go out together, with no added delay, and in the order of their arrival on each channel.
//
// A call returns a verified receipt or an error, never both. Any call may be repeated, and then
// returns its first receipt; Start has one exception. If a disputed key had signed the call, its repeat
// affirms it. Under a policy with witnesses, a repeat has their cosignatures once they have signed. The operator remembers the seeds that it has
// lately seen, and asks the log only about others.
//
// If the policy lists a frozen log below the client's, the operator carries on from there. Seeds and channels
// follow it as they are needed, and sequence numbers run on as if there were one log.
//
// A call fails while the log is down, and for good once the log has forked. Package outbox has an
// Operator that keeps it for later.
type Operator struct {
	client  *Client
	signer  note.Signer
	logger  *slog.Logger
	custody custody
	disk    diskTrouble

	ctx    context.Context // of the sender, which serves many callers
	cancel context.CancelFunc
	sender sync.WaitGroup
	wake   chan struct{}

	carriedAdditions  sync.Map // of the extend statements that have followed a seed into this log
	hasCarriedVouches atomic.Bool
	lastKin           atomic.Pointer[kin]

	inquiries errgroup.Group // only the sender starts them

	mu         sync.Mutex
	queue      list.List // of *job, by rising id; job.go tells how it is worked through
	lanes      lanes
	alarms     alarms
	lastID     int64
	committing map[api.Hash]*job   // by seed, the job that will commit it
	lastStart  map[api.Hash]*job   // by seed, the last job that starts it with a client seed
	salts      map[api.Hash][]*job // by seed, the jobs that give it a salt
	reserved   []string            // folded names of the caller's own public games
	known      known
	past       past
	carriers   carriers
	running    bool          // the sender's goroutine is alive
	logSize    uint64        // the largest that the log has signed for
	progress   time.Time     // when the log last took a note
	outage     error         // why the last round failed
	askFailure error         // an outage that a look-up has met, for the sender to take up
	fork       error         // why no round is run
	stall      chan struct{} // closed and replaced when a round fails
}

// NewOperator returns the operator that the signer names. It needs no closing.
func NewOperator(client *Client, signer note.Signer) *Operator {
	o := &Operator{
		signer: signer, logger: slog.New(slog.DiscardHandler), wake: make(chan struct{}, 1), stall: make(chan struct{}),
		committing: map[api.Hash]*job{}, lastStart: map[api.Hash]*job{}, known: newKnown(), logSize: client.log.Latest().Size,
		lanes: lanes{byKey: map[api.Hash]*lane{}}, salts: map[api.Hash][]*job{},
	}
	o.client = &Client{client.log.Forgiving(func(err error) { o.disk.fail(o.logger, err) }), client.state}
	o.custody = callersCustody{o}
	o.inquiries.SetLimit(inquiriesInFlight)
	o.ctx, o.cancel = context.WithCancel(context.Background())
	return o
}

// Commitment is a seed hash to log before play.
type Commitment struct {
	Hash  api.Hash // from NewSeed or Rules.Hash
	Rules *Rules
	// Tag names the seed's channel. Use the one that the player gives you, or else 16 random bytes in
	// hex, and keep it for their later seeds. Whoever guesses a tag can follow its channel, so use no account id.
	// A public game uses its name. A tag that is blank, a player's secret, or of the wrong one of these kinds gives ErrBadTag.
	Tag string
	// Player says that a player may have chosen the Tag, which must then pass CheckTag. Without it, the rules decide:
	// under those that take no client seed, a tag that could be a public game's name is taken for one.
	Player bool
	// Seq is the seed's place on its channel, by default the next. Where several processes serve
	// one channel, take it from the database transaction that makes the seed.
	Seq *uint64
	// RevealBy promises a reveal by that time, which monitors hold the operator to.
	RevealBy time.Time
	// RevealWithin is RevealBy as a span from when the commit is sent. A repeat keeps the first deadline.
	RevealWithin time.Duration
	// Ahead puts the seed in its channel's queue, which holds up to 1,024. They are played in their order,
	// and each stays in play until a later one is started or revealed. It is for shared games.
	Ahead bool
	// AnyVersion lets the call repeat a commit that was logged under other rules of the same name, as after an edit
	// of their file. The seed stays under those.
	AnyVersion bool
}

// ParseDeadline reads a Commitment's RevealBy, such as 2027-01-02T15:04:05Z, or else its
// RevealWithin, such as 10m.
func ParseDeadline(text string) (by time.Time, within time.Duration, err error) {
	within, err = time.ParseDuration(text)
	if err == nil && within > 0 {
		return time.Time{}, within, nil
	}
	by, err = time.Parse(time.RFC3339, text)
	if err != nil {
		return time.Time{}, 0, badRequest("a time to reveal by is a span such as 10m or 2h, " +
			"or a moment with its zone such as 2027-01-02T15:04:05Z")
	}
	return by, 0, nil
}

// Play says what a seed is played with: a tag and a client seed, or else a public salt.
type Play struct {
	Hash       api.Hash
	Tag        string // the one that the seed was committed under
	ClientSeed string
	// EmptyClientSeed says that the player's client seed is "". Without it, that is refused as an oversight.
	EmptyClientSeed bool
	// Salt is, for a seed with a named round, the signature of that round in hex. It is verified before it is sent.
	Salt string
	// Nonce is that of the first bet which is played so, or the number of a chain's first game. By
	// default it is the rules' first, or 1 for a beacon's chain. A change of client seed after any bet must give it.
	Nonce *uint64
	// LoggedFrom is for a chain that was in play before its commit: the first game played after it.
	// Earlier games stay unproven.
	LoggedFrom *uint64
	// Force sends a salt that is not the signature of the seed's round. The log keeps it as evidence against the operator.
	Force bool
}

// Opening is a seed to reveal, or a chain's link.
type Opening struct {
	Hash api.Hash
	Seed string
	// Bets is how many bets the seed served. At 0 no count is signed, unless Counted is set.
	// For a link it is its position: 1 for the link that hashes to the commitment.
	Bets int64
	// Counted signs for Bets even if that is 0, which says for good that the seed was never played.
	Counted bool
	// Force sends a seed that does not open the hash. The log keeps it as evidence against the operator.
	Force bool
}

// Rotation ends one seed, starts the one after it, and commits the one after that. So a channel's
// first two seeds are committed before its first rotation. Ending the next seed in place of the active one gives ErrOutOfTurn.
type Rotation struct {
	Reveal     Opening  // the seed that ends
	Tag        string   // needed with a ClientSeed
	ClientSeed *string  // for the seed that starts; without it, no start is logged
	Next       api.Hash // the seed to commit
	Rules      *Rules   // for Next; by default those of the seed before it

	// These are for Next, and mean what they do in a Commitment.
	Seq          *uint64
	RevealBy     time.Time
	RevealWithin time.Duration
	AnyVersion   bool
}

// Abandonment says that a seed will not be revealed.
type Abandonment struct {
	Hash   api.Hash
	Reason api.Reason
}

// Name returns the operator's name in the log.
func (o *Operator) Name() string { return o.signer.Name() }

// Client returns the client that the operator logs with.
func (o *Operator) Client() *Client { return o.client }

// Publish logs a rules document at once, past any outbox. Commit does so by itself.
func (o *Operator) Publish(ctx context.Context, rules *Rules) (*api.Receipt, error) {
	if !rules.isUsable() {
		return nil, errNoRules
	}
	if err := checkSafe(rules.rules); err != nil {
		return nil, err
	}
	return o.sendNow(ctx, api.Rules(rules.Document()))
}

var errNoRules = badRequest("the rules must come from LoadRules or ParseRules")

func checkSafe(rules *derive.Rules) error {
	if rules.Envelope().Salted() {
		return api.Errorf(api.CodeBadRules, "%v", derive.ErrSalted)
	}
	if err := rules.Unsafe(); err != nil {
		return api.Errorf(api.CodeBadRules, "these rules are unsafe, and were not published: %v", err)
	}
	return nil
}

// Commit logs a seed hash. Show the hash to a player only once this has returned its receipt.
func (o *Operator) Commit(ctx context.Context, c Commitment) (*api.Receipt, error) {
	return o.do(ctx, c)
}

// Start logs what a seed is played with. The log gets only a keyed digest of a client seed.
//
// At one nonce the client seed of the last call stands, even if it is a change back to an earlier
// one. So repeat a start only while it is the last for its nonce.
func (o *Operator) Start(ctx context.Context, p Play) (*api.Receipt, error) {
	return o.do(ctx, p)
}

// Reveal logs a seed, once it has checked it against its hash. A chain's link may lie any way
// ahead: links in between are revealed as the log needs them.
//
// After a Start with a salt has failed, a pair that served bets is not revealed until that salt is logged, unless by Force.
//
// A revoked key can still reveal, but its count of bets counts only once a live key repeats the call.
func (o *Operator) Reveal(ctx context.Context, opening Opening) (*api.Receipt, error) {
	return o.do(ctx, opening)
}

// Abandon logs that a seed will not be revealed.
func (o *Operator) Abandon(ctx context.Context, hash api.Hash, reason api.Reason) (*api.Receipt, error) {
	return o.do(ctx, Abandonment{hash, reason})
}

// Rotate logs a rotation as one entry. Show the hash Next only once this has returned its receipt.
func (o *Operator) Rotate(ctx context.Context, r Rotation) (*api.Receipt, error) {
	return o.do(ctx, r)
}
