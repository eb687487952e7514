package verify

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// OfflinePin is a player's own note that a casino in no log showed them a hash. Nobody has signed it.
//
// It is the client seed that shows the order, and that needs only the secret. The note adds the
// rules, and tells which hash a client seed was for if it turns up under another.
type OfflinePin struct {
	Hash      api.Hash  `json:"hash"`
	SavedAt   time.Time `json:"saved_at"`
	Rules     api.Hash  `json:"rules"`
	RulesName string    `json:"rules_name"`
}

// BeforeUnloggedPlay is BeforePlay for a casino that is in no log. The claim must name its rules.
// An error is bad input.
func (j *Judge) BeforeUnloggedPlay(ctx context.Context, claim Claim) (*Verdict, *OfflinePin, error) {
	if err := claim.takeFromCasino(); err != nil {
		return nil, nil, err
	}
	if claim.Hash == (api.Hash{}) {
		return nil, nil, errors.New("there is no hash: the casino shows the server seed's hash before you play")
	}
	c, err := j.withoutLog().Open(ctx, Subject{Hash: claim.Hash, Rules: claim.Rules, RulesID: claim.RulesID}, trust.Found{})
	if err != nil {
		return nil, nil, err
	}
	if c.Rules == nil {
		return nil, nil, missing(InputRules, "with no log, only you can say which formula the casino uses")
	}
	if opened := j.offlinePinOpenedBy(claim.Hash.String()); opened != nil {
		return nil, nil, fmt.Errorf("that is no hash, but the server seed behind %s, which you pinned on %s: pin the hash of your next seed",
			opened.Hash.Short(), words.When(opened.SavedAt))
	}
	pin := &OfflinePin{Hash: claim.Hash, SavedAt: time.Now().UTC().Truncate(time.Second), Rules: c.Rules.ID(), RulesName: c.Rules.Name()}
	takesClientSeed := c.formula.any((*derive.Game).UsesClientSeed)
	checks := slices.DeleteFunc(slices.Clone(c.checks), isOnLogging)
	c.checkUnloggedProspects(&checks, takesClientSeed)

	tally := j.NewTally()
	tally.Add(checks, 0)
	verdict := c.newVerdict(checks)
	verdict.Ruling, verdict.TakesClientSeed = tally.rule(""), takesClientSeed && !c.formula.any(takesOnlyNumbers)
	return verdict, pin, nil
}

func isOnLogging(check Check) bool { return check.ID == CheckLogged }

// checkUnloggedProspects says what a pin without a log will show, and what would make it useless.
func (c *Case) checkUnloggedProspects(checks *Checks, takesClientSeed bool) {
	if !looksRandom(c.subject.Hash) {
		checks.Openf(CheckServerSeed, "This does not look like the hash of a random seed, so the pin may be useless.").
			Next = "Copy it from the casino again."
	}
	if c.offlinePin != nil {
		checks.Remarkf(CheckPin, "You first pinned this hash on %s, and that pin stays.", words.When(c.offlinePin.SavedAt)).
			Next = "If its seed has been revealed since, do not play with it."
	}
	if logged, _ := c.judge.pinOf(c.subject.Hash); logged != nil { // Open has read it
		checks.Openf(CheckPin, "You have pinned this hash with a log, which proves more. That pin stays, and has another client seed.").
			Next = "Pin it with the log again to see that one."
	}
	if !takesClientSeed {
		checks.Openf(CheckTuning, "These rules take no client seed, so the pin is only your own note of the hash. "+
			"The casino may have tried seeds until it found one that suits it, and the note convinces nobody else.")
		return
	}
	if c.formula.any(takesOnlyNumbers) {
		checks.noPinnedClientFits()
		return
	}
	var inputless []string
	for _, game := range c.formula.games {
		if !game.UsesClientSeed() {
			inputless = append(inputless, game.Name())
		}
	}
	if inputless != nil {
		checks.Openf(CheckTuning, "The pin does nothing for %s, where no client seed counts.", strings.Join(inputless, ", "))
	}
	checks.Remarkf(CheckSealed, "A seed can look like its hash. If the casino did not call this a hash, it may be the seed itself, and the pin is useless.")
	checks.Openf(CheckOfflinePin, "Play with the pinned client seed, and a later audit will show you whether this seed came first "+
		"and was not swapped. With no log, that convinces nobody else.").
		Next = "If the casino rotates its seed when you change your client seed, this must be the hash of the next seed."
}

