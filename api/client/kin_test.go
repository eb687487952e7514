package client_test

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/logtest"
)

// chain returns the links of a short chain, of which the first is its commitment.
func (c *casino) chain(rules *client.Rules) []api.Hash {
	links := []api.Hash{c.seeds(1)[0].hash}
	for range 4 {
		hash, err := rules.Hash(links[0].String())
		must(c, err)
		links = slices.Insert(links, 0, hash)
	}
	return links
}

func linkOf(chain []api.Hash, position int64) client.Opening {
	return client.Opening{Hash: chain[0], Seed: chain[position].String(), Bets: position}
}

// moveWith moves to a successor that admits only that key, and returns the operator there.
func (c *casino) moveWith(key *logtest.Operator) (*client.Operator, *logtest.Log, *wire) {
	next, w := logtest.Start(c), &wire{}
	next.Readmit(key)
	c.log.Freeze(next)
	log, err := client.New(logtest.PolicyOf(next, c.log), client.Options{Transport: w})
	must(c, err)
	return client.NewOperator(log, key), next, w
}

func (c *casino) seedIn(log *logtest.Log, hash api.Hash) *client.Seed {
	c.Helper()
	found, err := log.Client.Seeds(c.Context(), "casino", hash)
	must(c, err)
	return found[0]
}

// hiding leaves the entries that hold a text out of every look-up, and strips its proof.
type hiding string

func (text hiding) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	body, _ := io.ReadAll(response.Body)
	response.Body.Close()
	if bundle, err := api.ParseBundle(body); err == nil && bytes.Contains(body, []byte(text)) {
		bundle.Entries = slices.DeleteFunc(bundle.Entries, func(e api.Inclusion) bool { return bytes.Contains(e.Entry, []byte(text)) })
		bundle.Index, bundle.Stamp = nil, nil
		body = bundle.Marshal()
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response, nil
}

func TestOnlyTheCasinosOwnStartIsCarried(t *testing.T) {
	for name, plant := range map[string]func(*casino, api.Hash){
		"a stranger's salt": func(c *casino, hash api.Hash) { c.log.Admit("casino").Send(api.StartSalted(hash, 1, "bad")) },
		"a disowned key's nonce": func(c *casino, hash api.Hash) {
			stranger := c.log.Admit("casino")
			stranger.Send(api.StartSalted(hash, 2, "salt"))
			c.key.Send(api.Disown(stranger.Key))
		},
		"a thief's salt": func(c *casino, hash api.Hash) {
			stolen := c.log.Admit("casino")
			c.key.Send(api.Vouch(stolen.Key))
			stolen.Send(api.StartSalted(hash, 1, "bad"))
			c.log.Register(api.Revoke(stolen.Key, 0))
		},
		"a stranger's first game": func(c *casino, hash api.Hash) {
			start := api.StartSalted(hash, 1, "salt")
			c.key.Send(start)
			start.LoggedFrom = 500
			c.log.Admit("casino").Send(start)
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, ctx := newCasino(t), t.Context()
			rules, _ := client.LoadRules("bustabit")
			chain := c.chain(rules)
			operator, _ := c.operator()
			c.logged(operator.Commit(ctx, client.Commitment{Hash: chain[0], Rules: rules, Tag: "crash"}))
			plant(c, chain[0])
			c.logged(operator.Reveal(ctx, linkOf(chain, 1)))

			operator, next, _ := c.moveWith(c.key)
			if name != "a stranger's first game" {
				c.fails(client.ErrNotLogged)(operator.Reveal(ctx, linkOf(chain, 2)))
			}
			for _, result := range operator.Do(ctx, client.Play{Hash: chain[0], Salt: "salt", Nonce: new(uint64(1))}, linkOf(chain, 2)) {
				must(t, result.Err)
			}
			carried := c.seedIn(next, chain[0])
			if len(carried.Starts) != 1 || carried.Starts[0].Statement != api.StartSalted(chain[0], 1, "salt") || carried.Reveal.Bets != 2 {
				t.Errorf("the successor has %+v", carried.Statements())
			}
		})
	}
}

func TestAFalseSignatureIsNotCarried(t *testing.T) {
	c := newCasino(t)
	operator, _ := c.operator()
	s := c.queue(operator, 1)[0]
	c.key.Send(api.Round(s.hash, 5), api.StartSalted(s.hash, 0, signature(6)))
	operator, next, _ := c.moveWith(c.key)
	c.logged(operator.Start(t.Context(), client.Play{Hash: s.hash, Salt: signature(5)}))
	if carried := c.seedIn(next, s.hash); len(carried.Starts) != 1 || carried.Starts[0].Salt != signature(5) || carried.Round.Round != 5 {
		t.Errorf("the successor has %+v", carried.Statements())
	}
}

