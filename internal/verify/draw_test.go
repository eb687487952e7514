package verify_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon/beacontest"
	"github.com/seedlog/seedlog/internal/beacon/bls"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/log/witness/witnesstest"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

var localBeacon = beacontest.Local()

// crashTable is a shared game on the local beacon, which signs a round without waiting for it.
// Rounds and times are in seconds from when the table opened.
type crashTable struct {
	*logtest.Operator
	t      *testing.T
	log    *logtest.Log
	policy *trust.Policy // the player's, if it is not the log's own
	rules  *derive.Rules
	tag    string
	seq    uint64
	opened time.Time
	pins   verify.PinMap
	tamper func(url string, answer *remote.Answer)
	asks   func(url string) string
}

type crashGame struct {
	secret string
	hash   api.Hash
	round  uint64
}

func openTable(t *testing.T, log *logtest.Log, name string) *crashTable {
	tb := &crashTable{Operator: log.Admit(name), t: t, log: log, tag: "table", opened: time.Now().Truncate(time.Second), pins: verify.PinMap{}}
	tb.use("crash-beacon")
	return tb
}

func (tb *crashTable) use(builtin string) {
	tb.rules = localBeacon.Rules(builtin)
	tb.Send(api.Rules(tb.rules.Document()))
}

func (tb *crashTable) at(second int) time.Time {
	return tb.opened.Add(time.Duration(second) * time.Second)
}

func (tb *crashTable) roundAt(second int) uint64 { return localBeacon.After(tb.at(second - 1)) }

func newGame(rules *derive.Rules) *crashGame {
	g := new(crashGame)
	g.secret, g.hash = logtest.NewSeed()
	if rules.Envelope().Kind == derive.Chain {
		link, _ := api.ParseHash(g.secret)
		g.hash = rules.Envelope().Commit.Walk(link, 3)
	}
	return g
}

func (tb *crashTable) commit() *crashGame {
	g := newGame(tb.rules)
	commit := tb.Commit(g.hash, tb.tag, tb.seq, tb.rules.ID())
	commit.Ahead = true
	tb.Send(commit)
	tb.seq++
	return g
}

func (tb *crashTable) name(g *crashGame, second int) {
	naming := api.Round(g.hash, tb.roundAt(second))
	naming.Instead, g.round = g.round != 0, naming.Round
	tb.Send(naming)
}

func (tb *crashTable) queue(seconds ...int) (games []*crashGame) {
	for _, second := range seconds {
		g := tb.commit()
		tb.name(g, second)
		games = append(games, g)
	}
	return games
}

func (tb *crashTable) judge() *verify.Judge {
	transport := func(ctx context.Context, url string, body []byte) (remote.Answer, error) {
		if tb.asks != nil {
			url = tb.asks(url)
		}
		answer, err := online.HTTP(nil)(ctx, url, body)
		if tb.tamper != nil {
			tb.tamper(url, &answer)
		}
		return answer, err
	}
	config := remote.Config{Policy: tb.log.Policy, URL: tb.log.URL, Transport: transport, WitnessWait: time.Minute}
	if tb.policy != nil {
		config.Policy, config.URL = tb.policy, ""
	}
	reader, err := remote.New(config)
	logtest.Must(tb.t, err)
	return &verify.Judge{Log: reader, Pins: tb.pins, Beacons: bls.Verifier{}}
}

func (tb *crashTable) about(g *crashGame) verify.Claim {
	return verify.Claim{Hash: g.hash, Tag: tb.tag, RulesID: tb.rules.ID()}
}

func (tb *crashTable) pin(g *crashGame, want verify.Grade) *verify.Pin {
	tb.t.Helper()
	verdict, pin, err := tb.judge().BeforePlay(tb.t.Context(), tb.about(g))
	logtest.Must(tb.t, err)
	if verdict.Grade != want || (pin == nil) != (want < verify.GradeMatches) {
		tb.t.Errorf("want a pin that is %s, got %v and %s", want, pin != nil, verdict.Line())
	}
	if pin != nil {
		tb.pins[g.hash] = pin
	}
	return pin
}

func (tb *crashTable) play(g *crashGame) verify.Claim {
	return tb.playSalted(g, localBeacon.Sign(g.round).String())
}