// looksRandom is false for placeholders. Fewer than one real hash in 10^23 has so few different digits.
func looksRandom(hash api.Hash) bool {
	digits := []byte(hash.String())
	slices.Sort(digits)
	return len(slices.Compact(digits)) > 6 && hash != sha256.Sum256(nil)
}

func (j *Judge) offlinePinOf(hash api.Hash) *OfflinePin {
	byHash, _ := j.offlineByHash.get(struct{}{}, func() (map[api.Hash]*OfflinePin, error) {
		byHash := make(map[api.Hash]*OfflinePin, len(j.OfflinePins))
		for _, pin := range j.OfflinePins {
			byHash[pin.Hash] = pin
		}
		return byHash, nil
	})
	return byHash[hash]
}

// offlinePinGiving returns the pin that a client seed was made for, or nil.
func (j *Judge) offlinePinGiving(clientSeed *string) *OfflinePin {
	if j.Secret == nil || clientSeed == nil {
		return nil
	}
	byClient, _ := j.offlineByClient.get(struct{}{}, func() (map[string]*OfflinePin, error) {
		byClient := make(map[string]*OfflinePin, 2*len(j.OfflinePins))
		for _, pin := range j.OfflinePins {
			seeds := j.Secret.OfflineClientSeeds(pin.Hash)
			byClient[seeds.Usual], byClient[seeds.Digits] = pin, pin
		}
		return byClient, nil
	})
	return byClient[*clientSeed]
}

func (j *Judge) offlinePinOpenedBy(serverSeed string) *OfflinePin {
	for _, encoding := range []derive.Encoding{derive.Text, derive.Bytes} {
		if hash, ok := encoding.Hash(serverSeed); ok && j.offlinePinOf(hash) != nil {
			return j.offlinePinOf(hash)
		}
	}
	return nil
}

// isMadeOffline reports whether a client seed is one that a pin of that hash without a log gives.
func (j *Judge) isMadeOffline(clientSeed *string, hash api.Hash) bool {
	if j.Secret == nil || clientSeed == nil || (len(*clientSeed) != offlineLetters && len(*clientSeed) != offlineDigits) {
		return false
	}
	seeds := j.Secret.OfflineClientSeeds(hash)
	return *clientSeed == seeds.Usual || *clientSeed == seeds.Digits
}

// joinToPin gives a claim with no hash that of its server seed, if a pin bears on it.
func (j *Judge) joinToPin(claim *Claim) {
	rules := j.formulaOf(nil, claim.subject()).rules
	if claim.Hash != (api.Hash{}) || rules == nil || rules.Envelope().Kind == derive.Chain {
		return
	}
	hash, ok := rules.Envelope().Commitment(claim.ServerSeed, claim.SecretSalt)
	if ok && (j.offlinePinOf(hash) != nil || j.isMadeOffline(claim.ClientSeed, hash) || j.offlinePinGiving(claim.ClientSeed) != nil) {
		claim.Hash, claim.hashIsDerived = hash, true
	}
}

// checkOfflinePin asks whether a run's client seed shows that a hash which is in no log came before it.
func (c *Case) checkOfflinePin(checks *Checks, run Run) {
	takesClientSeed := !c.formula.holdsFor(run.Game, func(game *derive.Game) bool { return !game.UsesClientSeed() })
	switch {
	case takesClientSeed && c.judge.isMadeOffline(run.ClientSeed, c.subject.Hash):
		c.checkCameFirst(checks, run)
	case c.offlinePin == nil:
		if takesClientSeed && run.ClientSeed != nil {
			adviseToPin(*checks)
		}
	case takesClientSeed && run.ClientSeed != nil:
		checks.Openf(CheckPin, "You pinned this hash on %s, but these bets did not use the client seed that your secret gives for it, "+
			"so the casino may have picked its seed to suit yours.", words.When(c.offlinePin.SavedAt)).
			Next = "Next time, enter the pinned client seed in full. If you did, the casino ignored or changed it."
	default:
		checks.Remarkf(CheckPin, "You pinned this hash on %s. That is your own note, which convinces nobody else.", words.When(c.offlinePin.SavedAt))
	}
}

