package audit_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/records/files"
)

func TestSamples(t *testing.T) {
	dir := testenv.Shared(t, "samples")
	c := newCasino(t)
	const seed = "dfe492cec31f5474b95ee6c95533b61c61e04d3be8cc87263122bd71abe645c3"
	hash, _ := derive.Text.Hash(seed)
	c.Send(c.Commit(hash, tag, 0, c.rules))
	c.Send(api.Reveal(hash, seed, 14))
	online := audit.Options{Log: c.log.Remote}
	run := func(options audit.Options, names ...string) *audit.Report {
		history := audit.New(options)
		history.AddSeeds(seed)
		reader := files.Reader{Audit: history}
		for _, name := range names {
			logtest.Must(t, reader.Add(t.Context(), dir+"/"+name))
		}
		report, err := history.Run(t.Context())
		logtest.Must(t, err)
		return report
	}
	// The bets are older than this test's log, so only an audit without it can match.
	expect(t, run(online, "DiceBot.db"), 3, counts{NotLogged: 3})
	unlogged := audit.Options{Rules: builtin("stake")}
	all := run(unlogged, "stake-archive-flat.json", "stake-archive-wrapped.json", "DiceBot.db")
	expect(t, all, 0, counts{Verified: 12, NoSeedData: 1, Repeated: 4})
	expect(t, run(unlogged, "shuffle-bet-api.json"), 0, counts{Verified: 1})
	expect(t, run(unlogged, "DiceBot.db"), 0, counts{Verified: 3})
	expect(t, run(online, "mydicebot-console_bet.csv"), 3, counts{NoSeedData: 3})
	expect(t, run(audit.Options{Rules: builtin("duel")}, "duel-audit-dataset.json"), 0, counts{Verified: 4})
	expect(t, run(audit.Options{Rules: builtin("bcgame")}, "bcgame-bet-record.SHAPE-ONLY.json"), 1, counts{Mismatch: 1}, audit.WrongResult)
	if madeUp := run(audit.Options{Log: c.log.Remote, Operator: operator}, "stake-archive-other-games.SHAPE-ONLY.json"); madeUp.Counts != (counts{Mismatch: 5, Unsupported: 5, NotLogged: 1}) {
		t.Errorf("made-up outcomes: %+v", madeUp.Counts)
	}

	flat, err := os.ReadFile(dir + "/stake-archive-flat.json")
	logtest.Must(t, err)
	changed := runAudit(t, unlogged, seed, strings.Replace(string(flat), "16.78", "16.79", 1))
	if expect(t, changed, 1, counts{Verified: 7, Mismatch: 1, NoSeedData: 1}, audit.WrongResult); changed.Findings[0].Bet.ID != "house:900000000003" {
		t.Errorf("it names %v", changed.Findings[0].Bet)
	}
}

// stakeStates returns a record of each game as Stake's archive has it, with the outcome of a nonce.
func stakeStates(s serverSeed, nonce uint64, kenoBase int64) map[string]string {
	roll := func(game string, params map[string]string) derive.Outcome { return s.roll(game, "me", nonce, params) }
	list := func(values any) string {
		text, _ := json.Marshal(values)
		return string(text)
	}
	keno, cards, poker := roll("keno", nil).Values(), roll("blackjack", nil).Values(), roll("video-poker", nil).Values()
	for i := range keno {
		keno[i] += kenoBase - 1
	}
	return map[string]string{
		"Plinko":      fmt.Sprintf(`{"path":%s,"rows":16}`, list(roll("plinko-path", map[string]string{"rows": "16"}).Labels())),
		"Keno":        fmt.Sprintf(`{"drawnNumbers":%s,"selectedNumbers":[1]}`, list(keno)),
		"Mines":       fmt.Sprintf(`{"_mines":%s,"rounds":[{"field":3}],"minesCount":5}`, list(roll("mines", map[string]string{"mines": "5"}).Values())),
		"Wheel":       fmt.Sprintf(`{"result":%s,"segments":50}`, roll("wheel", map[string]string{"segments": "50"})),
		"Roulette":    fmt.Sprintf(`{"rows":[],"result":%s}`, roll("roulette", nil)),
		"Diamonds":    fmt.Sprintf(`{"hand":%s}`, list(roll("diamonds", nil).Labels())),
		"Hilo":        fmt.Sprintf(`{"rounds":[{"card":%d},{"card":%d}],"startCard":30}`, cards[0], cards[1]),
		"Blackjack":   fmt.Sprintf(`{"dealer":[{"cards":[%d,%d,%d]}],"player":[{"cards":[%d,%d,%d]}]}`, cards[2], cards[3], cards[5], cards[0], cards[1], cards[4]),
		"VideoPoker":  fmt.Sprintf(`{"_remaining":%s,"playerHand":%s,"initialHand":%s}`, list(poker[5:]), list(poker[2:7]), list(poker[:5])),
		"DragonTower": fmt.Sprintf(`{"_rounds":%s,"difficulty":"medium"}`, list(roll("dragon-tower", map[string]string{"count": "2", "size": "3"}).Rows())),
	}
}