// playSalted returns the record of a bet on the game, or on the third of a chain.
func (tb *crashTable) playSalted(g *crashGame, salt string) verify.Claim {
	first, last, bets := tb.rules.FirstNonce(), tb.rules.FirstNonce(), int64(1)
	claim := tb.about(g)
	if tb.rules.Envelope().Kind == derive.Chain {
		first, last, bets = 1, 3, 3
	}
	tb.Send(api.StartSalted(g.hash, first, salt))
	tb.Send(api.Reveal(g.hash, g.secret, bets))
	claim.Nonces, claim.Expect = &derive.Range{First: last, Last: last}, []string{tb.roll(g, salt, last)}
	return claim
}

func (tb *crashTable) roll(g *crashGame, salt string, nonce uint64) string {
	game, _ := tb.rules.Game("")
	roller, err := game.Roller(derive.Inputs{ServerSeed: g.secret, Salt: salt})
	logtest.Must(tb.t, err)
	outcome, err := roller.Roll(nonce)
	logtest.Must(tb.t, err)
	return outcome.String()
}

// pinned plays a game that the player has pinned in time.
func (tb *crashTable) pinned(g *crashGame) verify.Claim {
	tb.pin(g, verify.GradeProven)
	return tb.play(g)
}

// replaceKey disputes the table's only key, and affirms some seeds with one that nobody vouches for.
func (tb *crashTable) replaceKey(hashes ...api.Hash) {
	tb.log.Register(api.Revoke(tb.Key, 0))
	tb.Operator = tb.log.Admit(tb.Name())
	for _, hash := range hashes {
		seeds, err := tb.log.Remote.Unwitnessed().Seeds(tb.t.Context(), tb.Name(), hash)
		logtest.Must(tb.t, err)
		for _, l := range seeds[0].Disputed() {
			tb.Send(api.Affirm(hash, l.Entry, l.Line))
		}
	}
}

// sendAndDisown logs a statement under a second key of the table's name, which the first then disowns.
func (tb *crashTable) sendAndDisown(statement api.Statement) {
	second := tb.log.Admit(tb.Name())
	second.Send(statement)
	tb.Send(api.Disown(second.Key))
}

// lastGameAfter returns a bet on game 3 of a pinned chain, with that game's hash. The log has so many of its links.
func (tb *crashTable) lastGameAfter(links uint64) verify.Claim {
	tb.use("crash-chain-beacon")
	g := tb.queue(60)[0]
	tb.pin(g, verify.GradeProven)
	salt, claim := localBeacon.Sign(g.round).String(), tb.about(g)
	tb.Send(api.StartSalted(g.hash, 1, salt))
	if last, _ := api.ParseHash(g.secret); links > 0 {
		tb.Send(api.Reveal(g.hash, api.Hash(tb.rules.Envelope().Commit.Walk(last, 3-links)).String(), int64(links)))
	}
	claim.ServerSeed, claim.Nonces, claim.Expect = g.secret, nonces(3, 3), []string{tb.roll(g, salt, 3)}
	return claim
}

// voided returns a bet on a pinned game that the table then reveals as unplayed.
func (tb *crashTable) voided() verify.Claim {
	g := tb.queue(60)[0]
	tb.pin(g, verify.GradeProven)
	salt, claim := localBeacon.Sign(g.round).String(), tb.about(g)
	tb.Send(api.StartSalted(g.hash, 0, salt), api.Reveal(g.hash, g.secret, 0))
	claim.Nonces, claim.Expect = &derive.Range{}, []string{tb.roll(g, salt, 0)}
	return claim
}

// chainFrom returns a bet on the third game of a pinned chain, whose first has that number.
func (tb *crashTable) chainFrom(first uint64) verify.Claim {
	tb.use("crash-chain-beacon")
	g := tb.queue(60)[0]
	tb.pin(g, verify.GradeProven)
	salt, claim := localBeacon.Sign(g.round).String(), tb.about(g)
	tb.Send(api.StartSalted(g.hash, first, salt), api.Reveal(g.hash, g.secret, 3))
	claim.Nonces, claim.Expect = nonces(first+2, first+2), []string{tb.roll(g, salt, first+2)}
	return claim
}

