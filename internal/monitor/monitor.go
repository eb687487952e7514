package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/ledger/archive"
	"github.com/seedlog/seedlog/internal/platform/pause"
	"github.com/seedlog/seedlog/internal/tree/index"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// The defaults that front ends offer.
const (
	DefaultGrace        = time.Hour
	DefaultWitnessGrace = 5 * time.Minute
	DefaultInterval     = 500 * time.Millisecond
	DefaultMaxOpen      = 1000
	DefaultMaxEvidence  = 256 << 20
	DefaultRecovery     = 10 * time.Second // the agent tries a log that is down at least every 6
)

// Config says what to monitor, and how.
type Config struct {
	Policy    *trust.Policy
	Origin    string // which of the policy's logs; by default the first
	URL       string // of the log or a mirror; by default the policy's
	Transport remote.Transport

	State  string // the path of the SQLite file
	Mirror string // a folder to keep a copy of the log in, or ""

	Grace        time.Duration // how long a reveal may take once it is due
	WitnessGrace time.Duration // how long an entry may wait for a quorum of cosignatures
	// MaxOpen bounds the open findings of one kind against one operator, or the log, as each takes
	// disk and an alert. Further ones wait for a free place. By default it is DefaultMaxOpen.
	MaxOpen int
	// MaxEvidence bounds the bytes of evidence: see locker.go. By default it is DefaultMaxEvidence.
	MaxEvidence int64
	// Recovery is how long operators get to find that the log is back, after an outage or a long silence.
	Recovery time.Duration

	// Now and Pause are the monitor's only clock. By default they are time.Now and pause.For.
	Now   func() time.Time
	Pause func(context.Context, time.Duration) bool

	OnEvents func()        // if set, hears that the Store has new events
	OnStatus func(*Status) // if set, hears of progress
	Warn     func(error)   // if set, hears of troubles that the monitor carries on after
}

// Monitor follows one log. Status and Store may be used from any goroutine; everything else
// belongs to the one that calls Sync or Follow.
type Monitor struct {
	Store *Store

	config Config
	log    *remote.Log
	others []*otherLog // of the policy
	lock   *flock.Flock
	mirror *mirror // nil without one, or while its folder cannot be opened

	memory

	entries *lru.Cache[uint64, []byte]
	bundles *lru.Cache[uint64, [][]byte]
	signers *lru.Cache[uint64, uint32] // the key ids of entries from the time of a dispute

	view          view      // the last that was fetched
	signedAt      time.Time // see dateView
	wantsManifest bool      // see asksForManifest
	hasSpared     bool      // see isGraceOver
	isFresh       bool      // neither the state nor the mirror had a checkpoint at the start
	askedOthersAt time.Time
	patrol        patrol
	health        health
	status        atomic.Pointer[Status]
}

// memory is what a monitor holds of its state and its archive. It grows with open seeds, operators
// and open findings, and with nothing else.
type memory struct {
	cursor   cursor
	latest   trust.Checkpoint // as in the cursor
	cosigned uint64           // the size of the cursor's Cosigned, if that meets the policy
	reader   *tiles.Reader    // of latest; nil until it is needed
	tree     tiles.Tree       // rebuilt from the entries

	archive *archive.Archive
	ledger  *ledger.View  // of the archive: see ledgerError
	edition index.Edition // the last that was needed
	names   []string      // of the operators, in the order of their ids
	ids     map[string]operatorID
	tallies map[string]*tally // by operator
	freezes ledger.Freezes    // as of the last replay that caught up

	owed     map[ledger.SeedID]debt // suspected seeds that lack a reveal
	suspects []suspect              // of those seeds; all others are on the docket
	shelved  []shelved              // of those seeds too
	sweptAt  int                    // the length of suspects after the last sweep
	queues   map[queue]bool         // those of the docket that may have rows; nil until they are read
	disputes []suspect              // whose keys' seeds have yet to be made suspects
	news     map[topic]uint32       // that has yet to be weighed, with its last entry
	excused  map[ledger.SeedID]bool // for good, as the log's finding for their entry never closes
	shared   map[ledger.SeedID]bool // until they are revealed
	salted   map[ledger.SeedID]bool // the same, of pairs with a round; it only spares work, so it is not stored
	answered map[answer]bool

	open    map[string]*Finding   // by id
	quotas  map[quota]int         // how many findings are open
	accused map[ledger.SeedID]int // the same by seed

	acknowledged   map[quota]int // how many of the open findings
	readSerial     int64         // the last event that readAcknowledgements has been through
	hasNewFindings bool          // since the last census
	locker         locker

	pending                      changes
	row                          suspectsRow
	storedSize                   uint64
	storedSuspects, keptSuspects int    // how many the rows have, and had after the last compaction
	savedSize                    uint64 // of the archive
	savedAt                      time.Time
	committedAt                  time.Time

	searched, completedBy   uint64 // the manifests that hearLapse and completeFindings last went through
	searchedAt, completedAt time.Time
}