func TestAStrangersSeedIsNotCarried(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	stranger, own, s := c.log.Admit("casino"), c.log.Admit("casino"), c.seeds(3)
	c.key.Send(api.Vouch(own.Key))
	stranger.Send(api.Vouch(own.Key))
	c.logged(client.NewOperator(c.log.Client, c.key).Commit(ctx, c.commitment(s[0], "tag")))
	stranger.Send(stranger.Commit(s[1].hash, "tag", 1, stranger.Publish("stake")))
	c.log.Register(api.Revoke(c.key.Key, api.MaxNumber), api.Revoke(own.Key, api.MaxNumber))

	operator, next, _ := c.moveWith(own)
	r := rotation(s[0], s[2], "tag")
	c.fails(api.CodeBadRules)(operator.Rotate(ctx, r))
	r.Rules = c.classic
	c.logged(operator.Rotate(ctx, r))
	if _, err := next.Client.Seeds(ctx, "casino", s[1].hash); err == nil {
		t.Error("the stranger's seed is carried")
	}
	if carried := c.seedIn(next, s[0].hash); carried.Commit.Channel != api.Channel("casino", "tag") {
		t.Error("the seed of the casino's earlier key has left its channel")
	}
}

func TestSeedsOfALostKeyAreFinishedAfterAMove(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	operator, _ := c.operator()
	rules, _ := client.LoadRules("bustabit")
	s, chain := c.seeds(4), c.chain(rules)
	c.logged(operator.Commit(ctx, c.commitment(s[0], "tag")))
	c.logged(operator.Commit(ctx, c.commitment(s[1], "tag")))
	c.logged(operator.Commit(ctx, client.Commitment{Hash: chain[0], Rules: rules, Tag: "crash"}))
	c.logged(operator.Start(ctx, client.Play{Hash: chain[0], Salt: "salt"}))
	replacement := c.log.Admit("casino")
	c.log.Register(api.Revoke(c.key.Key, api.MaxNumber))

	operator, next, _ := c.moveWith(replacement)
	c.logged(operator.Reveal(ctx, linkOf(chain, 2)))
	for i := range 2 {
		r := rotation(s[i], s[i+2], "tag")
		r.Seq = new(uint64(i + 2))
		c.logged(operator.Rotate(ctx, r))
	}
	if carried := c.seedIn(next, s[1].hash); len(carried.Starts) != 1 || carried.Reveal == nil {
		t.Errorf("the successor has %+v", carried.Statements())
	}
	afterAMove{casino: c, logs: []*logtest.Log{next, c.log}}.expectLine("tag", s)
}

func TestASeedIsCarriedForAKeyThatOnlyTheSuccessorHas(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	operator, _ := c.operator()
	s, later := c.seeds(2), logtest.Start(t).Admit("casino")
	c.logged(operator.Commit(ctx, c.commitment(s[0], "tag")))
	c.key.Send(api.Vouch(later.Key))
	operator, next, _ := c.moveWith(later)
	c.logged(operator.Commit(ctx, c.commitment(s[1], "tag")))
	afterAMove{casino: c, logs: []*logtest.Log{next}}.expectLine("tag", s)
}

// On the channel, the first chain would be followed by the third, and the games between them would seem withheld.
func TestACarriedChannelSkipsNoChain(t *testing.T) {
	for _, name := range []string{"with a link", "started", "only committed", "before one that a thief abandoned"} {
		t.Run(name, func(t *testing.T) {
			c, ctx := newCasino(t), t.Context()
			operator, _ := c.operator()
			rules, _ := client.LoadRules("bustabit")
			first, second, third, stolen := c.chain(rules), c.chain(rules), c.chain(rules), c.log.Admit("casino")
			c.key.Send(api.Vouch(stolen.Key))
			c.logged(operator.Commit(ctx, client.Commitment{Hash: first[0], Rules: rules, Tag: "crash"}))
			if name != "only committed" {
				c.logged(operator.Start(ctx, client.Play{Hash: first[0], Salt: "salt"}))
			}
			if name == "with a link" {
				c.logged(operator.Reveal(ctx, linkOf(first, 2)))
			}
			stolen.Send(stolen.Commit(second[0], "crash", 1, rules.ID()))
			if name == "before one that a thief abandoned" {
				stolen.Send(api.Abandon(second[0], api.Unused))
			}
			c.log.Register(api.Revoke(stolen.Key, 0))

			operator, next, _ := c.moveWith(c.key)
			c.logged(operator.Start(ctx, client.Play{Hash: first[0], Salt: "salt"}))
			c.logged(operator.Reveal(ctx, linkOf(first, 4)))
			c.logged(operator.Start(ctx, client.Play{Hash: second[0], Salt: "salt", Nonce: new(uint64(5))}))
			c.logged(operator.Commit(ctx, client.Commitment{Hash: third[0], Rules: rules, Tag: "crash"}))
			afterAMove{casino: c, logs: []*logtest.Log{next}}.expectLine("crash", []seed{{hash: third[0]}})
		})
	}
}

