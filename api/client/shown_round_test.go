package client_test

import (
	"testing"

	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/beacon/beacontest"
)

func TestAClaimsSaltIsHeldAgainstItsRound(t *testing.T) {
	log, _ := newCasino(t).connect()
	rules, err := client.LoadRules("duel-crash")
	must(t, err)
	seed, hash := client.NewSeed(rules)
	round := beacontest.Recorded()
	for number, want := range map[uint64]client.Grade{round.Number: client.GradeMatches, round.Number + 1: client.GradeFailed} {
		verdict, err := log.Verify(t.Context(), client.Claim{Hash: hash, Rules: rules.ID(), ServerSeed: seed, Salt: round.Signature.String(), Round: number})
		must(t, err)
		if verdict.Grade != want {
			t.Errorf("round %d: %s", number, verdict.Summary)
		}
	}
}
