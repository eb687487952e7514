package audit

import (
	"slices"

	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/verify"
)

// checkRounds has the judge check the history's beacon rounds all at once, which is far quicker than
// seed by seed, and shows whether their column was read rightly. Where that fails, each seed's check says why.
func (a *Audit) checkRounds() {
	chain, ok := a.likelyBeacon()
	if !ok || !a.bearsOutPresumedRounds(chain) {
		for i := range a.plays.values {
			if p := &a.plays.values[i]; p.roundIsPresumed {
				p.round = 0
			}
		}
	}
	rounds := a.roundsOf(func(*play) bool { return true })
	if !ok || len(rounds) == 0 {
		return
	}
	a.markMissingRounds()
	signed, err := a.judge.AreSigned(chain, rounds)
	total, wrong := len(signed), len(slices.DeleteFunc(signed, func(is bool) bool { return is }))
	a.doubtsRounds = err == nil && !a.isExcerpt && verify.NearlyAll(wrong, total)
}

// markMissingRounds keeps a casino from hiding a false salt by leaving its round out.
func (a *Audit) markMissingRounds() {
	hasRounds := make([]bool, len(a.sources))
	for index := range a.bets.count {
		if a.playOf(a.bets.at(index)).round != 0 {
			hasRounds[a.sourceOf(index)] = true
		}
	}
	for index := range a.bets.count {
		if b := a.bets.at(index); a.playOf(b).round == 0 && hasRounds[a.sourceOf(index)] {
			b.flags |= lacksRound
		}
	}
}

// likelyBeacon is a guess where only the log knows the rules. A seed under another chain is checked on its own.
func (a *Audit) likelyBeacon() (beacon.Chain, bool) {
	if rules := a.options.Rules; rules != nil {
		if chain, ok := rules.Beacon(); ok {
			return chain, true
		}
	}
	for _, s := range a.seeds {
		if s.rules != nil {
			if chain, ok := s.rules.Beacon(); ok {
				return chain, true
			}
		}
	}
	return beacon.Quicknet(), a.lookUp != nil
}

// bearsOutPresumedRounds tells a column "round" that holds the beacon's from one that numbers the
// games: a salt is its round, or a round is due at the time of its bet.
func (a *Audit) bearsOutPresumedRounds(chain beacon.Chain) bool {
	const sampleSize = 32
	rounds := a.roundsOf(func(p *play) bool { return p.roundIsPresumed })
	if len(rounds) == 0 {
		return false
	}
	for index := range a.bets.count {
		if b := a.bets.at(index); a.playOf(b).roundIsPresumed && b.moment().IsNear(chain.Due(a.playOf(b).round)) {
			return true
		}
	}
	var sample []beacon.Round
	for part := range slices.Chunk(rounds, 1+len(rounds)/sampleSize) {
		sample = append(sample, part[0])
	}
	signed, err := a.judge.AreSigned(chain, sample)
	return err != nil || slices.Contains(signed, true) // an error must come to light
}

// roundsOf returns the distinct rounds of the chosen plays, with their salts as signatures.
func (a *Audit) roundsOf(isChosen func(*play) bool) (rounds []beacon.Round) {
	seen := map[beacon.Round]bool{}
	for i := range a.plays.values {
		p := &a.plays.values[i]
		if p.round == 0 || (p.seed == nil && !p.isOnChain) || !isChosen(p) {
			continue
		}
		signature, ok := verify.ShownSignature(p.salt)
		if round := (beacon.Round{Number: p.round, Signature: signature}); ok && !seen[round] {
			seen[round], rounds = true, append(rounds, round)
		}
	}
	return rounds
}

func (a *Audit) roundOf(b *bet) verify.ShownRound {
	return verify.ShownRound{Number: a.playOf(b).round, Doubted: a.doubtsRounds, LeftOut: b.is(lacksRound)}
}
