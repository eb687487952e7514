// Package limit shares a log's time and memory among its clients.
//
// Work is charged once its size is known, so an account can go into debt, and it gets no more until
// the debt has drained. An operator answers for what only its key can cause. All else is charged to
// the sender's address, since every logged note is public and anyone can send it again.
//
// Rates alone do not bound what many addresses do together. So each request also waits for a turn in
// the lane of its kind of work (lane.go), before anything is parsed, checked or looked up. Reads have
// fewer turns than Go has threads, which leaves one for writes.
package limit

import (
	"hash/maphash"
	"net/netip"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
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
	RemoteStore    bool // reads spend most of their turns waiting for it
}

// Defaults returns limits that lie above real use.
func Defaults() Config {
	return Config{
		OperatorRate: 250_000, RulesQuota: 256, LookupRate: 5000, RefusalRate: 1000,
		AnswerMemory: 128, SpareLoopback: true,
	}
}

const (
	// burstSeconds is how many seconds of its rate an idle account saves up.
	burstSeconds = 10
	// maxSenders bounds the table of addresses. The one that has been silent longest is forgotten.
	maxSenders = 1 << 15
)

// Guard applies the limits of one log. It is safe for concurrent use.
type Guard struct {
	config    Config
	senders   *lru.Cache[netip.Addr, *Sender]
	operators sync.Map // name to *Operator; only admitted names get here

	writes, indebted, repeats *lane
	light, reads, long        *lane
	way                       rightOfWay
	knownLong                 *lru.Cache[uint64, struct{}] // by the hash of the request's URI
	hashSeed                  maphash.Seed
	sending                   atomic.Int64 // bytes
}

// New returns a guard with every account full.
func New(config Config) *Guard {
	g := &Guard{config: config, hashSeed: maphash.MakeSeed()}
	g.senders, _ = lru.New[netip.Addr, *Sender](maxSenders) // fails only for a size below 1
	g.knownLong, _ = lru.New[uint64, struct{}](maxKnownLong)

	threads := runtime.GOMAXPROCS(0)
	readTurns, longTurns := max(1, threads-2), max(1, threads/4)
	if config.RemoteStore {
		readTurns *= remoteStoreFactor
	}
	if config.AnswerMemory > 0 {
		longTurns = min(longTurns, max(1, int(config.AnswerMemory/longTurnMiB)))
	}
	g.writes, g.indebted, g.repeats = newLane(writeLaneBytes), newLane(indebtedTurns), newLane(max(1, threads/2))
	g.light, g.reads, g.long = newLane(1), newLane(readTurns*briefReads), newLane(longTurns)
	g.long.isOpen = func() bool { return g.hasMemoryFor(smallAnswer + 1) }
	return g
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

func tooMany(wait time.Duration, format string, args ...any) error {
	err := api.Errorf(api.CodeRateLimited, format, args...)
	err.RetryAfter = wait
	return err
}

func busy() error {
	err := api.Errorf(api.CodeUnavailable, "the log is busy with other requests: send this again shortly")
	err.RetryAfter = time.Second
	return err
}