// betOn plays a queue up to one of its games, and dates the bet on that.
func (tb *crashTable) betOn(game, second int, queue ...int) (claim verify.Claim) {
	for _, g := range tb.queue(queue...)[:game+1] {
		claim = tb.play(g)
	}
	claim.PlayedAt = tb.at(second)
	return claim
}

func (tb *crashTable) demand(claim verify.Claim, want verify.Grade, says string) *verify.Verdict {
	tb.t.Helper()
	verdict, err := tb.judge().Verify(tb.t.Context(), claim)
	logtest.Must(tb.t, err)
	demandOf(tb.t, verdict, want, says)
	return verdict
}

func demandOf(t *testing.T, verdict *verify.Verdict, want verify.Grade, says string) {
	t.Helper()
	if verdict.Grade != want || !strings.Contains(verdict.Summary, says) {
		t.Errorf("want %s and %q, got %s", want, says, verdict.Line())
	}
}

type drawSituation struct {
	name  string
	grade verify.Grade
	says  string
	play  func(tb *crashTable) verify.Claim
}

// judgeAll lets every table play first, so that they wait for the witnesses together.
func judgeAll(t *testing.T, log *logtest.Log, situations []drawSituation) {
	tables, claims := make([]*crashTable, len(situations)), make([]verify.Claim, len(situations))
	for i, s := range situations {
		tables[i] = openTable(t, log, fmt.Sprintf("table%d", i))
		claims[i] = s.play(tables[i])
	}
	for i, s := range situations {
		t.Run(s.name, func(t *testing.T) {
			tables[i].t = t
			tables[i].demand(claims[i], s.grade, s.says)
		})
	}
}

