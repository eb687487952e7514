package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Judge gives verdicts to one player. It remembers what it has looked up, so make one for each
// task. The zero Judge has no log, and knows nothing of the player. It is safe for concurrent use.
type Judge struct {
	Log    *remote.Log // seeds are followed through all the logs of its policy
	Secret *Secret
	Pins   Pins
	// OfflinePins were made without a log. None ever stands in for one of Pins.
	OfflinePins []*OfflinePin
	// HasBets, for an audit, reports whether the player's history has a bet under a hash.
	HasBets func(api.Hash) bool
	// AbsentFrom is, without a Log, the name of one that was asked before and shows none of the seeds.
	AbsentFrom string

	// Beacons checks signatures. Without it, a verdict that needs one is unproven.
	Beacons beacon.Verifier

	Adviser  Adviser
	Progress trust.Progress
	// MaxLinks is how far a game's hash is followed where nothing gives its place. By default it is UnrevealedReach.
	MaxLinks uint64
	// Formulas may be shared by the judges of one task, which then study each rules document once.
	Formulas *Formulas
	// SupposesComplete finds what would follow if the log's answers were complete. Its caller must accuse nobody on that.
	SupposesComplete bool

	logs          memo[struct{}, *remote.Logs]
	successor     memo[struct{}, Advice]
	signatures    signatures
	ownFormulas   Formulas
	catalogues    memo[string, *catalogue]
	kept          memo[keptKey, bool]
	channelStarts memo[api.Hash, place]
	spans         memo[spanKey, span]
	endsSeen      memo[spanKey, time.Time]
	revealsSeen   memo[logEntry, time.Time]
	beginnings    memo[beginningKey, beginning]
	pinnedSeeds   memo[api.Hash, *trust.Seed]
	pinsByClient  memo[struct{}, map[string]*Pin]
	pinnedTables  memo[struct{}, []pinnedTable]
	offers        memo[api.Hash, []offer]
	grains        memo[*derive.Game, grain]
	taggedNames   memo[struct{}, map[string]bool]
	namesByTag    memo[struct{}, map[string]string]

	offlineByHash   memo[struct{}, map[api.Hash]*OfflinePin]
	offlineByClient memo[struct{}, map[string]*OfflinePin]
}

// Logs returns the reader of all the policy's logs. The judge must have a Log.
func (j *Judge) Logs() *remote.Logs {
	logs, _ := j.logs.get(struct{}{}, func() (*remote.Logs, error) { return j.Log.Thorough().All(), nil })
	return logs
}

// hasHistory reports whether the judge is shown all of a player's bets, and not just one claim.
func (j *Judge) hasHistory() bool { return j.HasBets != nil }

// memo works each value out once.
type memo[K comparable, V any] struct{ results sync.Map }

func (m *memo[K, V]) get(key K, work func() (V, error)) (V, error) {
	result, known := m.results.Load(key)
	if !known {
		result, _ = m.results.LoadOrStore(key, sync.OnceValues(work))
	}
	return result.(func() (V, error))()
}

func (j *Judge) pinOf(hash api.Hash) (*Pin, error) {
	if j.Pins == nil {
		return nil, nil
	}
	return j.Pins.Pin(hash)
}

func (j *Judge) allPins() ([]*Pin, error) {
	if j.Pins == nil {
		return nil, nil
	}
	return j.Pins.Pins()
}

// lookUp returns what the logs answer about a claim, which may be no seed. Every claim passes
// here, so that a seed which was given in place of its hash is never sent.
func (j *Judge) lookUp(ctx context.Context, claim *Claim) (none trust.Found, _ error) {
	if claim.Hash == (api.Hash{}) {
		return none, missing(InputHash, "there is no hash: the casino shows the server seed's hash before you play")
	}
	if err := derive.CheckNotMixedUp(claim.Hash, claim.ServerSeed); err != nil || j.Log == nil {
		return none, err
	}
	pin, err := j.pinOf(claim.Hash)
	if err != nil {
		return none, err
	}
	operator := claim.Operator
	if pin != nil {
		operator = cmp.Or(operator, pin.Operator)
	}
	found, err := j.Logs().Find(ctx, operator, claim.Hash)
	if err != nil {
		return none, err
	}
	return found, j.HoldLogTo(ctx, pin)
}