// adviseToPin tells a player who has not pinned how to save a hash.
func adviseToPin(checks Checks) {
	if at := slices.IndexFunc(checks, func(check Check) bool { return check.Next == onlyASavedHash }); at >= 0 {
		checks[at].Next, checks[at].Advice = "", Advice{Step: PinWithoutLog}
	}
}

// checkCameFirst is for a run whose client seed was made from its hash.
func (c *Case) checkCameFirst(checks *Checks, run Run) {
	checks.Provenf(CheckOrder, madeFromHash)
	if !c.lacksOnlyOrder {
		return
	}
	*checks = slices.DeleteFunc(*checks, isOnLogging)
	if c.serverSeed == "" || checks.Has(CheckServerSeed, Failed) || checks.Has(CheckShape, Open) {
		checks.Openf(CheckLogged, "No log holds this hash, so your pin of it convinces nobody else.")
		return
	}
	if c.formula.holdsFor(run.Game, (*derive.Game).UsesSalt) && run.Round.Number == 0 {
		checks.Openf(CheckSalt, "The results also depend on a salt, which the casino may have picked last.")
	}
	checks.Openf(CheckOfflinePin, "Your pinned client seed shows you that the seed came first and was not swapped. "+
		"With no log, that convinces nobody else, and nothing shows that the casino was bound to this formula.")
}

// pinnedShare says what the pins show, for a ruling whose worst reason is another.
func (t *Tally) pinnedShare() string {
	at := slices.IndexFunc(t.concerns, func(c Concern) bool { return c.ID == CheckOfflinePin })
	if at < 0 || t.concerns[at].Bets == 0 {
		return ""
	}
	return fmt.Sprintf("For %s of %s, your pinned client seed shows you that the seed came first and was not swapped. That convinces nobody else.",
		words.Grouped(t.concerns[at].Bets), words.Plural(t.Bets, "bet"))
}

// checkPinnedRules names a change of rules. The player chose both, so it points to no cheat.
func (c *Case) checkPinnedRules() {
	pin := c.offlinePin
	if pin == nil || c.Rules == nil || pin.Rules == c.Rules.ID() {
		return
	}
	pinned, used := words.Safe(pin.RulesName), c.Rules.Name()
	if pinned == used {
		pinned, used = pinned+" ("+pin.Rules.Short()+")", used+" ("+api.Hash(c.Rules.ID()).Short()+")"
	}
	c.checks.Openf(CheckRules, "You pinned this hash under the rules %s, and these are other rules: %s.", pinned, used).
		Next = "If the casino has changed its formula since, ask it why."
}

// checkOtherOfflinePins asks whether a run's client seed was made for another hash.
func (c *Case) checkOtherOfflinePins(checks *Checks, run Run) {
	j := c.judge
	switch pin := j.offlinePinGiving(run.ClientSeed); {
	case pin == nil || pin.Hash == c.subject.Hash:
	case derive.OpensInAnyEncoding(pin.Hash, c.subject.ServerSeed) && c.subject.HashIsDerived:
		checks.Doubtf(CheckPin, "These may be the wrong rules for the hash that you pinned: %s.",
			derive.CommitmentSlip(c.envelope(), pin.Hash, c.subject.ServerSeed)).Advice = Advice{Step: DetectRules}
	case j.hasHistory():
		checks.madeForAnother(pin.Hash, j.HasBets(pin.Hash))
	default: // only a history can show bets under the pinned hash
		checks.madeForAnother(pin.Hash, false)
	}
}