func TestADrawWithoutWitnesses(t *testing.T) {
	t.Parallel()
	judgeAll(t, logtest.Start(t), []drawSituation{
		{"pinned", verify.GradeProven, "", func(tb *crashTable) verify.Claim { return tb.pinned(tb.queue(60)[0]) }},
		{"pinned deep in a queue, and logged after an outage", verify.GradeProven, "", func(tb *crashTable) verify.Claim {
			queue := tb.queue(60, 70, 80, 90, 100)
			tb.pin(queue[3], verify.GradeProven)
			for _, g := range queue[:3] {
				tb.play(g)
			}
			return tb.play(queue[3])
		}},
		{"only the log's clock", verify.GradeMatches, "Only the log's clock", func(tb *crashTable) verify.Claim { return tb.betOn(0, 30, 60) }},
		{"a chain that is not accepted", verify.GradeMatches, "", func(tb *crashTable) verify.Claim {
			claim := tb.pinned(tb.queue(60)[0])
			claim.RulesID = api.Hash{}
			return claim
		}},
		{"no tag", verify.GradeMatches, "picked it from many", func(tb *crashTable) verify.Claim {
			claim := tb.pinned(tb.queue(60)[0])
			claim.Tag = ""
			return claim
		}},
		{"a pin within the margin", verify.GradeMatches, "Only the log's clock", func(tb *crashTable) verify.Claim {
			g := tb.queue(60)[0]
			tb.pin(g, verify.GradeProven).SavedAt = tb.at(56)
			return tb.play(g)
		}},
		{"a pin whose clock is behind", verify.GradeMatches, "Only the log's clock", func(tb *crashTable) verify.Claim {
			g := tb.queue(60)[0]
			tb.pin(g, verify.GradeProven).SavedAt = tb.at(-60)
			return tb.play(g)
		}},
		{"a pin from before the naming", verify.GradeMatches, "Only the log's clock", func(tb *crashTable) verify.Claim {
			g := tb.commit()
			tb.pin(g, verify.GradeUnproven)
			seed, err := tb.judge().Find(tb.t.Context(), tb.about(g))
			logtest.Must(tb.t, err)
			tb.pins[g.hash] = &verify.Pin{Operator: tb.Name(), Hash: g.hash, SavedAt: time.Now(), Receipt: seed.Receipt()}
			tb.name(g, 60)
			return tb.play(g)
		}},
		{"a late round", verify.GradeUnproven, "took its naming only", func(tb *crashTable) verify.Claim {
			g := tb.queue(-1000)[0]
			tb.pin(g, verify.GradeUnproven)
			return tb.play(g)
		}},
		{"no round", verify.GradeUnproven, "named no round", func(tb *crashTable) verify.Claim {
			return tb.playSalted(tb.commit(), localBeacon.Sign(7).String())
		}},
		{"a changed round", verify.GradeUnproven, "Both round", func(tb *crashTable) verify.Claim {
			g := tb.queue(60)[0]
			tb.pin(g, verify.GradeProven)
			tb.name(g, 61)
			return tb.play(g)
		}},
		{"an answer that could hide a second naming", verify.GradeMatches, "no proof", func(tb *crashTable) verify.Claim {
			claim := tb.pinned(tb.queue(60)[0])
			tb.asks = func(url string) string { return strings.Replace(url, "complete=true", "", 1) }
			return claim
		}},
		{"an answer that could hide a second seed", verify.GradeMatches, "other seeds", func(tb *crashTable) verify.Claim {
			claim := tb.pinned(tb.queue(60)[0])
			tb.asks = func(url string) string {
				if strings.Contains(url, "/channels/") {
					return strings.Replace(url, "complete=true", "", 1)
				}
				return url
			}
			return claim
		}},
		{"a false signature", verify.GradeFailed, "not that round", func(tb *crashTable) verify.Claim {
			g := tb.queue(60)[0]
			tb.pin(g, verify.GradeProven)
			return tb.playSalted(g, localBeacon.Sign(g.round+1).String())
		}},
		{"a false signature under a disputed key", verify.GradeUnproven, "", func(tb *crashTable) verify.Claim {
			g := tb.queue(60)[0]
			claim := tb.playSalted(g, localBeacon.Sign(g.round+1).String())
			tb.log.Register(api.Revoke(tb.Key, 0))
			return claim
		}},
		{"a game that a new key affirms", verify.GradeProven, "", func(tb *crashTable) verify.Claim {
			claim := tb.pinned(tb.queue(60)[0])
			tb.replaceKey(claim.Hash)
			return claim
		}},
		{"two seeds for one draw that a new key affirms", verify.GradeUnproven, "", func(tb *crashTable) verify.Claim {
			games := tb.queue(60, 60)
			tb.play(games[0])
			claim := tb.play(games[1])
			claim.PlayedAt = tb.at(30)
			tb.replaceKey(games[0].hash, games[1].hash)
			return claim
		}},
		{"a signature in capitals", verify.GradeUnproven, "one spelling", func(tb *crashTable) verify.Claim {
			g := tb.queue(60)[0]
			return tb.playSalted(g, strings.ToUpper(localBeacon.Sign(g.round).String()))
		}},
		{"a signature long before it is due", verify.GradeUnproven, "in advance", func(tb *crashTable) verify.Claim { return tb.pinned(tb.queue(3600)[0]) }},
		{"another round in the record", verify.GradeUnproven, "Your record gives round", func(tb *crashTable) verify.Claim {
			claim := tb.pinned(tb.queue(60)[0])
			claim.Round = 5
			return claim
		}},
		{"a second seed for the round", verify.GradeUnproven, "Rounds must rise", func(tb *crashTable) verify.Claim {
			g := tb.queue(60)[0]
			tb.pin(g, verify.GradeProven)
			tb.queue(60)
			return tb.play(g)
		}},
		{"a draw that was abandoned", verify.GradeUnproven, "throw away", func(tb *crashTable) verify.Claim {
			queue := tb.queue(-5, 60)
			tb.pin(queue[1], verify.GradeProven)
			tb.Send(api.Abandon(queue[0].hash, api.Unused))
			return tb.play(queue[1])
		}},
		{"a draw that was left", verify.GradeMatches, "thrown it away", func(tb *crashTable) verify.Claim { return tb.pinned(tb.queue(50, 60)[1]) }},
		{"a game that was called off in time", verify.GradeProven, "", func(tb *crashTable) verify.Claim {
			queue := tb.queue(50, 60)
			tb.Send(api.Reveal(queue[0].hash, queue[0].secret, 0))
			return tb.pinned(queue[1])
		}},
		{"a chain that was pinned before its round", verify.GradeProven, "", func(tb *crashTable) verify.Claim {
			tb.use("crash-chain-beacon")
			return tb.pinned(tb.queue(60)[0])
		}},
		{"a bet before a chain's games were numbered", verify.GradeMatches, "numbered its games", func(tb *crashTable) verify.Claim {
			tb.use("crash-chain-beacon")
			claim := tb.pinned(tb.queue(60)[0])
			claim.PlayedAt = tb.at(30)
			return claim
		}},
		{"a chain that is numbered at will", verify.GradeMatches, "where play begins", func(tb *crashTable) verify.Claim {
			return tb.chainFrom(4998)
		}},
		{"a chain that may have been numbered from 0 after the bet", verify.GradeMatches, "from 0", func(tb *crashTable) verify.Claim {
			return tb.chainFrom(0)
		}},
		{"a chain that was numbered from 0 before the bet", verify.GradeProven, "", func(tb *crashTable) verify.Claim {
			claim := tb.chainFrom(0)
			claim.PlayedAt = tb.at(100)
			return claim
		}},
		{"a chain that is numbered anew by a claim of theft", verify.GradeMatches, "otherwise", func(tb *crashTable) verify.Claim {
			tb.use("crash-chain-beacon")
			g, old := tb.queue(60)[0], tb.Operator
			tb.Operator = tb.log.Admit(old.Name())
			old.Send(api.Vouch(tb.Key))
			tb.pin(g, verify.GradeProven)
			putAside := old.Send(api.StartSalted(g.hash, 0, localBeacon.Sign(g.round).String()))
			tb.log.Register(api.Revoke(old.Key, putAside.Index))
			return tb.play(g)
		}},
		{"a chain that is numbered anew by disowning a key", verify.GradeMatches, "otherwise", func(tb *crashTable) verify.Claim {
			tb.use("crash-chain-beacon")
			g := tb.queue(60)[0]
			tb.pin(g, verify.GradeProven)
			tb.sendAndDisown(api.StartSalted(g.hash, 0, localBeacon.Sign(g.round).String()))
			return tb.play(g)
		}},
		{"a chain that is numbered by a key before the vouch for it", verify.GradeProven, "", func(tb *crashTable) verify.Claim {
			tb.use("crash-chain-beacon")
			g := tb.queue(60)[0]
			tb.pin(g, verify.GradeProven)
			second := tb.log.Admit(tb.Name())
			second.Send(api.StartSalted(g.hash, 1, localBeacon.Sign(g.round).String()))
			tb.Send(api.Vouch(second.Key))
			return tb.play(g)
		}},
		{"a first round under a key that is then disowned", verify.GradeUnproven, "Both round", func(tb *crashTable) verify.Claim {
			g := tb.commit()
			tb.sendAndDisown(api.Round(g.hash, tb.roundAt(50)))
			g.round = tb.roundAt(50)
			tb.name(g, 60)
			return tb.play(g)
		}},
		{"a bet on a chain that is called off", verify.GradeUnproven, "not played from game 1", func(tb *crashTable) verify.Claim {
			claim := tb.lastGameAfter(0)
			tb.Send(api.Abandon(claim.Hash, api.Unused))
			return claim
		}},
		{"a bet past the end of a chain", verify.GradeUnproven, "not played from game 3", func(tb *crashTable) verify.Claim {
			claim := tb.lastGameAfter(2)
			tb.Send(api.Abandon(claim.Hash, api.Unused))
			return claim
		}},
		{"a bet on the last game before a chain's end", verify.GradeProven, "", func(tb *crashTable) verify.Claim {
			claim := tb.lastGameAfter(3)
			tb.Send(api.Abandon(claim.Hash, api.Unused))
			return claim
		}},
		{"a bet on a chain that a disowned key called off", verify.GradeMatches, "called this chain off", func(tb *crashTable) verify.Claim {
			claim := tb.lastGameAfter(2)
			tb.sendAndDisown(api.Abandon(claim.Hash, api.Unused))
			return claim
		}},
		{"a signature that the casino's page spells otherwise", verify.GradeProven, "", func(tb *crashTable) verify.Claim {
			g := tb.queue(60)[0]
			claim := tb.pinned(g)
			claim.Salt = "0x" + strings.ToUpper(localBeacon.Sign(g.round).String())
			return claim
		}},
		{"another signature on the casino's page", verify.GradeFailed, "another salt", func(tb *crashTable) verify.Claim {
			claim := tb.pinned(tb.queue(60)[0])
			claim.Salt = localBeacon.Sign(7).String()
			return claim
		}},
		{"a round's randomness in place of its signature", verify.GradeUnproven, "no salt of this game", func(tb *crashTable) verify.Claim {
			claim := tb.pinned(tb.queue(60)[0])
			claim.Salt = seedHash.String()
			return claim
		}},
		{"a chain whose first games are said to be played", verify.GradeMatches, "where play begins", func(tb *crashTable) verify.Claim {
			tb.use("crash-chain-beacon")
			g := tb.queue(60)[0]
			tb.pin(g, verify.GradeProven)
			salt, claim := localBeacon.Sign(g.round).String(), tb.about(g)
			start := api.StartSalted(g.hash, 1, salt)
			start.LoggedFrom = 3
			tb.Send(start, api.Reveal(g.hash, g.secret, 3))
			claim.Nonces, claim.Expect = &derive.Range{First: 3, Last: 3}, []string{tb.roll(g, salt, 3)}
			return claim
		}},
		{"a bet on a voided draw", verify.GradeUnproven, "not played", func(tb *crashTable) verify.Claim { return tb.voided() }},
		{"only the time of a bet on a voided draw", verify.GradeUnproven, "not played", func(tb *crashTable) verify.Claim {
			claim := tb.voided()
			claim.Nonces, claim.Expect, claim.PlayedAt = nil, nil, tb.at(30)
			return claim
		}},
		{"a roll of a voided draw", verify.GradeUnproven, "", func(tb *crashTable) verify.Claim {
			tb.use("d6-beacon")
			return tb.voided()
		}},
		{"only the time of a roll of a voided draw", verify.GradeUnproven, "not played", func(tb *crashTable) verify.Claim {
			tb.use("d6-beacon")
			claim := tb.voided()
			claim.Nonces, claim.Expect, claim.PlayedAt = nil, nil, tb.at(30)
			return claim
		}},
		{"a bet on a voided game that named no round", verify.GradeUnproven, "not played", func(tb *crashTable) verify.Claim {
			tb.rules, _ = derive.Builtin("duel-crash")
			tb.Publish("duel-crash")
			g := &crashGame{secret: strings.Repeat("5a", 32), hash: sha256.Sum256(bytes.Repeat([]byte{0x5a}, 32))}
			salt, claim := localBeacon.Sign(7).String(), tb.about(g)
			tb.Send(tb.Commit(g.hash, tb.tag, 0, tb.rules.ID()))
			tb.Send(api.StartSalted(g.hash, 0, salt), api.Reveal(g.hash, g.secret, 0))
			claim.Expect = []string{tb.roll(g, salt, 0)}
			return claim
		}},
		{"a later game of one draw", verify.GradeMatches, "skips some", func(tb *crashTable) verify.Claim {
			tb.use("d6-beacon")
			g := tb.queue(60)[0]
			tb.pin(g, verify.GradeProven)
			salt, claim := localBeacon.Sign(g.round).String(), tb.about(g)
			tb.Send(api.StartSalted(g.hash, 0, salt), api.Reveal(g.hash, g.secret, 9))
			claim.Nonces, claim.Expect = &derive.Range{First: 4, Last: 4}, []string{tb.roll(g, salt, 4)}
			return claim
		}},
	})
}