// HoldLogTo demands that each log's history extend the newest of the receipts that the player saved from it.
func (j *Judge) HoldLogTo(ctx context.Context, pins ...*Pin) error {
	if j.Log == nil {
		return nil
	}
	for _, log := range j.Logs().Each() {
		if err := holdTo(ctx, log, pins); err != nil {
			return err
		}
	}
	return nil
}

func holdTo(ctx context.Context, log *remote.Log, pins []*Pin) error {
	var newest *Pin
	var newestSize uint64
	for _, pin := range pins {
		if size := pin.sizeIn(log.Origin()); size > newestSize {
			newest, newestSize = pin, size
		}
	}
	if newest == nil {
		return nil
	}
	if saved, err := log.Policy().WithoutQuorum().OpenReceipt(newest.Receipt); err == nil {
		return log.Accept(ctx, saved.Checkpoint)
	}
	return nil // it was signed under a key that the policy no longer lists
}

// Find returns the one seed that a claim is about. With none it gives trust.ErrNotLogged.
func (j *Judge) Find(ctx context.Context, claim Claim) (*trust.Seed, error) {
	c, err := j.openLogged(ctx, &claim)
	if err != nil {
		return nil, err
	}
	return c.seed, nil
}

// RulesOf returns the rules that a claim would be judged by, with any games that were added, or nil if there are none.
func (j *Judge) RulesOf(ctx context.Context, claim Claim) (*derive.Rules, error) {
	c, err := j.openClaim(ctx, &claim)
	if err != nil {
		return nil, err
	}
	return c.Rules, nil
}

// openClaim opens the case of a claim's seed, whether the log shows it or not.
func (j *Judge) openClaim(ctx context.Context, claim *Claim) (*Case, error) {
	claim.respellSeed()
	found, err := j.lookUp(ctx, claim)
	if err != nil {
		return nil, err
	}
	c, err := j.Open(ctx, claim.subject(), found)
	if err == nil && c.unclear != nil {
		return nil, c.unclear
	}
	return c, err
}

func (j *Judge) openLogged(ctx context.Context, claim *Claim) (*Case, error) {
	c, err := j.openClaim(ctx, claim)
	if err == nil && c.seed == nil {
		absent := j.Logs().NoCommitment(claim.Operator, claim.Hash, c.absence).Error()
		if advice := j.adviceOnAbsence(ctx); advice.Step != 0 {
			absent += ".\n" + j.Word(advice)
		}
		return nil, trust.ErrNotLogged.Absentf(c.absence, "%s", absent)
	}
	return c, err
}

func byOperator(name string) string {
	if name == "" {
		return ""
	}
	return " by " + name
}

// maxPairsBetweenChains ends the search for chains, as a table may have a seed for each of millions of games.
const maxPairsBetweenChains = 8

// Chains returns the started hash chains on a public game's channel, the oldest first.
func (j *Judge) Chains(ctx context.Context, operator, tag string) (chains []*trust.Seed, err error) {
	if j.Log == nil || operator == "" || tag == "" {
		return nil, nil
	}
	pairs := 0 // since the last chain
	for seed, err := range j.Logs().Channel(ctx, operator, api.Channel(operator, tag), 0) {
		if err != nil {
			return nil, err
		}
		if seed.Envelope.Kind != derive.Chain {
			if pairs++; pairs > maxPairsBetweenChains {
				break
			}
			continue
		}
		pairs = 0
		if seed.Salt() == nil {
			continue
		}
		if err := j.Logs().Date(ctx, seed); err != nil {
			return nil, err
		}
		chains = append(chains, seed)
	}
	return chains, nil
}