func TestAnothersRoundIsCarriedWithItsSignature(t *testing.T) {
	for name, want := range map[string]int{"signed before the move": 1, "signed after it": 1, "not signed": 0, "forced to another salt": 0} {
		t.Run(name, func(t *testing.T) {
			c, ctx := newCasino(t), t.Context()
			operator, _ := c.operator()
			s, stolen := c.queue(operator, 1)[0], c.log.Admit("casino")
			c.key.Send(api.Vouch(stolen.Key))
			stolen.Send(api.Round(s.hash, 5))
			c.log.Register(api.Revoke(stolen.Key, 0))
			start := client.Play{Hash: s.hash, Salt: signature(5)}
			if name == "signed before the move" {
				c.logged(operator.Start(ctx, start))
			}

			operator, next, _ := c.moveWith(c.key)
			if name == "forced to another salt" {
				start.Salt, start.Force = signature(6), true
			}
			if name != "not signed" {
				c.logged(operator.Start(ctx, start))
				c.logged(operator.Start(ctx, start))
			}
			c.logged(operator.Abandon(ctx, s.hash, api.Unused))
			carried := c.seedIn(next, s.hash)
			rounds := slices.DeleteFunc(carried.Statements(), func(l client.Logged) bool { return l.Kind != api.KindRound })
			if len(rounds) != want || (want > 0 && rounds[0].Round != 5) {
				t.Errorf("the successor has %+v", carried.Statements())
			}
		})
	}
}

func TestNothingIsSignedOnAnAnswerThatHidesAnEntry(t *testing.T) {
	for _, isMoved := range []bool{false, true} {
		for _, hidden := range []string{"\ncommit ", "\nround "} {
			t.Run(strings.TrimSpace(hidden), func(t *testing.T) {
				c, ctx := newCasino(t), t.Context()
				operator, _ := c.operator()
				rules, s := c.localRules("crash-beacon"), c.seeds(2)
				for _, each := range s {
					c.logged(operator.Commit(ctx, client.Commitment{Hash: each.hash, Rules: rules, Tag: "table", Ahead: true}))
				}
				first := c.named(operator.NameRound(ctx, client.Naming{Hash: s[0].hash, NotBefore: time.Now().Add(time.Hour)}))
				c.logged(operator.Abandon(ctx, s[0].hash, api.Unused))
				operator, w := c.operator()
				if isMoved {
					operator, _, w = c.moveWith(c.key)
				}
				w.set(hiding(hidden + s[0].hash.String()).RoundTrip)
				if draw, err := operator.NameRound(ctx, client.Naming{Hash: s[1].hash}); err == nil {
					t.Fatalf("round %d is named after round %d", draw.Round, first)
				}
				w.set(nil)
				if second := c.named(operator.NameRound(ctx, client.Naming{Hash: s[1].hash})); second <= first {
					t.Errorf("round %d is named after round %d", second, first)
				}
			})
		}
	}
}

func TestAFrozenLogCannotHideAChannel(t *testing.T) {
	c := newCasino(t)
	operator, _ := c.operator()
	s := c.seeds(2)
	c.logged(operator.Commit(t.Context(), c.commitment(s[0], "tag")))
	operator, _, w := c.moveWith(c.key)
	w.set(hiding(s[0].hash.String()).RoundTrip)
	c.fails(client.ErrUnreachable)(operator.Commit(t.Context(), c.commitment(s[1], "tag")))
}

