package audit_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	profiles "github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// unaided audits files as a player does who names nothing.
func unaided(t testing.TB, seeds string, files ...string) *audit.Report {
	t.Helper()
	return runAudit(t, audit.Options{}, seeds, files...)
}

func hasConcern(report *audit.Report, words string) bool {
	return slices.ContainsFunc(report.Concerns, func(c verify.Concern) bool { return strings.Contains(c.Reason+" "+c.Next, words) })
}

// rollBy derives the first result under any built-in rules.
func rollBy(t testing.TB, rules, name string, in derive.Inputs) derive.Outcome {
	game, err := builtin(rules).Game(name)
	logtest.Must(t, err)
	roller, err := game.Roller(in)
	logtest.Must(t, err)
	outcome, err := roller.Roll(0)
	logtest.Must(t, err)
	return outcome
}

func TestResultsShowTheCasino(t *testing.T) {
	s := newSeed(t, 0)
	report := unaided(t, s.text, header+s.rows("me", 0, 1, 2))
	expect(t, report, 0, counts{Verified: 3})
	if got := report.CasinoNames(); got != "Stake (presumed)" {
		t.Error(got)
	}
	expect(t, unaided(t, s.text, header+s.rows("me", 0, 1)+s.row("me", 2, "dice", 0.01)), 1, counts{Verified: 2, Mismatch: 1}, audit.WrongResult)

	unknown := unaided(t, s.text, header+s.row("me", 0, "dice", 0.01)+s.row("me", 1, "dice", 0.02))
	expect(t, unknown, 3, counts{Unsupported: 2})
	if !hasConcern(unknown, "Name the casino") {
		t.Error(unknown.Concerns)
	}
}

func TestTheVerdictLeadsWithWhatMostBetsNeed(t *testing.T) {
	s := newSeed(t, 0)
	bets := header + s.rows("me", 0, 1)
	for _, report := range []*audit.Report{unaided(t, "", bets), runAudit(t, audit.Options{Rules: builtin("stake")}, "", bets+s.row("me", 2, "slots", 1))} {
		if !strings.HasPrefix(report.Summary, "You have no server seed") {
			t.Error(report.Summary)
		}
	}
}

func TestEachSiteHasItsOwnRules(t *testing.T) {
	stake, other := newSeed(t, 0), newSeed(t, 1)
	duck := rollBy(t, "duckdice", "dice", derive.Inputs{ServerSeed: other.text, ClientSeed: "me"})
	file := "site," + header + "Stake," + stake.rows("me", 0) + "DuckDice," + other.row("me", 0, "dice", duck)
	for _, options := range []audit.Options{{}, {Rules: builtin("stake")}} {
		expect(t, runAudit(t, options, stake.text+" "+other.text, file), 0, counts{Verified: 2})
	}
	// Rules that were named for one site do not fail another, whose formula is not known.
	file = "site," + header + "Stake," + stake.rows("me", 0) + "Elsewhere," + other.row("me", 0, "dice", duck)
	expect(t, runAudit(t, audit.Options{Rules: builtin("stake")}, stake.text+" "+other.text, file), 3, counts{Verified: 1, Unsupported: 1})
}

func TestOtherRulesBesideACasinosChains(t *testing.T) {
	s := newSeed(t, 0)
	point := rollBy(t, "stake-crash", "", derive.Inputs{ServerSeed: s.text, Salt: "pepper"})
	file := fmt.Sprintf("site,game hash,salt,crash point\nhere,%s,pepper,%s\nthere,%[1]s,pepper,%[2]s\n", s.text, point)
	report := runAudit(t, audit.Options{Casino: profiles.Named("roobet"), Rules: builtin("stake-crash")}, "", file)
	if report.Grade == verify.GradeFailed || report.Seeds[0].Rules != "stake-crash" {
		t.Error(report.Line(), report.Seeds[0].Rules)
	}
}

func TestOwnProfile(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "casinos.md"))
	logtest.Must(t, err)
	_, example, _ := strings.Cut(string(manual), "```json")
	example, _, _ = strings.Cut(example, "```")
	options := audit.Options{}
	options.Casino, err = profiles.Parse([]byte(example))
	logtest.Must(t, err)
	options.Reading.Layouts, err = records.NewLayouts(options.Casino)
	logtest.Must(t, err)

	s := newSeed(t, 0)
	file := func(payout string) string {
		return fmt.Sprintf("hash,client,nonce,game,wurf,einsatz,target,condition,payout\n%s,me,0,Duck Dice,%s,1,50,under,%s\n", s.hash, s.roll("dice", "me", 0, nil), payout)
	}
	expect(t, runAudit(t, options, s.text, file("1.96")), 0, counts{Verified: 1})
	expect(t, runAudit(t, options, s.text, file("1.94")), 3, counts{Verified: 1}, audit.PaidShort)
}

