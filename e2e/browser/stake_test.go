package browser

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	profiles "github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
)

// stakeSeeds are those of stakeArchive, one for each day.
var stakeSeeds = []string{strings.Repeat("5e", 32), strings.Repeat("a7", 32)}

const betsADay = 100

// stakeBet plays a stake of 10, and returns its game, its state and its multiplier as Stake publishes them.
func stakeBet(t testing.TB, seed string, nonce uint64) (game string, state map[string]any, multiplier float64) {
	rules, _ := derive.Builtin("stake")
	roll := func(name string, params map[string]string) derive.Outcome {
		game, err := rules.Game(name)
		logtest.Must(t, err)
		roller, err := game.Roller(derive.Inputs{ServerSeed: seed, ClientSeed: exampleClient, Params: params})
		logtest.Must(t, err)
		outcome, err := roller.Roll(nonce)
		logtest.Must(t, err)
		return outcome
	}
	pays := func(wins bool, multiplier float64) float64 {
		if wins {
			return multiplier
		}
		return 0
	}
	switch nonce % 4 {
	case 0:
		result, _ := roll("dice", nil).Number()
		return "Dice", map[string]any{"result": result, "target": 50.5, "condition": "above"}, pays(result > 50.5, 2)
	case 1:
		result, _ := roll("limbo", nil).Number()
		return "Limbo", map[string]any{"result": result, "multiplierTarget": 3}, pays(result >= 3, 3)
	case 2:
		path := roll("plinko-path", map[string]string{"rows": "8"}).Labels()
		slots := []float64{5.6, 2.1, 1.1, 1, 0.5, 1, 1.1, 2.1, 5.6}
		return "Plinko", map[string]any{"path": path, "rows": 8, "risk": "low"}, slots[strings.Count(strings.Join(path, ""), "R")]
	}
	mines := roll("mines", map[string]string{"mines": "3"}).Values()
	return "Mines", map[string]any{"_mines": mines, "minesCount": 3, "rounds": []any{map[string]any{"field": 7}}}, pays(!slices.Contains(mines, 7), 1.125)
}

// stakeArchive is a zip of two days' bets, in which the first win at limbo pays 3 in place of 30.
func stakeArchive(t testing.TB) []byte {
	days, isShort := map[string][]byte{}, false
	for day, seed := range stakeSeeds {
		hash, _ := derive.Text.Hash(seed)
		var bets []any
		for nonce := range uint64(betsADay) {
			game, state, multiplier := stakeBet(t, seed, nonce)
			payout := 10 * multiplier
			if game == "Limbo" && payout > 0 && !isShort {
				payout, isShort = payout/10, true
			}
			number := uint64(day*betsADay) + nonce
			bets = append(bets, map[string]any{"data": map[string]any{
				"id": fmt.Sprint("bet-", number), "iid": fmt.Sprint("house:", 9000+number), "type": "casino", "createdAt": 1_700_000_000_000 + 7000*number,
				"gameName": strings.ToLower(game), "state" + game: state, "amount": 10, "payout": payout, "payoutMultiplier": payout / 10, "currency": "usdt",
				"serverSeedId": fmt.Sprint("seed-", day), "serverSeedHash": fmt.Sprintf("%x", hash), "clientSeed": exampleClient, "nonce": nonce,
			}})
		}
		file, err := json.Marshal(bets)
		logtest.Must(t, err)
		days[fmt.Sprintf("day-%d.json", day+1)] = file
	}
	return zipped(t, zip.Deflate, days)
}

func TestAStakePlayerOnAPhoneOnlyDropsFiles(t *testing.T) {
	s := startSite(t)
	for name, address := range map[string]string{"stake-logd": s.Pages + "/verify", "stake-one-file": oneFile(t)} {
		b := openTab(t)
		b.do(chromedp.EmulateViewport(390, 844))
		b.visit(address)
		b.add(b.write("bet-archive.zip", stakeArchive(t)))
		b.expect("unchecked", "from Stake", "awaiting reveal\n200", "Rotate your seed")
		b.add(b.write("revealed.txt", []byte(strings.Join(stakeSeeds, "\r\n"))))
		b.expect("unchecked", "200 of 200 bets agree", "matching\n200", "200 payouts checked, and 1 short by 27 USDT")
		if got := b.text(".findings .row"); strings.Join(strings.Fields(got), " ") != "short win limbo 27 USDT short" {
			t.Errorf("%s: the bets that need attention: %q", name, got)
		}
		shown, last := b.text(answered), -1
		for _, part := range []string{"Unproven", "Bets to ask the casino about: 1", "Balance over 200 bets in USDT", "Payouts and odds", "Which columns were read"} {
			at := strings.Index(shown, part)
			if at <= last {
				t.Errorf("%s: %q is missing or out of order:\n%s", name, part, shown)
			}
			last = at
		}
		if top := call[float64](b, `() => document.querySelector(".findings strong").getBoundingClientRect().bottom`); top < 0 || top > 844 {
			t.Errorf("%s: the short win is off the screen, at %v", name, top)
		}
		b.inspect(name)
	}
	s.demandPrivate(t, "POST /log/v1/seeds", exampleClient, stakeSeeds[0])
}

func TestACasinoInPlaceOfRules(t *testing.T) {
	b := openTab(t)
	b.visit(oneFile(t) + "#view=play")
	b.choose("odds", "rules", "casino:stake")
	b.choose("odds", "game", "plinko")
	b.send("odds", "param.rows", "8", "param.risk", "low")
	b.expect("note", "This bet pays back 98.9844%")
	b.inspect("one-file-odds")

	b.click(`[href="#view=roll"]`)
	b.choose("roll", "rules", "profile")
	profile, err := json.Marshal(profiles.Named("stake").Whole())
	logtest.Must(t, err)
	b.pick("form[data-action=roll] [name=profile]", b.write("mine.json", profile))
	b.choose("roll", "game", "crash")
	b.send("roll", "server_seed", "4094188f873f57bafd079960b6737b38a543470697631bedef0dd6f1d64cdf5c", "previous", "5")
	b.expect("ok", "game 250000", "game 249995")
	b.inspect("one-file-previous")
}