func TestADrawWithAWitness(t *testing.T) {
	t.Parallel()
	const unplaced = "No pin, and no time"
	chain := func(tb *crashTable, tag string, queue ...int) verify.Claim {
		tb.use("crash-chain-beacon")
		tb.tag = tag
		return tb.betOn(len(queue)-1, 100, queue...)
	}
	judgeAll(t, logtest.Witnessed(t, witnesstest.Listen(t, "w")), []drawSituation{
		{"a bet on the next draw", verify.GradeProven, "Witnesses had seen its hash by", func(tb *crashTable) verify.Claim {
			return tb.betOn(2, 75, 60, 70, 80, 90, 100)
		}},
		{"a bet that an earlier draw could have had", verify.GradeMatches, unplaced, func(tb *crashTable) verify.Claim { return tb.betOn(2, 69, 60, 70, 80) }},
		{"a bet at the draw", verify.GradeMatches, "nothing shows that the bet came first", func(tb *crashTable) verify.Claim { return tb.betOn(0, 60, 60) }},
		{"an undated bet", verify.GradeMatches, unplaced, func(tb *crashTable) verify.Claim { return tb.play(tb.queue(60)[0]) }},
		{"the first of two runs of the same rounds", verify.GradeUnproven, "Rounds must rise", func(tb *crashTable) verify.Claim {
			return tb.betOn(1, 65, 60, 70, 80, 60, 70, 80)
		}},
		{"a seed with no round before it", verify.GradeProven, "", func(tb *crashTable) verify.Claim {
			g := tb.commit()
			tb.Send(api.Reveal(g.hash, g.secret, 0))
			return tb.betOn(0, 30, 60)
		}},
		{"a bet that is moved past a seed with an old round", verify.GradeMatches, unplaced, func(tb *crashTable) verify.Claim {
			tb.play(tb.queue(10)[0])
			screen := tb.queue(-100)[0]
			tb.Send(api.StartSalted(screen.hash, 0, localBeacon.Sign(screen.round).String()), api.Reveal(screen.hash, screen.secret, 0))
			return tb.betOn(0, -10, 60)
		}},
		{"a bet that an earlier seed could still take by naming its round", verify.GradeMatches, unplaced, func(tb *crashTable) verify.Claim {
			tb.commit()
			tb.commit()
			queue := tb.queue(50, 60)
			tb.play(queue[0])
			claim := tb.play(queue[1])
			claim.PlayedAt = tb.at(55)
			return claim
		}},
		{"a queue whose rounds are named one at a time", verify.GradeProven, "", func(tb *crashTable) verify.Claim {
			g := tb.commit()
			tb.commit()
			tb.name(g, 60)
			claim := tb.play(g)
			claim.PlayedAt = tb.at(30)
			return claim
		}},
		{"a bet that the next seed could have had too", verify.GradeMatches, unplaced, func(tb *crashTable) verify.Claim {
			tb.use("d6-beacon")
			tb.tag = "dice"
			return tb.betOn(0, 65, 60, 70)
		}},
		{"a chain under the game's name", verify.GradeProven, "", func(tb *crashTable) verify.Claim { return chain(tb, "crash", 60) }},
		{"a chain under one tag of many", verify.GradeMatches, "own name", func(tb *crashTable) verify.Claim { return chain(tb, "crash-77", 60) }},
		{"a chain that a second has followed", verify.GradeProven, "", func(tb *crashTable) verify.Claim {
			claim := chain(tb, "crash", 60)
			tb.play(tb.queue(70)[0])
			return claim
		}},
		{"a game behind a chain", verify.GradeMatches, "began with a chain", func(tb *crashTable) verify.Claim {
			chain(tb, "crash", 60)
			tb.use("crash-beacon")
			return tb.betOn(1, 100, 90, 110)
		}},
		{"a game behind a chain that no beacon salts", verify.GradeProven, "", func(tb *crashTable) verify.Claim {
			tb.rules, _ = derive.Builtin("bustabit")
			tb.Send(api.Rules(tb.rules.Document()))
			tb.playSalted(tb.commit(), "salt")
			tb.use("crash-beacon")
			return tb.betOn(1, 100, 90, 110)
		}},
		{"a second chain", verify.GradeMatches, "chose when to leave", func(tb *crashTable) verify.Claim { return chain(tb, "crash", 60, 70) }},
	})
}

