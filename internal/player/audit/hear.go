package audit

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// hear checks one seed and the bets under it. It keeps nothing of the log's entries.
func (e *examiner) hear(s *seed, found []*trust.Seed) {
	slices.SortFunc(s.bets, func(i, j uint32) int {
		if x, y := e.bets.at(i).nonce, e.bets.at(j).nonce; x != y {
			return cmp.Compare(x, y)
		}
		return cmp.Compare(i, j)
	})
	claim := verify.Claim{Hash: s.Hash, Operator: e.options.Operator, Tag: e.options.Tag, Secret: e.options.Secret, Pin: e.options.Pins[s.Hash]}
	if e.options.Rules != nil {
		claim.Rules = e.options.Rules.ID()
	}
	logged, missing := e.choose(s, claim, found)
	if e.logged = logged; logged != nil && e.isBesideTheRules(s, logged.Envelope.Kind) {
		claim.Rules = api.Hash{}
	}
	switch {
	case missing != nil:
		e.addRun(s, s.bets, &Run{Checks: missing})
	case e.takeRules(s, logged) == derive.Chain:
		e.hearChain(s, logged, claim)
	default:
		e.hearPair(s, logged, claim)
	}
	for _, index := range s.bets {
		e.decide(s, e.bets.at(index))
	}
	e.dropRepeats(s)
	if e.logged = nil; s.links == nil {
		e.findGaps(s)
	}
}

// isBesideTheRules reports whether a seed's records are of another kind of game than the rules that
// the user named. A casino's public chain and its players' seed pairs cannot share their rules.
func (a *Audit) isBesideTheRules(s *seed, kind derive.Kind) bool {
	rules := a.options.Rules
	return rules != nil && rules.Envelope().Kind != kind && !slices.ContainsFunc(s.bets, func(index uint32) bool {
		b := a.bets.at(index)
		if game := a.kindOf(b).game; game != "" {
			_, err := rules.Game(game)
			return err == nil || records.IsChainGame(game) != (kind == derive.Chain)
		}
		return a.lookUp == nil || (a.playOf(b).client == "") != (kind == derive.Chain)
	})
}

// choose returns the log's seed, which is nil in an audit without a log, or else why there is none.
func (e *examiner) choose(s *seed, claim verify.Claim, found []*trust.Seed) (_ *trust.Seed, missing verify.Checks) {
	if pin := claim.Pin; pin != nil && claim.Operator == "" {
		found = slices.DeleteFunc(found, func(l *trust.Seed) bool { return l.Operator != pin.Operator })
	}
	switch {
	case s.Hash == api.Hash{}:
		missing.Uncheckedf("logged", "The records do not say which hash chain these games are on, and none was found.").
			Next = "Give the chain's terminating hash with --hash, or the casino's name with --operator."
	case e.lookUp == nil && e.isBesideTheRules(s, derive.Chain):
		missing.Uncheckedf("rules", "These games are played on a hash chain, and the rules %s are for seed pairs.", e.options.Rules.Name()).
			Next = "Audit them apart, with the chain's rules."
	case e.lookUp == nil:
	case len(found) == 0 && claim.Pin != nil:
		missing.Uncheckedf("logged", "The log shows no commitment to this hash, though you hold a receipt for it.").
			Next = "If that is from this log, the log is hiding an entry: tell a monitor."
	case len(found) == 0:
		missing.Uncheckedf("logged", "The log shows no commitment to this hash. That is its word, and accuses nobody.").
			Next = "If the casino is in no log, audit with --offline --rules NAME."
	default:
		logged, err := claim.Choose(found)
		if err == nil {
			return logged, nil
		}
		missing.Uncheckedf("logged", "It is unclear whose seed this is: %v.", err)
	}
	return nil, missing
}

