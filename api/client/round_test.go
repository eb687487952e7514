package client_test

import (
	"bytes"
	"net/http"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/beacon/beacontest"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
)

var local = beacontest.Local()

func signature(round uint64) string { return local.Sign(round).String() }

func (c *casino) localRules(builtin string) *client.Rules {
	rules, err := client.ParseRules(local.Rules(builtin).Document())
	must(c, err)
	return rules
}

// queue commits seeds ahead on the channel "table".
func (c *casino) queue(o *client.Operator, count int) []seed {
	c.Helper()
	seeds, rules := c.seeds(count), c.localRules("crash-beacon")
	var all []client.LiveSeed
	for _, s := range seeds {
		all = append(all, client.LiveSeed{Commitment: client.Commitment{Hash: s.hash, Rules: rules, Tag: "table", Ahead: true}})
	}
	for _, err := range o.Import(c.Context(), all) {
		must(c, err)
	}
	return seeds
}

func (c *casino) named(draw *client.Draw, err error) uint64 {
	c.Helper()
	must(c, err)
	if !draw.Due.Equal(local.Due(draw.Round)) {
		c.Errorf("round %d is said to be due at %v", draw.Round, draw.Due)
	}
	return draw.Round
}

func (c *casino) notNamed(want any) func(*client.Draw, error) {
	return func(_ *client.Draw, err error) {
		c.Helper()
		c.fails(want)(nil, err)
	}
}

func TestRoundsAreSafeRisingAndNamedOnce(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	fresh := func() *client.Operator { o, _ := c.operator(); return o }
	stale := fresh()
	s, began := c.queue(stale, 6), time.Now()
	c.notNamed(api.CodeOutOfOrder)(fresh().NameRound(ctx, client.Naming{Hash: s[1].hash}))
	for _, round := range []uint64{1, local.After(began.Add(client.DefaultMargin / 2))} {
		c.notNamed(client.ErrTooLate)(fresh().NameRound(ctx, client.Naming{Hash: s[0].hash, Round: round}))
	}
	c.notNamed(api.CodeBadRequest)(fresh().NameRound(ctx, client.Naming{Hash: s[0].hash, Round: api.MaxNumber}))

	first := c.named(fresh().NameRound(ctx, client.Naming{Hash: s[0].hash}))
	if local.Due(first).Before(began.Add(client.DefaultMargin)) {
		t.Errorf("round %d leaves no margin", first)
	}
	for _, o := range []*client.Operator{stale, fresh()} {
		if again := c.named(o.NameRound(ctx, client.Naming{Hash: s[0].hash, Margin: time.Hour})); again != first {
			t.Errorf("a repeat names round %d after %d", again, first)
		}
	}
	c.notNamed(api.CodeClosed)(stale.NameRound(ctx, client.Naming{Hash: s[0].hash, Round: first + 9000}))

	late := c.named(fresh().NameRound(ctx, client.Naming{Hash: s[1].hash, NotBefore: began.Add(time.Hour)}))
	c.logged(stale.Reveal(ctx, s[2].opening()))
	c.notNamed(client.ErrTooLate)(stale.NameRound(ctx, client.Naming{Hash: s[2].hash}))
	c.notNamed(api.CodeOutOfOrder)(fresh().NameRound(ctx, client.Naming{Hash: s[3].hash, Round: late}))
	if next := c.named(stale.NameRound(ctx, client.Naming{Hash: s[3].hash})); next != late+1 || late != local.After(began.Add(time.Hour)) {
		t.Errorf("round %d follows %d", next, late)
	}
	d6, err := client.LoadRules("d6-beacon")
	must(t, err)
	c.fails(api.CodeLimit)(fresh().Commit(ctx, client.Commitment{Hash: c.seeds(1)[0].hash, Rules: d6, Tag: "table"}))
}