func newMemory() memory {
	return memory{
		ids: map[string]operatorID{}, tallies: map[string]*tally{}, pending: changes{tallies: map[string]*tally{}},
		owed: map[ledger.SeedID]debt{}, news: map[topic]uint32{}, salted: map[ledger.SeedID]bool{},
		excused: map[ledger.SeedID]bool{}, shared: map[ledger.SeedID]bool{}, answered: map[answer]bool{},
		open: map[string]*Finding{}, quotas: map[quota]int{}, accused: map[ledger.SeedID]int{}, acknowledged: map[quota]int{},
	}
}

// Open loads a monitor's state, and locks it against other monitors. It makes no request.
func Open(ctx context.Context, config Config) (_ *Monitor, err error) {
	config.MaxOpen = cmp.Or(config.MaxOpen, DefaultMaxOpen)
	config.MaxEvidence = cmp.Or(config.MaxEvidence, DefaultMaxEvidence)
	if config.Now == nil {
		config.Now = time.Now
	}
	if config.Pause == nil {
		config.Pause = pause.For
	}
	m := &Monitor{config: config}
	m.entries, _ = lru.New[uint64, []byte](cachedEntries) // the sizes are positive
	m.bundles, _ = lru.New[uint64, [][]byte](cachedBundles)
	m.signers, _ = lru.New[uint64, uint32](cachedSigners)
	m.log, err = remote.New(remote.Config{Policy: config.Policy, Origin: config.Origin, URL: config.URL, Transport: config.Transport})
	if err != nil {
		return nil, err
	}
	m.others = otherLogs(config.Policy, m.log.Origin())
	m.Store, err = OpenStore(ctx, config.State)
	if err != nil {
		return nil, err
	}
	m.lock = flock.New(m.Store.path + ".lock")
	defer func() {
		if err != nil {
			m.Close()
		}
	}()
	if locked, err := m.lock.TryLock(); err != nil || !locked {
		return nil, cmp.Or(err, fmt.Errorf("another monitor is running on %s: give this one a state file of its own", m.Store.path))
	}
	if err := m.load(ctx); err != nil {
		return nil, fmt.Errorf("cannot use the state in %s: %w\nname a new state file to replay the log afresh", m.Store.path, err)
	}
	if err := m.openArchive(ctx); err != nil {
		return nil, err
	}
	if err := m.openMirror(); err != nil && !errors.As(err, new(mirrorError)) { // the first round reports that
		return nil, err
	}
	m.isFresh = m.latest.Raw == nil && (m.mirror == nil || m.mirror.checkpoint.Raw == nil)
	m.publish()
	return m, nil
}

// Close releases the state.
func (m *Monitor) Close() (err error) {
	if m.mirror != nil {
		m.mirror.lock.Close()
	}
	if m.archive != nil {
		if m.cursor.Taken == m.storedSize && m.ledger.Err() == nil {
			err = m.saveArchive(context.Background())
		}
		err = errors.Join(err, m.archive.Close())
	}
	return errors.Join(err, m.Store.Close(), m.lock.Close())
}