// takeRules notes what the seed is played by, and what the log says of it.
func (e *examiner) takeRules(s *seed, logged *trust.Seed) derive.Kind {
	envelope := derive.Envelope{}
	if logged == nil {
		s.rules, envelope = e.options.Rules, e.options.Rules.Envelope()
		s.Rules = s.rules.Name()
	} else {
		s.rules, _ = e.judge.Rules(logged) // a check says why there are none
		s.Operator, s.Phase, s.Rules, envelope = strings.Clone(logged.Operator), logged.Phase, logged.Commit.Rules.String(), logged.Envelope
		if s.rules != nil && s.rules.IsBuiltin() {
			s.Rules = s.rules.Name()
		}
	}
	if envelope.Kind == derive.Chain {
		return derive.Chain
	}
	if hash, ok := envelope.Commit.Hash(s.given); ok && s.given != "" && hash == s.Hash {
		s.opening = s.given
	}
	if logged != nil && logged.Reveal != nil {
		if s.opening = strings.Clone(logged.Reveal.Seed); logged.Reveal.Bets != api.Uncounted && !logged.Reveal.Disputed {
			s.Served = new(logged.Reveal.Bets)
		}
	}
	return derive.Pair
}

// hearPair checks each run of bets that share a client seed and one of the operator's starts. A
// range across two starts would fail where the player merely changed their client seed.
func (e *examiner) hearPair(s *seed, logged *trust.Seed, claim verify.Claim) {
	type key struct {
		client, shown, salt string
		start               uint64 // its nonce plus one, or 0
	}
	var order []key
	groups := map[key][]uint32{}
	for from := 0; from < len(s.bets); {
		first := e.bets.at(s.bets[from])
		start := startOf(logged, first.nonce)
		to := from + 1
		for to < len(s.bets) && e.bets.at(s.bets[to]).play == first.play && startOf(logged, e.bets.at(s.bets[to]).nonce) == start {
			to++
		}
		p := e.playOf(first)
		k := key{p.client, p.shown, p.salt, start}
		if group, seen := groups[k]; seen {
			groups[k] = append(group, s.bets[from:to]...)
		} else {
			order, groups[k] = append(order, k), s.bets[from:to:to]
		}
		from = to
	}
	for _, k := range order {
		run := &Run{ClientSeed: k.client, shown: k.shown, salt: k.salt}
		if logged == nil {
			run.Checks = e.unloggedChecks(s, k.shown)
		} else {
			e.checkLogged(run, groups[k], logged, claim)
		}
		e.addRun(s, groups[k], run)
	}
	e.learnConventions(s)
}

func startOf(logged *trust.Seed, nonce uint64) uint64 {
	if logged != nil {
		if start := logged.StartAt(nonce); start != nil {
			return start.Nonce + 1
		}
	}
	return 0
}

func (e *examiner) checkLogged(run *Run, bets []uint32, logged *trust.Seed, claim verify.Claim) {
	first, last := e.bets.at(bets[0]), e.bets.at(bets[len(bets)-1])
	if last.hasNonce {
		claim.Nonces = &derive.Range{First: first.nonce, Last: last.nonce}
	}
	var latest time.Time
	claim.PlayedAt, latest = e.timesOf(bets)
	claim.Salt = run.salt
	if !derive.IsHashAsSeed(logged.Envelope, logged.Hash, run.shown) {
		claim.ServerSeed = run.shown
	}
	checksOf := func(claim verify.Claim) verify.Checks {
		verdict, _ := e.judge.Checks(logged, claim) // its errors are for a chain, and for a hash as the seed
		return verdict.Checks
	}
	if run.ClientSeed == "" && claim.Secret != nil {
		// The pinned client seed is assumed only where the operator has signed for it.
		guess := claim
		guess.ClientSeed = new(claim.Secret.ClientSeed(logged.Operator, logged.Hash, logged.Commit.Rules))
		if hasCheck(checksOf(guess), "client-seed", verify.Proven) {
			run.ClientSeed = *guess.ClientSeed
		}
	}
	if run.ClientSeed != "" {
		claim.ClientSeed = &run.ClientSeed
	}
	run.Checks = checksOf(claim)
	if logged.Reveal != nil && latest.After(logged.Reveal.Time) && !hasCheck(run.Checks, "time", verify.Open) {
		claim.PlayedAt = latest
		run.Checks = append(run.Checks, slices.DeleteFunc(checksOf(claim), func(c verify.Check) bool { return c.ID != "time" })...)
	}
	if start := logged.StartAt(first.nonce); start != nil && start.Salt != "" {
		run.salt = strings.Clone(start.Salt)
	}
}