func TestOnlyTheRoundsSignatureIsSent(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	stale, w := c.operator()
	other, _ := c.operator()
	s := c.queue(stale, 1)[0]
	c.fails(api.CodeOutOfOrder)(stale.Start(ctx, client.Play{Hash: s.hash, Salt: signature(1)}))
	round := c.named(other.NameRound(ctx, client.Naming{Hash: s.hash}))
	for _, salt := range []string{signature(round + 1), "beef"} {
		c.fails(client.ErrFalseSignature)(stale.Start(ctx, client.Play{Hash: s.hash, Salt: salt}))
	}
	if w.count("\nstart ") > 0 {
		t.Error("a false signature was sent")
	}
	receipt, err := stale.Start(ctx, client.Play{Hash: s.hash, Salt: signature(round)})
	must(t, err)
	if naming := api.Round(s.hash, round); !bytes.Contains(receipt.Entry, []byte(naming.String()+"\n")) {
		t.Errorf("the salt can be shown without its round: %s", receipt.Entry)
	}
	c.logged(stale.Start(ctx, client.Play{Hash: s.hash, Salt: signature(round + 1), Force: true}))

	// Released rules take a salt with no round, and rules with no beacon take no round.
	duel, err := client.LoadRules("duel-crash")
	must(t, err)
	_, hash := client.NewSeed(duel)
	c.logged(other.Commit(ctx, client.Commitment{Hash: hash, Rules: duel, Tag: "duel"}))
	c.logged(other.Start(ctx, client.Play{Hash: hash, Salt: "beef"}))
	plain := c.seeds(1)[0]
	c.logged(other.Commit(ctx, c.commitment(plain, "plain")))
	c.notNamed(api.CodeBadRequest)(other.NameRound(ctx, client.Naming{Hash: plain.hash}))

	source, _ := duel.Beacon()
	recorded := beacontest.Recorded()
	if source.Verify(recorded.Number, recorded.Signature.String()) != nil || source.Verify(recorded.Number+1, recorded.Signature.String()) == nil {
		t.Error("a real round does not verify under its own number alone")
	}
}

func TestADisputedRoundIsAffirmedOnlyOnPurpose(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	o, _ := c.operator()
	s, thief := c.queue(o, 1)[0], c.log.Admit("casino")
	round := local.After(time.Now().Add(time.Hour))
	c.log.Register(api.Revoke(thief.Key, thief.Send(api.Round(s.hash, round)).Index))
	c.notNamed(api.CodeClosed)(o.NameRound(ctx, client.Naming{Hash: s.hash}))
	c.named(o.NameRound(ctx, client.Naming{Hash: s.hash, Round: round}))
	if c.lookUp(s).Round.Disputed {
		t.Error("the round is still disputed")
	}
}

func TestGamesGoOnThroughAnOutageAndAKill(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	path := c.newPath()
	b := c.open(path, patient, nil)
	s := c.queue(b.Operator, 7)
	var rounds []uint64
	for _, game := range s[:4] {
		rounds = append(rounds, c.named(b.NameRound(ctx, client.Naming{Hash: game.hash})))
	}
	b.set(loseReceipt)
	c.notNamed(client.ErrPending)(b.NameRound(ctx, client.Naming{Hash: s[4].hash}))
	must(t, b.Close())

	b = c.open(path, patient, down)
	c.notNamed(client.ErrPending)(b.NameRound(ctx, client.Naming{Hash: s[5].hash, Round: 1}))
	for i, round := range rounds {
		c.fails(client.ErrPending)(b.Start(ctx, client.Play{Hash: s[i].hash, Salt: signature(round)}))
		c.fails(client.ErrPending)(b.Reveal(ctx, s[i].opening()))
	}
	must(t, b.Close())

	b = c.open(path, patient, nil)
	c.logged(b.Reveal(ctx, s[3].opening()))
	if status := b.Status(); status.Pending != 1 || len(status.Parked) != 1 || status.Parked[0].Call != "round" {
		t.Errorf("only the round that is past should be left: %+v", status)
	}
	for i, game := range s {
		logged, want := c.lookUp(game), client.Next
		if i < 4 {
			want = client.Revealed
		}
		if logged.Phase != want || len(logged.Statements()) != []int{4, 4, 4, 4, 2, 1, 1}[i] {
			t.Errorf("seed %d is %s, with %v", i, logged.Phase, logged.Statements())
		}
	}
}

func TestAQueueMovesWholeEvenIfInterrupted(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	o, _ := c.operator()
	s := c.queue(o, 30)
	c.logged(o.Reveal(ctx, s[0].opening()))
	near := c.named(o.NameRound(ctx, client.Naming{Hash: s[1].hash, Margin: 5 * time.Second}))
	far := c.named(o.NameRound(ctx, client.Naming{Hash: s[2].hash, Margin: time.Hour}))
	logs := c.moveOn(c.log)

	w := &wire{}
	w.set(func(r *http.Request) (*http.Response, error) {
		if w.count(s[29].hash.String()+" "+api.Channel("casino", "table").String()) > 0 {
			return down(r)
		}
		return http.DefaultTransport.RoundTrip(r)
	})
	interrupted, err := client.New(logtest.PolicyOf(logs...), client.Options{Transport: w})
	must(t, err)
	play := client.Play{Hash: s[1].hash, Salt: signature(near)}
	c.fails(client.ErrUnreachable)(client.NewOperator(interrupted, c.key).Start(ctx, play))

	moved := client.NewOperator(c.clientOf(logs...), c.key)
	c.logged(moved.Start(ctx, play))
	if again := c.named(moved.NameRound(ctx, client.Naming{Hash: s[1].hash})); again != near {
		t.Errorf("the move changes round %d to %d", near, again)
	}
	if again := c.named(client.NewOperator(c.clientOf(logs[0]), c.key).NameRound(ctx, client.Naming{Hash: s[1].hash})); again != near {
		t.Errorf("without the old log, round %d becomes %d", near, again)
	}
	if next := c.named(moved.NameRound(ctx, client.Naming{Hash: s[3].hash})); next != far+1 {
		t.Errorf("round %d follows %d", next, far)
	}
	s = append(s, c.queue(moved, 1)...)
	for first, log := range []*client.Client{c.clientOf(logs...), c.clientOf(logs[0])} {
		at := first
		for seed, err := range log.Channel(ctx, "casino", api.Channel("casino", "table"), 0) {
			must(t, err)
			hasRound := at >= 1 && at <= 3
			if seed.Hash != s[at].hash || (at > 1 && seed.Phase != client.Next) || (seed.Round != nil) != hasRound || seed.Conflict != "" {
				t.Errorf("seed %d is %s, with the round %v. %s", at, seed.Phase, seed.Round, seed.Conflict)
			}
			at++
		}
		if at != len(s) {
			t.Errorf("the channel ends at %d", at)
		}
	}
}