// Verify checks a player's record of some bets under one seed. If no log shows the seed, it checks
// whatever else the claim holds. The log is sent hashes, channel ids and the operator's name.
//
// An error is bad input, or one of trust's Problems.
func (j *Judge) Verify(ctx context.Context, claim Claim) (*Verdict, error) {
	if claim.Nonces != nil && claim.Nonces.Last-claim.Nonces.First >= MaxRolls {
		return nil, fmt.Errorf("a verdict covers 1 to %d nonces: audit the history to check more", MaxRolls)
	}
	c, err := j.openClaim(ctx, &claim)
	if err == nil && c.seed == nil {
		c, err = j.reopenUnlogged(ctx, c, &claim)
	}
	if err != nil {
		return nil, err
	}
	return c.verdict(ctx, claim)
}

// reopenUnlogged looks further for a hash that is no commitment: it may be a game of a chain on the
// claim's channel. Failing that, the log may still know the casino, or the rules.
func (j *Judge) reopenUnlogged(ctx context.Context, unlogged *Case, claim *Claim) (*Case, error) {
	if err := claim.takeFromCasino(); err != nil {
		return nil, err
	}
	if j.Log == nil {
		return j.Open(ctx, claim.subject(), trust.Found{})
	}
	if claim.ServerSeed == "" {
		if c, err := j.openChainOfGame(ctx, claim); c != nil || err != nil {
			return c, err
		}
	}
	subject := claim.subject()
	if claim.Operator != "" {
		err := j.Logs().CheckOperator(ctx, claim.Operator)
		if err != nil && !errors.Is(err, trust.ErrNotLogged) {
			return nil, err
		}
		subject.ExpectsLog = subject.ExpectsLog || !trust.CompletenessOf(err).IsDated() // it is admitted, or may be
	}
	if unlogged.Rules == nil && claim.RulesID != (api.Hash{}) {
		subject.Rules, _ = RulesByID(ctx, j.Log, claim.RulesID) // without them, a check asks for rules
	}
	return j.Open(ctx, subject, trust.Found{Complete: unlogged.absence})
}

// openChainOfGame takes the claim's hash for a game's, and moves it to the claim's server seed if
// a chain on the claim's channel has it. Otherwise it returns nil.
func (j *Judge) openChainOfGame(ctx context.Context, claim *Claim) (*Case, error) {
	chains, err := j.Chains(ctx, claim.Operator, claim.Tag)
	if err != nil {
		return nil, err
	}
	for _, chain := range slices.Backward(chains) {
		subject := claim.subject()
		subject.Hash = chain.Hash
		c, err := j.Open(ctx, subject, trust.Found{Seeds: []*trust.Seed{chain}})
		if err != nil {
			return nil, err
		}
		if _, found := c.locate(claim.Hash); found {
			claim.Hash, claim.ServerSeed = chain.Hash, claim.Hash.String()
			return c, nil
		}
	}
	return nil, nil
}

// Unlogged is Verify for a claim that holds its rules and its server seed, and it asks no log. The
// claim's hash may be zero, and its nonces of any range. A beacon's round and its salt may also
// come alone. An error is bad input.
func (j *Judge) Unlogged(ctx context.Context, claim Claim) (*Verdict, error) {
	if claim.ServerSeed == "" && !claim.isRoundAlone() {
		return nil, missing(InputServerSeed, "the rolls need the server seed, which the casino shows once you rotate it")
	}
	if err := claim.takeFromCasino(); err != nil {
		return nil, err
	}
	claim.respellSeed()
	offline := j.withoutLog()
	offline.joinToPin(&claim)
	c, err := offline.Open(ctx, claim.subject(), trust.Found{})
	if err != nil {
		return nil, err
	}
	if claim.isRoundAlone() {
		return c.verdictOnRound(claim)
	}
	claim.wantsRolls = true
	return c.verdict(ctx, claim)
}

func (j *Judge) withoutLog() *Judge {
	return &Judge{
		Secret: j.Secret, Pins: j.Pins, OfflinePins: j.OfflinePins, Beacons: j.Beacons, Adviser: j.Adviser, Progress: j.Progress, MaxLinks: j.MaxLinks,
	}
}