func hasCheck(checks verify.Checks, id string, state verify.State) bool {
	return slices.ContainsFunc(checks, func(c verify.Check) bool { return c.ID == id && c.State == state })
}

// timesOf returns zero times if no bet has one.
func (e *examiner) timesOf(bets []uint32) (earliest, latest time.Time) {
	var low, high uint32
	for _, index := range bets {
		if at := e.bets.at(index).time; at != 0 {
			low, high = min(cmp.Or(low, at), at), max(high, at)
		}
	}
	if high == 0 {
		return earliest, latest
	}
	return time.Unix(int64(low), 0), time.Unix(int64(high), 0)
}

// withoutLog is what an audit without a log leaves unproven.
const withoutLog = "No log was consulted, so only your own files show that each hash came before your bets, " +
	"that it was the only one set aside for you, and which client seed and formula were in force. " +
	"A casino can rewrite all of these in a history that it exports."

// checksWithoutLog begins the checks of every seed in an audit without a log.
func (a *Audit) checksWithoutLog() (checks verify.Checks) {
	checks.Openf("logged", withoutLog)
	if a.unsafe != nil {
		checks.Failedf("rules", verify.YourRecord, "The rules are unsafe: %v.", a.unsafe)
	}
	return checks
}

func (a *Audit) unloggedChecks(s *seed, shown string) verify.Checks {
	checks, envelope := a.checksWithoutLog(), s.rules.Envelope()
	_, opens, mixedUp := verify.Opens(nil, envelope, s.Hash, shown, 0)
	switch {
	case s.opening == "" && s.given != "":
		checks.Uncheckedf("rules", "These may be the wrong rules: %s.", derive.CommitmentSlip(envelope, s.Hash, s.given))
	case shown != "" && !opens && mixedUp == nil:
		check := checks.Failedf("server-seed", verify.YourRecord, "The server seed that you were shown does not match its hash.")
		if slip := derive.CommitmentSlip(envelope, s.Hash, shown); slip != "" {
			check.Next = "A possible slip: " + slip + "."
		}
	case s.opening == "":
		checks.Uncheckedf("reveal", "No server seed in your files matches this hash.").Next = "Rotate your seed at the casino, and give the revealed one with --seeds FILE."
	case !s.hashShown:
		checks.Openf("server-seed", "Your records hold the server seed but not its hash, so nothing shows that the casino committed to it.")
	default:
		checks.Provenf("server-seed", "A server seed in your files matches the hash.")
	}
	return checks
}

// uncheckedAs says what becomes of the bets under an essential check that is open.
var uncheckedAs = map[string]Status{"logged": NotLogged, "coverage": NotLogged, "rules": Unsupported}

// addRun puts bets under a run, and lets its checks set the best that they can come to.
func (e *examiner) addRun(s *seed, bets []uint32, run *Run) {
	run.Bets, run.FirstNonce, run.LastNonce = len(bets), e.bets.at(bets[0]).nonce, e.bets.at(bets[len(bets)-1]).nonce
	run.ceiling, run.Checks = Verified, slices.Clone(run.Checks) // without spare capacity
	if run.disputed = e.logged != nil && e.logged.IsDisputed(&derive.Range{First: run.FirstNonce, Last: run.LastNonce}); run.disputed {
		run.Checks.Discount(e.logged)
		if !e.logged.Commit.Disputed {
			var first verify.Checks
			first.Uncheckedf("logged", "The salt or the numbering of these games was logged with a key that is now disputed.")
			run.Checks = append(first, run.Checks...)
		}
	}
	for i := range run.Checks {
		check := &run.Checks[i]
		if i < len(e.checks) && e.checks[i] == *check {
			*check = e.checks[i] // share the text, for a history with a seed for every bet
		}
		if check.State == verify.Failed && run.ceiling != Mismatch {
			run.ceiling, run.obstacle = Mismatch, check
		} else if check.Essential && run.ceiling == Verified {
			run.ceiling, run.obstacle = cmp.Or(uncheckedAs[check.ID], AwaitingReveal), check
		}
	}
	for _, index := range bets {
		e.bets.at(index).run = uint32(len(s.Runs))
	}
	s.Runs, e.checks = append(s.Runs, run), run.Checks
}