// Sync makes one round. A *trust.Error says that the log could not be read to its end, and another
// round may succeed. After any other error the monitor must be closed.
func (m *Monitor) Sync(ctx context.Context) error {
	if err := m.readAcknowledgements(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	m.retryMirror()
	problem := m.round(ctx)
	if damage := cmp.Or(m.ledger.Err(), problem); archive.IsDamage(damage) {
		if err := m.dropArchive(ctx, damage); err != nil {
			return err
		}
		problem = m.round(ctx)
	}
	if err := m.ledgerError(nil); err != nil {
		return err
	}
	if ctx.Err() != nil {
		problem = trust.ErrUnreachable.Errorf("stopped before the log was read to its end")
	} else if mismatch, found := errors.AsType[*tiles.MismatchError](problem); found {
		problem = m.reportTile(ctx, m.view.newest, mismatch)
	}
	if problem != nil && !isPassing(problem) {
		return m.ledgerError(problem)
	}
	if ctx.Err() == nil {
		m.noteHealth(problem)
	}
	if m.hasChanges() {
		if err := m.commit(ctx); err != nil {
			return err
		}
	}
	if ctx.Err() == nil {
		m.takeCensus()
	}
	m.publish()
	return problem
}

// CatchUp is Sync for a monitor that will not come back soon. If the log may only just have returned,
// it gives operators a moment to send what they hold, and looks again.
func (m *Monitor) CatchUp(ctx context.Context) error {
	err := m.Sync(ctx)
	if !m.hasSpared || (err != nil && !isPassing(err)) {
		return err
	}
	m.warn(errors.New("seeds fell due while the log was silent, and it may have been down: looking again in a few seconds"))
	m.config.Pause(ctx, m.recoveryLeft())
	return m.Sync(ctx)
}

// round makes a pass, and a second one if evidence waits for a manifest.
func (m *Monitor) round(ctx context.Context) error {
	err := m.pass(ctx, false)
	if m.wantsManifest && ctx.Err() == nil && (err == nil || isPassing(err)) {
		return m.pass(ctx, true)
	}
	return err
}

func (m *Monitor) pass(ctx context.Context, covered bool) error {
	m.wantsManifest, m.hasSpared = false, false
	view, err := m.look(ctx, covered)
	if err == nil {
		m.view = view
		err = m.accept(ctx, view)
	}
	if err != nil {
		if ctx.Err() == nil {
			m.noteFailure()
		}
		return err
	}
	if err := m.replay(ctx, view); err != nil {
		return err
	}
	// One step's trouble with the log must not keep the others from their findings.
	var first error
	steps := []func(context.Context) error{
		m.checkReady, m.review, m.closeAnsweredElsewhere, m.sweepDisputes, m.followMoves, m.hearLapses, m.judge,
		m.addCosignatures, m.completeFindings, m.checkClock, m.checkWitnesses, m.tendMirror, m.recheckTile,
	}
	for _, step := range steps {
		err := step(ctx)
		if err != nil && !isPassing(err) {
			return err
		}
		first = cmp.Or(first, err)
		if m.wantsManifest { // the second pass does the rest
			break
		}
	}
	return first
}

// isPassing tells trouble with the log from the monitor's own.
func isPassing(err error) bool {
	_, unverified := errors.AsType[*trust.Error](err)
	_, mismatch := errors.AsType[*tiles.MismatchError](err)
	return unverified || mismatch
}

func (m *Monitor) hasChanges() bool {
	const refresh = time.Minute // of AsOf and Cosigned, which an idle log moves on too
	return m.cursor.Taken > m.storedSize || !m.pending.isEmpty() ||
		m.latest.Size > m.tree.Size() || m.since(m.committedAt) > refresh
}
