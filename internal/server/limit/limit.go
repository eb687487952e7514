// Package limit shares a log's time and memory among its clients.
//
// Work is charged once its size is known, so an account can go into debt, and it gets no more until
// the debt has drained. An operator answers for what only its key can cause. All else is charged to
// the sender's address, since every logged note is public and anyone can send it again.
package limit

import (
	"context"
	"net/netip"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/seedlog/seedlog/api"
)

// Config holds the limits. Zero turns one off.
type Config struct {
	OperatorRate uint // new statements a second, of one operator
	RulesQuota   uint // documents of one operator
	LookupRate   uint // reads a second, of one address
	RefusalRate  uint // submissions a second that log nothing, of one address
	AnswerMemory uint // MiB of answers on their way to clients

	SpareLoopback  bool // from LookupRate
	TrustedProxies Proxies
}

// Defaults returns limits that lie above real use.
func Defaults() Config {
	return Config{
		OperatorRate: 250_000, RulesQuota: 256, LookupRate: 5000, RefusalRate: 1000,
		AnswerMemory: 256, SpareLoopback: true,
	}
}

const (
	// burstSeconds is how many seconds of its rate an idle account saves up.
	burstSeconds = 10
	// patience is the longest that a request waits for a turn.
	patience = 10 * time.Second
	// maxSenders bounds the table of addresses. The one that has been silent longest is forgotten.
	maxSenders = 1 << 15
)

// Guard applies the limits of one log. It is safe for concurrent use.
type Guard struct {
	config    Config
	senders   *lru.Cache[netip.Addr, *Sender]
	operators sync.Map // name to *Operator; only admitted names get here

	slowLane, smallBuilds, largeBuilds *semaphore.Weighted
	sending                            atomic.Int64 // bytes
}

// New returns a guard with every account full.
func New(config Config) *Guard {
	senders, _ := lru.New[netip.Addr, *Sender](maxSenders) // fails only for a size below 1
	return &Guard{
		config: config, senders: senders, slowLane: semaphore.NewWeighted(slowLaneWidth),
		smallBuilds: semaphore.NewWeighted(maxSmallBuilds),
		largeBuilds: semaphore.NewWeighted(int64(max(minLargeBuilds, runtime.GOMAXPROCS(0)))),
	}
}

// account is a token bucket that can be overdrawn. The zero value has no limit.
type account struct{ bucket *rate.Limiter }

func newAccount(perSecond uint) account {
	if perSecond == 0 {
		return account{}
	}
	perSecond = min(perSecond, 1<<27) // so that the burst fits any int
	return account{rate.NewLimiter(rate.Limit(perSecond), int(perSecond)*burstSeconds)}
}

// debt returns how long it will be until the account can pay for one unit.
func (a account) debt() time.Duration {
	if a.bucket == nil {
		return 0
	}
	return time.Duration(max(0, 1-a.bucket.Tokens()) / float64(a.bucket.Limit()) * float64(time.Second))
}

// charge takes a cost, of at most a minute's rate. The library takes one bucketful at a time.
func (a account) charge(cost int) {
	for i := 0; a.bucket != nil && cost > 0 && i < 60/burstSeconds; i++ {
		part := min(cost, a.bucket.Burst())
		a.bucket.ReserveN(time.Now(), part)
		cost -= part
	}
}

// await takes a turn, first come first served, and reports whether it came in time.
func await(ctx context.Context, turns *semaphore.Weighted, weight int64) bool {
	if turns.TryAcquire(weight) {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return turns.Acquire(ctx, weight) == nil
}

func tooMany(wait time.Duration, format string, args ...any) error {
	err := api.Errorf(api.CodeRateLimited, format, args...)
	err.RetryAfter = wait
	return err
}

func busy() error {
	err := api.Errorf(api.CodeUnavailable, "the log is busy with other answers: send this again shortly")
	err.RetryAfter = time.Second
	return err
}