func TestALaunchFollowsThoseOfTheFrozenLog(t *testing.T) {
	for name, isLost := range map[string]bool{"under one key": false, "under a lost key": true} {
		t.Run(name, func(t *testing.T) {
			c, ctx := newCasino(t), t.Context()
			operator, _ := c.operator()
			coin, key := c.classicWithCoin(), c.key
			otherCoin, err := client.ParseRules(bytes.Replace(coin.Document(), []byte(`"of":2}`), []byte(`"of":3}`), 1))
			must(t, err)
			c.logged(operator.Extend(ctx, coin, c.classic))
			if isLost {
				key = c.log.Admit("casino")
				c.log.Register(api.Revoke(c.key.Key, api.MaxNumber))
			}

			operator, next, _ := c.moveWith(key)
			if isLost {
				c.fails(api.CodeBadRules)(operator.Extend(ctx, otherCoin, c.classic))
				c.logged(operator.Extend(ctx, coin, c.classic))
			}
			c.fails(api.CodeBadRules)(operator.Extend(ctx, otherCoin, c.classic)) // it is logged, behind the first
			s, secret := c.seeds(1)[0], client.NewSecret()
			c.logged(operator.Commit(ctx, c.commitment(s, secret.Tag("casino"))))
			verdict, pin, err := next.Client.Pin(ctx, client.Claim{Hash: s.hash, Secret: secret})
			must(t, err)
			if pin == nil || !slices.Equal(pin.Added, []api.Hash{coin.ID(), otherCoin.ID()}) {
				t.Errorf("the pin is %+v: %s", pin, verdict.Summary)
			}
		})
	}
}

func TestARotationTakesNoRulesFromAStranger(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	s := c.seeds(3)
	operator, _ := c.operator()
	c.logged(operator.Commit(ctx, c.commitment(s[0], "tag")))
	stranger := c.log.Admit("casino")
	stranger.Send(stranger.Commit(s[1].hash, "tag", 1, stranger.Publish("stake")))

	call := client.Rotation{Reveal: s[0].opening(), Next: s[2].hash}
	c.fails(api.CodeBadRules)(c.cold().Rotate(ctx, call))
	call.Rules = c.classic
	c.logged(c.cold().Rotate(ctx, call))
	if got := c.lookUp(s[2]).Commit.Rules; got != c.classic.ID() {
		t.Errorf("the new seed has the rules %s", got)
	}
}

func TestAStrangersStartEndsNoTurn(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	s := c.queue(c.cold(), 2)
	c.log.Admit("casino").Send(api.StartSalted(s[0].hash, 0, "salt"))
	c.notNamed(api.CodeOutOfOrder)(c.cold().NameRound(ctx, client.Naming{Hash: s[1].hash}))
	c.named(c.cold().NameRound(ctx, client.Naming{Hash: s[0].hash}))
	c.named(c.cold().NameRound(ctx, client.Naming{Hash: s[1].hash}))
}

func TestARoundThatIsLoggedLateIsNotPlayed(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	operator, w := c.operator()
	s := c.queue(operator, 1)[0]
	round := local.After(time.Now().Add(2 * time.Second))
	w.set(func(r *http.Request) (*http.Response, error) {
		if r.URL.Path == "/v1/entries" {
			time.Sleep(time.Until(local.Due(round)))
		}
		return http.DefaultTransport.RoundTrip(r)
	})
	c.notNamed(client.ErrTooLate)(operator.NameRound(ctx, client.Naming{Hash: s.hash, Round: round, Margin: time.Second}))
	c.notNamed(client.ErrTooLate)(c.cold().NameRound(ctx, client.Naming{Hash: s.hash}))
}

func TestAStrangersImportIsNotSignedAnew(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	rules, _ := client.LoadRules("bustabit")
	const games = ledger.MaxChainStep + 5
	last := c.seeds(1)[0].hash
	hash := api.Hash(derive.Bytes.Walk(last, games))
	operator, w := c.operator()
	c.logged(operator.Commit(ctx, client.Commitment{Hash: hash, Rules: rules, Tag: "crash"}))
	start := api.StartSalted(hash, 1, "planted")
	start.Imported = true
	c.log.Admit("casino").Send(start)
	c.log.Register(api.Revoke(c.key.Key, api.MaxNumber)) // so that nothing contests the stranger

	w.set(func(r *http.Request) (*http.Response, error) {
		if r.URL.Path != "/v1/entries" {
			return http.DefaultTransport.RoundTrip(r)
		}
		note, _ := io.ReadAll(r.Body)
		if bytes.Contains(note, []byte("\nstart ")) {
			t.Errorf("the casino has signed:\n%s", note)
		}
		r.Body = io.NopCloser(bytes.NewReader(note))
		return http.DefaultTransport.RoundTrip(r)
	})
	c.logged(operator.Reveal(ctx, client.Opening{Hash: hash, Seed: last.String(), Bets: games}))
}