func TestNothingIsPassedOverInSilence(t *testing.T) {
	s, other := newSeed(t, 0), newSeed(t, 1)
	report := offline(s, fmt.Sprintf("server seed,pledge,client seed,nonce,roll,mood\n%s,%s,me,0,%s,fine\n", s.text, other.hash, s.roll("dice", "me", 0, nil)))
	const columns = "Took server seed, client seed, nonce, roll as result. Left pledge, mood."
	if !hasConcern(report, "a column that was not read: pledge") || report.Grade != verify.GradeUnproven || report.Read[0].String() != columns {
		t.Error(report.Concerns, report.Read)
	}
	report = runAudit(t, audit.Options{Rules: builtin("stake")}, other.text, header+s.rows("me", 0))
	if !hasConcern(report, other.text[:8]) || !hasConcern(report, "it is not the seed that it committed to") {
		t.Error(report.Concerns)
	}
	if report = offline(s, header+s.rows("me", 0)); hasConcern(report, "no hash of these bets") {
		t.Error(report.Concerns)
	}
}

func TestTheUsersGameOverridesTheFile(t *testing.T) {
	s := newSeed(t, 0)
	options := audit.Options{Rules: builtin("stake"), Reading: records.Options{Defaults: map[records.Field]string{records.Game: "limbo"}}}
	file := header + s.row("me", 0, "Rocket", s.roll("limbo", "me", 0, nil)) + s.row("me", 1, "Rocket", s.roll("limbo", "me", 1, nil))
	expect(t, runAudit(t, options, s.text, file), 0, counts{Verified: 2})
	expect(t, offline(s, file), 3, counts{Unsupported: 2})
	options.Reading.Defaults[records.Game] = "nonsense"
	expect(t, runAudit(t, options, s.text, header+s.rows("me", 0)), 3, counts{Unsupported: 1})
}

func TestCrashTables(t *testing.T) {
	t.Parallel()
	const salt = "a block of its own"
	link := func(number int) api.Hash { return derive.Text.Walk(newSeed(t, 7).hash, uint64(40-number)) }
	point := func(number int) derive.Outcome {
		return rollBy(t, "stake-crash", "", derive.Inputs{ServerSeed: link(number).String(), Salt: salt})
	}
	table := func(head string, row func(number int) string) string {
		for _, number := range []int{12, 11, 5} { // the player sat some out
			head += "\n" + row(number)
		}
		return head + "\n"
	}
	run := func(end api.Hash, seeds, file string) *audit.Report {
		defaults := map[records.Field]string{records.Salt: salt}
		if end != (api.Hash{}) {
			defaults[records.Hash] = end.String()
		}
		return runAudit(t, audit.Options{Rules: builtin("stake-crash"), Reading: records.Options{Defaults: defaults}}, seeds, file)
	}
	withIDs := table("game_id,hash,crash_point", func(n int) string { return fmt.Sprintf("%d,%s,%s", 700+n, link(n), point(n)) })
	withHashes := table("hash,crash_point", func(n int) string { return fmt.Sprintf("%s,%s", link(n), point(n)) })
	withNumbers := table("game number,crash point", func(n int) string { return fmt.Sprintf("%d,%s", 700+n, point(n)) })
	for _, end := range []api.Hash{link(0), {}} {
		for _, file := range []string{withIDs, withHashes} {
			report := run(end, "", file)
			expect(t, report, 0, counts{Verified: 3})
			if report.Missing > 0 || hasConcern(report, "no terminating hash is known") != (end == api.Hash{}) {
				t.Error(report.Missing, report.Concerns)
			}
			expect(t, run(end, "", strings.Replace(file, ","+point(11).String(), ",1234.56", 1)), 1, counts{Verified: 2, Mismatch: 1}, audit.WrongResult)
		}
	}
	// Game 11 is given the hash and the result of game 3, which are on the chain too.
	swapped := strings.Replace(withIDs, fmt.Sprintf("%s,%s", link(11), point(11)), fmt.Sprintf("%s,%s", link(3), point(3)), 1)
	expect(t, run(link(0), "", swapped), 3, counts{Verified: 2, InDoubt: 1})
	expect(t, run(link(0), "730 "+link(30).String(), withNumbers), 0, counts{Verified: 3})
	expect(t, run(link(0), "731 "+link(30).String(), withNumbers), 3, counts{InDoubt: 3}) // a slip in its number accuses nobody
	if report := run(link(0), link(30).String(), withNumbers); !hasConcern(report, "nothing says which game it is of") {
		t.Error(report.Concerns)
	}
}

