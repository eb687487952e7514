package audit_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
)

// A casino commits seeds on random channels, offers some in a random order, and plays one. It had no choice only if that
// one came first in both orders. Pins at another casino change nothing.
func TestOnlyTheFirstSeedOfferedIsProven(t *testing.T) {
	t.Parallel()
	for trial := range uint64(40) {
		t.Run(fmt.Sprint(trial), func(t *testing.T) {
			t.Parallel()
			r, c := rand.New(rand.NewPCG(9, trial)), newCareful(t)
			const other = "other.example"
			home, elsewhere := c.lineAt(operator, c.tag), c.lineAt(other, c.options.Secret.Tag(other))
			lines := []*line{home, home, home, elsewhere, c.lineAt(operator, givenTag), c.lineAt(secondName, "another-given-tag")}
			type offer struct {
				playedSeed
				*line
			}
			offers := make([]offer, 2+r.IntN(3))
			played := r.IntN(len(offers)) * r.IntN(2)
			for i := range offers {
				o := &offers[i]
				o.serverSeed, o.line = newSeed(t, uint64(i)), lines[r.IntN(len(lines))]
				if i == played {
					o.line = home
				}
				commit := o.signer.Commit(o.hash, o.tag, o.next, c.rules)
				commit.Ahead = true
				o.signer.Send(commit)
				o.next++
			}
			isRival := func(i int) bool { return offers[i].line != elsewhere }
			order := r.Perm(len(offers))
			for turn, i := range order {
				o := &offers[i]
				_, pin, err := c.judge().BeforePlay(t.Context(), verify.Claim{Hash: o.hash, Tag: o.tag})
				logtest.Must(t, err)
				pin.SavedAt = time.Now().Add(time.Duration(turn-10) * time.Minute)
				o.client, c.options.Pins = pin.ClientSeed(c.options.Secret), append(c.options.Pins, pin)
			}
			s := offers[played].playedSeed
			c.Send(api.Start(s.hash, 0, c.tag, s.client))
			c.Send(api.Reveal(s.hash, s.text, 1))
			for i, o := range offers {
				endings := []api.Statement{api.Abandon(o.hash, api.Unused), api.Reveal(o.hash, o.text, 0)}
				if ending := r.IntN(3); i != played && ending < len(endings) {
					o.signer.Send(endings[ending])
				}
			}

			want, rivals := matches, slices.DeleteFunc(order, func(i int) bool { return !isRival(i) })
			if rivals[0] == played && slices.Min(rivals) == played {
				want = proven
			}
			c.expectVerdict(header+s.bet(0), want, "")
			if verdict := c.verify(s.serverSeed, s.client, 0); verdict.Grade != want {
				t.Errorf("want %s, got %s", want, verdict.Line())
			}
		})
	}
}

func TestAPinUnderAnotherNameCountsUntilThePlayerNamesTheirCasino(t *testing.T) {
	t.Parallel()
	c := newCareful(t)
	c.lineAt(secondName, givenTag).play(0)
	file := header + c.lineAt(operator, c.tag).play(1).bet(0)
	c.expectVerdict(file, matches, "on another channel")
	c.options.Operator = operator
	c.expectVerdict(file, proven, "")
}