func TestStakeGames(t *testing.T) {
	s := newSeed(t, 0)
	for game := range stakeStates(s, 0, 0) {
		t.Run(game, func(t *testing.T) {
			record := func(nonce, rolled uint64, kenoBase int64) string {
				return fmt.Sprintf(`{"nonce":%d,"gameName":%q,"clientSeed":"me","serverSeedHash":"%s","state%[2]s":%[4]s}`+"\n", nonce, game, s.hash, stakeStates(s, rolled, kenoBase)[game])
			}
			expect(t, offline(s, record(0, 0, 1)+record(1, 1, 1)), 0, counts{Verified: 2})
			expect(t, offline(s, record(0, 0, 0)+record(1, 1, 0)+record(2, 3, 0)), 1, counts{Verified: 2, Mismatch: 1}, audit.WrongResult)
			switch game {
			case "Keno":
				expect(t, offline(s, record(0, 0, 0)+record(1, 1, 0)+record(2, 2, 1)), 1, counts{Verified: 2, Mismatch: 1}, audit.WrongResult)
			case "Blackjack": // nothing bears out the order of the cards
				expect(t, offline(s, record(0, 1, 0)), 3, counts{Unsupported: 1})
			}
		})
	}
	unknown := fmt.Sprintf(`{"nonce":1,"gameName":"baccarat","clientSeed":"me","serverSeedHash":"%s","stateBaccarat":{"result":7}}`, s.hash)
	expect(t, offline(s, unknown), 3, counts{Unsupported: 1})
}

// crashChain is games 101 to 140, revealed in the log up to game 120.
type crashChain struct {
	*casino
	links [41]api.Hash
}

const crashSalt = "0000000000000000001b34dc6a1e86083f95500b096231436e9b25cbdd0075c4"

func newCrashChain(t *testing.T) *crashChain {
	c := &crashChain{casino: newCasino(t)}
	for position := range c.links {
		c.links[position] = derive.Text.Walk(newSeed(t, 7).hash, uint64(40-position))
	}
	commit := api.Commit(c.links[0], api.Channel(operator, "crash"), 0, c.Publish("stake-crash"), time.Time{})
	c.Send(commit, api.StartSalted(c.links[0], 101, crashSalt), api.Reveal(c.links[0], c.links[20].String(), 20))
	c.named = operator // no tag confirms a chain
	return c
}

func (c *crashChain) point(number int) float64 {
	game, _ := builtin("stake-crash").Game("")
	roller, err := game.Roller(derive.Inputs{ServerSeed: c.links[number-100].String(), Salt: crashSalt})
	logtest.Must(c.t, err)
	outcome, _ := roller.Roll(0)
	point, _ := outcome.Number()
	return point
}

const crashHeader = "terminating hash,salt,game number,game hash,crash point\n"

func (c *crashChain) row(number int, link any, off float64) string {
	return fmt.Sprintf("%s,%s,%d,%v,%.2f\n", c.links[0], crashSalt, number, link, c.point(number)+off)
}

func TestChains(t *testing.T) {
	c := newCrashChain(t)
	expect(t, c.audit(crashHeader+c.row(101, "", 0)+c.row(120, c.links[20], 0)+c.row(121, "", 0)), 3, counts{Verified: 2, AwaitingReveal: 1})
	expect(t, c.audit(crashHeader+c.row(121, "", 0)+c.row(130, c.links[30], 0)), 0, counts{Verified: 2})
	expect(t, c.audit(crashHeader+c.row(105, "", 0.02)+c.row(106, c.links[7], 0)), 1, counts{Mismatch: 2}, audit.WrongResult, audit.FailedCheck)
	expect(t, c.audit(crashHeader+strings.Replace(c.row(105, "", 0), crashSalt, newSeed(t, 1).text, 1)), 1, counts{Mismatch: 1}, audit.FailedCheck)
	expect(t, c.audit(crashHeader+c.row(100, "", 0)), 3, counts{NotLogged: 1})

	unlogged := audit.Options{Rules: builtin("stake-crash")}
	rows := crashHeader + c.row(101, "", 0) + c.row(130, c.links[30], 0)
	expect(t, runAudit(t, unlogged, "", rows+c.row(131, "", 0)), 3, counts{Verified: 2, AwaitingReveal: 1})
	// With no hash, Stake's salt suggests Stake's chain. These games are of a copy, which must not fail for that.
	expect(t, runAudit(t, unlogged, "", strings.ReplaceAll(rows, c.links[0].String(), "")), 3, counts{Unsupported: 2})
}

func TestStakeCrash(t *testing.T) {
	c := newCrashChain(t)
	record := func(number int, seed any, result string, mark float64) string {
		payout := map[string]float64{"autoCashout": mark}[result]
		return fmt.Sprintf(`{"seed":"%v","gameName":"crash","result":%q,"cashoutAt":%.2f,"amount":1,"payout":%.2f,"seedNumber":%d}`+"\n", seed, result, mark, payout, number)
	}
	honest := record(101, crashSalt, "busted", c.point(101)+1) + record(102, crashSalt, "autoCashout", c.point(102))
	named := audit.Options{Log: c.log.Remote, Operator: operator}
	expect(t, runAudit(t, named, "", honest), 0, counts{Verified: 2})
	expect(t, runAudit(t, named, "", honest+record(103, crashSalt, "busted", c.point(103)-0.01)), 3, counts{Verified: 2, InDoubt: 1}) // it is only inferred
	expect(t, runAudit(t, named, "", record(103, newSeed(t, 1).text, "busted", 1000)), 3, counts{NotLogged: 1})                       // another chain's salt
	c.named = ""
	expect(t, c.audit(honest), 3, counts{NotLogged: 2})
	expect(t, c.audit(honest, header+c.played("me", 1).rows("me", 0)), 0, counts{Verified: 3})
}
