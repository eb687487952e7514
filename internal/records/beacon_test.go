package records

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// heardRounds notes the beacon's part of each bet.
type heardRounds struct{ heard }

func (h *heardRounds) Bet(r *Record) {
	h.heard = append(h.heard, fmt.Sprintf("%s%s %.4s round %d presumed %v, at %d placing %v",
		r.Result, r.Currency, r.Salt, r.Round, r.RoundIsPresumed, r.Time, r.TimeIsPlacing))
}

func TestBeaconRounds(t *testing.T) {
	const placed = "27 abab round 77 presumed false, at 1776197885 placing true"
	for text, want := range map[string]string{
		`{"rounds":[{"at":"2026-04-14T20:18:33Z","roundId":5,"request":{"amount":"1"},"timing":{"drandPublishedAt":1776197898,` +
			`"betPlacedAt":1776197885172},"result":{"position":27,"drandRoundId":77,"drandRandomness":"SALT"}}]}`: placed,
		`{"request":{"coin":"two"},"result":{"multiplier":"2.0","position":27,"drandRoundId":77,"drandRandomness":"SALT"},` +
			`"betPlacedAt":1776197885}`: placed,
		`{"result":{"multiplier":"2.0","crashPoint":27,"drandRoundId":77,"drandRandomness":"SALT"},"betPlacedAt":1776197885}`: placed,
		`{"drand":{"round":77,"randomness":"cdcd","signature":"SALT"},"outcome":"27","bet_time_ms":1776197885172}`:            placed,
		`{"salt":"SALT","beacon_round":77,"bets":[{"result":27,"placed_at":1776197885}]}`:                                     placed,
		"round,drand round,salt,result,created at,placed at\n5,77.0,SALT,27,1776197899,1776197885":                            placed,

		"round,salt,result,time\n77,SALT,27,1776197885": "27 abab round 77 presumed true, at 1776197885 placing false",
		"round,salt,result\nfinal,SALT,27":              "27 abab round 0 presumed false, at 0 placing false",
		"round,salt,result\n77,cdcd,27":                 "27 cdcd round 0 presumed false, at 0 placing false",
		"drand round,salt,result\nfinal,SALT,27":        "bad 2",
	} {
		var got heardRounds
		err := Read(strings.NewReader(strings.ReplaceAll(text, "SALT", strings.Repeat("ab", 48))), Options{}, &got)
		if err != nil || !slices.Equal(got.heard, heard{want}) {
			t.Errorf("%s:\n%q, %v", text, got.heard, err)
		}
	}
}