func TestPublishedChains(t *testing.T) {
	t.Parallel()
	era := profiles.Named("bustabit").Eras[0]
	game := func(number uint64) string {
		link := api.Hash(era.Rules().Envelope().Commit.Walk(era.Links[13_303_000], 13_303_000-number))
		return fmt.Sprintf("%d,%s\n", number, rollBy(t, "bustabit", "", derive.Inputs{ServerSeed: link.String(), Salt: era.Salt}))
	}
	const head = "game number,crash point\n"
	named := audit.Options{Casino: era.Casino}
	honest := head + game(13_302_990) + game(13_302_991) + game(13_302_999)
	expect(t, runAudit(t, named, "", honest), 0, counts{Verified: 3})
	expect(t, unaided(t, "", honest), 0, counts{Verified: 3})
	expect(t, runAudit(t, named, "", honest+"13302995,1234.56\n"), 1, counts{Verified: 3, Mismatch: 1}, audit.WrongResult)

	withHash := func(id, number uint64, salt string) string {
		link := api.Hash(era.Rules().Envelope().Commit.Walk(era.Links[13_303_000], 13_303_000-number))
		return fmt.Sprintf("%d,%s,%s,%s\n", id, link, salt, rollBy(t, "bustabit", "", derive.Inputs{ServerSeed: link.String(), Salt: salt}))
	}
	table := func(salt string, last uint64) string {
		return "game_id,hash,salt,bust\n" + withHash(13_302_990, 13_302_990, salt) + withHash(13_302_991, 13_302_991, salt) + withHash(13_302_992, last, salt)
	}
	expect(t, runAudit(t, named, "", table(era.Salt, 13_302_992)), 0, counts{Verified: 3})
	expect(t, runAudit(t, named, "", table(era.Salt, 13_302_000)), 1, counts{Verified: 2, Mismatch: 1}, audit.FailedCheck)
	named.Rules = era.Rules()
	if report := runAudit(t, named, "", table("another", 13_302_992)); report.Grade != verify.GradeUnproven || !hasConcern(report, "another salt") {
		t.Error(report.Concerns)
	}
	if report := runAudit(t, named, "", head+"10002813,2.00\n"); report.Grade != verify.GradeUnproven || !hasConcern(report, "BLS") {
		t.Error(report.Concerns)
	}
}

func TestASaltedCommitment(t *testing.T) {
	const seed, salt = "5cde7ef61f82edc3b4f37cf7ad2c1e20", "0dcc509a6f75849b"
	mac := hmac.New(sha256.New, []byte(salt))
	mac.Write([]byte(seed))
	roll := rollBy(t, "skinclub", "", derive.Inputs{ServerSeed: seed, ClientSeed: "me"})
	file := fmt.Sprintf("public_hash,server_seed,secret_salt,client_seed,nonce,roll\n%x,%s,%s,me,0,%s\n", mac.Sum(nil), seed, salt, roll)
	named := audit.Options{Casino: profiles.Named("skin.club")}
	expect(t, runAudit(t, named, "", file), 0, counts{Verified: 1})
	expect(t, runAudit(t, named, "", strings.Replace(file, salt, "1"+salt[1:], 1)), 1, counts{Mismatch: 1}, audit.FailedCheck)
}

func TestTilesMayCountFromEitherBase(t *testing.T) {
	s := newSeed(t, 0)
	for game, shift := range map[string]int64{"keno": -1, "mines": 1} {
		rows := "mines," + header
		for nonce := range uint64(3) {
			var tiles []int64
			for _, tile := range s.roll(game, "me", nonce, map[string]map[string]string{"mines": {"mines": "5"}}[game]).Values() {
				tiles = append(tiles, tile+shift)
			}
			rows += "5," + s.row("me", nonce, game, strings.Trim(fmt.Sprint(tiles), "[]"))
		}
		report := offline(s, rows)
		expect(t, report, 0, counts{Verified: 3})
		if !hasConcern(report, "count from another number") {
			t.Error(game, report.Concerns)
		}
	}
}

func TestDuelsCaptures(t *testing.T) {
	s := newSeed(t, 0)
	in := derive.Inputs{ServerSeed: s.text, ClientSeed: "me", Params: map[string]string{"count": "1"}}
	hash, _ := derive.Bytes.Hash(s.text)
	danger := rollBy(t, "duel", "beef", in).Values()[0]
	capture := func(won string) string {
		return fmt.Sprintf(`{"meta":{"schema":"duel-beef-capture-v1"},"bets":[{"request":{"amount":"1.00"},"response":{"path_length":20,"current_step":[%d],`+
			`"mines_positions":[%d],"amount_won":%q,"effective_edge":0.8},"seed":{"serverSeedHashed":"%x","clientSeed":"me","nonce":0}}]}`, (danger+1)%20, danger, won, hash)
	}
	expect(t, unaided(t, s.text, capture("1.04421053")), 0, counts{Verified: 1})
	expect(t, unaided(t, s.text, capture("1.00000001")), 3, counts{Verified: 1}, audit.PaidShort)
}