func TestAChainHasOneRound(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	o, _ := c.operator()
	rules := c.localRules("crash-chain-beacon")
	link := api.Hash{7}
	end := api.Hash(derive.Text.Walk(link, 3))
	c.logged(o.Commit(ctx, client.Commitment{Hash: end, Rules: rules, Tag: "chain"}))
	round := c.named(o.NameRound(ctx, client.Naming{Hash: end}))
	c.fails(client.ErrFalseSignature)(o.Start(ctx, client.Play{Hash: end, Salt: signature(round - 1), Nonce: new(uint64(1))}))
	c.logged(o.Start(ctx, client.Play{Hash: end, Salt: signature(round)}))
	c.logged(o.Reveal(ctx, client.Opening{Hash: end, Seed: link.String(), Bets: 3}))
	if starts := c.lookUp(seed{hash: end}).Starts; len(starts) != 1 || starts[0].Nonce != 1 {
		t.Errorf("the games do not count from 1: %+v", starts)
	}
}

func TestRoundsRiseAcrossRulesAndGaps(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	fresh := func() *client.Operator { o, _ := c.operator(); return o }
	first := c.localRules("crash-beacon")
	second, err := client.ParseRules(bytes.Replace(first.Document(), []byte(`"local-crash-beacon"`), []byte(`"second"`), 1))
	must(t, err)
	commit := func(rules *client.Rules) seed {
		s := c.seeds(1)[0]
		c.logged(fresh().Commit(ctx, client.Commitment{Hash: s.hash, Rules: rules, Tag: "table", Ahead: true}))
		return s
	}
	last := c.named(fresh().NameRound(ctx, client.Naming{Hash: commit(first).hash, Margin: time.Hour}))
	for _, rules := range []*client.Rules{second, first} {
		for range 10 {
			c.logged(fresh().Abandon(ctx, commit(rules).hash, api.Lost))
		}
		round := c.named(fresh().NameRound(ctx, client.Naming{Hash: commit(rules).hash}))
		if round != last+1 {
			t.Errorf("round %d follows %d", round, last)
		}
		last = round
	}
}

func TestAnAffirmedRoundIsCarried(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	o, _ := c.operator()
	s := c.queue(o, 1)[0]
	round := c.named(o.NameRound(ctx, client.Naming{Hash: s.hash}))
	c.log.Register(api.Revoke(c.key.Key, 0))
	c.key = c.log.Admit("casino")
	o, _ = c.operator()
	must(t, o.Affirm(ctx, c.lookUp(s).Disputed()...))
	logs := c.moveOn(c.log)
	moved := client.NewOperator(c.clientOf(logs...), c.key)
	c.named(moved.NameRound(ctx, client.Naming{Hash: s.hash}))
	c.logged(moved.Start(ctx, client.Play{Hash: s.hash, Salt: signature(round)}))
	c.log = logs[0]
	if named := c.lookUp(s).Round; named == nil {
		t.Error("the successor has no round")
	}
}

func TestASeedThatIsCarriedForItsSignatureBringsItsReveal(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	o, _ := c.operator()
	s := c.queue(o, 1)[0]
	round := c.named(o.NameRound(ctx, client.Naming{Hash: s.hash}))
	c.logged(o.Reveal(ctx, s.opening()))
	logs := c.moveOn(c.log)
	c.logged(client.NewOperator(c.clientOf(logs...), c.key).Start(ctx, client.Play{Hash: s.hash, Salt: signature(round)}))
	c.log = logs[0]
	if alone := c.lookUp(s); alone.Reveal == nil || alone.Reveal.Bets != s.opening().Bets || alone.Reveal.Entry == alone.Commit.Entry {
		t.Errorf("the successor has %+v", alone.Statements())
	}
}