func TestAQuorumsTimeIsThatOfItsLastWitness(t *testing.T) {
	t.Parallel()
	prompt, slow := witnesstest.Listen(t, "prompt"), witnesstest.Listen(t, "slow")
	slow.Behave(witnesstest.Manner{Skew: 20 * time.Second})
	judgeAll(t, logtest.Witnessed(t, prompt, slow), []drawSituation{
		{"within the margin", verify.GradeMatches, "accuses nobody", func(tb *crashTable) verify.Claim { return tb.betOn(0, 10, 24) }},
		{"in time", verify.GradeProven, "", func(tb *crashTable) verify.Claim { return tb.betOn(0, 30, 120) }},
	})
}

func TestOnlyAnEarlyCheckpointOfTheSameHistoryDatesADraw(t *testing.T) {
	t.Parallel()
	witness := witnesstest.Listen(t, "w")
	tb := openTable(t, logtest.Witnessed(t, witness), "casino")
	g := tb.queue(25)[0]
	_, err := tb.judge().Find(t.Context(), tb.about(g)) // waits for the witness
	logtest.Must(t, err)
	witness.Behave(witnesstest.Manner{Skew: 25 * time.Second})
	claim := tb.play(g)
	claim.PlayedAt = tb.at(10)
	verdict := tb.demand(claim, verify.GradeProven, "")

	file := verdict.Seed.Proof()
	report, err := tb.judge().CheckFile(tb.log.Policy, file, nil)
	logtest.Must(t, err)
	if report.Grade != verify.GradeProven || !report.Checks.Has(verify.CheckBeacon, verify.Proven) {
		t.Errorf("the file does not date the round: %+v", report)
	}
	untie := func(text []byte) []byte {
		before, rest, found := bytes.Cut(text, []byte("consistency "))
		if _, rest, _ = bytes.Cut(rest, []byte("\n")); !found {
			return text
		}
		return append(bytes.Clone(before), rest...)
	}
	if report, err := tb.judge().CheckFile(tb.log.Policy, untie(file), nil); err != nil || report.Grade != verify.GradeFailed {
		t.Errorf("with an early checkpoint that nothing ties to the file's: %+v, %v", report, err)
	}

	uncosign := func(text []byte) []byte {
		text, _, _ = bytes.Cut(text, []byte("— w "))
		return text
	}
	eachBundle := func(change func([]byte) []byte) func(*remote.Answer) {
		return func(answer *remote.Answer) {
			var early api.EarlyBundles
			logtest.Must(t, json.Unmarshal(answer.Body, &early))
			for i, bundle := range early.Bundles {
				early.Bundles[i] = string(change([]byte(bundle)))
			}
			answer.Body, _ = json.Marshal(early)
		}
	}
	for _, spoil := range []func(*remote.Answer){
		func(answer *remote.Answer) { *answer = remote.Answer{Status: 404} },
		func(answer *remote.Answer) { answer.Body = []byte(`{"bundles":[],"more":1}`) },
		eachBundle(untie), eachBundle(uncosign),
	} {
		tb.tamper = func(url string, answer *remote.Answer) {
			if strings.Contains(url, "/v1/early") {
				spoil(answer)
			}
		}
		tb.demand(claim, verify.GradeMatches, "only the log's clock puts it first")
	}
}

func TestAWitnessThatSawTheHashAfterTheBetsAccusesNobody(t *testing.T) {
	t.Parallel()
	witness := witnesstest.Listen(t, "w")
	witness.Behave(witnesstest.Manner{Skew: 25 * time.Second})
	tb := openTable(t, logtest.Witnessed(t, witness), "casino")
	tb.rules, _ = derive.Builtin("classic")
	tb.Publish("classic")
	g := tb.commit()
	tb.Send(api.Reveal(g.hash, g.secret, 1))
	game, _ := tb.rules.Game("dice")
	played := func(clientSeed string) verify.Claim {
		roller, err := game.Roller(derive.Inputs{ServerSeed: g.secret, ClientSeed: clientSeed})
		logtest.Must(t, err)
		outcome, _ := roller.Roll(0)
		claim := tb.about(g)
		claim.Game, claim.ClientSeed, claim.Nonces, claim.Expect = "dice", &clientSeed, &derive.Range{}, []string{outcome.String()}
		claim.PlayedAt = tb.at(-280)
		return claim
	}
	tb.demand(played("usual"), verify.GradeMatches, "witnesses are shown to have seen the hash only by")

	judge := tb.judge()
	judge.Secret = verify.NewSecret()
	verdict, err := judge.Verify(t.Context(), played(judge.Secret.ClientSeed(tb.Name(), g.hash, tb.rules.ID())))
	if err != nil || verdict.Grade != verify.GradeProven {
		t.Errorf("with a pinned client seed: %+v, %v", verdict, err)
	}
}

func TestAFileProvesAFalseSignature(t *testing.T) {
	tb := openTable(t, logtest.Start(t), "casino")
	g := tb.queue(60)[0]
	verdict := tb.demand(tb.playSalted(g, localBeacon.Sign(1).String()), verify.GradeFailed, "")
	report, err := tb.judge().CheckFile(&trust.Policy{Logs: tb.log.Policy.Logs}, verdict.Seed.Proof(), nil)
	if err != nil || !report.Wrongdoing || !strings.Contains(report.Summary, "not the round") {
		t.Errorf("got %+v, %v", report, err)
	}
}
