package audit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/verify"
)

func TestAHistoryAcrossALaunch(t *testing.T) {
	log, classic := logtest.Start(t), builtin("classic")
	const coin = `"games":{"coin":{"result":{"block":"draw","of":1000}},`
	house, err := derive.Parse([]byte(strings.NewReplacer(`"games":{`, coin, "classic", "house").Replace(string(classic.Document()))))
	logtest.Must(t, err)
	casinos := 0
	// A bet is a game's name. "!" falsifies its result, "<" dates it before the launch, "?" leaves its game unnamed, and "-" its seed out.
	for name, c := range map[string]struct {
		steps    string
		grade    verify.Grade
		concerns string
	}{
		"pinned after the launch":     {"launch pin dice coin dice reveal", verify.GradeProven, ""},
		"the new game is not played":  {"pin dice launch dice reveal", verify.GradeProven, ""},
		"it takes some of the nonces": {"pin dice launch coin dice reveal", verify.GradeMatches, "added:1 nonce:3"},
		"a false result":              {"pin dice launch coin! reveal", verify.GradeFailed, "added:1 nonce:2 results:1"},
		"played before the launch":    {"pin coin<! launch coin reveal", verify.GradeUnproven, "added:1 added:1 nonce:2 results:1"},
		"which excuses no later bet":  {"pin coin< launch coin! reveal", verify.GradeFailed, "added:1 added:1 nonce:2 results:1"},
		"launched after the reveal":   {"pin dice coin! reveal launch", verify.GradeUnproven, "added:1 nonce:2 results:1"},
		"records that name no game":   {"pin dice? launch dice? coin? reveal", verify.GradeUnproven, "records:2 results:1"},
		"a bet without its seed":      {"launch pin dice coin- reveal", verify.GradeUnproven, "records:1"},
		"another maker's, before":     {"pin dice coin- reveal launch", verify.GradeProven, ""},
	} {
		t.Run(name, func(t *testing.T) {
			casinos++
			casino, secret := log.Admit(fmt.Sprint("casino", casinos)), verify.NewSecret()
			s := newSeed(t, uint64(casinos))
			casino.Send(casino.Commit(s.hash, secret.Tag(casino.Name()), 0, casino.Publish("classic")))
			options := audit.Options{Log: log.Remote, Secret: secret, Rules: house}
			rows, client, nonce := "hash,client seed,nonce,game,result,time\n", "", uint64(0)
			for step := range strings.FieldsSeq(c.steps) {
				switch step {
				case "launch":
					casino.Send(api.Rules(house.Document()), api.Extend(classic.ID(), house.ID()))
				case "pin":
					_, pin, err := (&verify.Judge{Log: log.Remote, Secret: secret}).BeforePlay(t.Context(), verify.Claim{Hash: s.hash})
					logtest.Must(t, err)
					options.Pins, client = []*verify.Pin{pin}, pin.ClientSeed(secret)
				case "reveal":
					casino.Send(api.Reveal(s.hash, s.text, int64(nonce)))
				case "coin-":
					options.Rules = nil // they would claim the game too
					rows += ",,,coin,7," + time.Now().Format(time.RFC3339) + "\n"
				default:
					rows += launchRow(t, house, s, client, nonce, step)
					nonce++
				}
			}
			report := runAudit(t, options, "", rows)
			var concerns []string
			for _, concern := range slices.DeleteFunc(report.Concerns, func(c verify.Concern) bool {
				return c.Grade == verify.GradeProven || c.ID == verify.CheckTime
			}) {
				concerns = append(concerns, fmt.Sprint(concern.ID, ":", concern.Bets))
			}
			slices.Sort(concerns)
			if got := strings.Join(concerns, " "); report.Grade != c.grade || got != c.concerns {
				t.Errorf("%s\nthe concerns are %q, want %s and %q", report.Line(), got, c.grade, c.concerns)
			}
			file, _, err := report.Evidence(t.Context())
			logtest.Must(t, err)
			checked, err := audit.CheckEvidence(log.Policy, file, nil)
			logtest.Must(t, err)
			if accuses := strings.Contains(strings.Join(checked.Statements, "\n"), "your record says"); accuses != (c.grade == verify.GradeFailed) {
				t.Errorf("the evidence says %q", checked.Statements)
			}
		})
	}
}

func launchRow(t *testing.T, rules *derive.Rules, s serverSeed, client string, nonce uint64, bet string) string {
	name, at := strings.TrimRight(bet, "<!?"), time.Now()
	game, err := rules.Game(name)
	logtest.Must(t, err)
	roller, err := game.Roller(derive.Inputs{ServerSeed: s.text, ClientSeed: client})
	logtest.Must(t, err)
	rolled := nonce
	if strings.Contains(bet, "!") {
		rolled += 100
	}
	outcome, err := roller.Roll(rolled)
	logtest.Must(t, err)
	result := outcome.String()
	if honest, _ := roller.Roll(nonce); rolled != nonce && honest.String() == result {
		result += "1"
	}
	if strings.Contains(bet, "<") {
		at = at.Add(-time.Hour)
	}
	if strings.Contains(bet, "?") {
		name = ""
	}
	return fmt.Sprintf("%s,%s,%d,%s,%s,%s\n", s.hash, client, nonce, name, result, at.Format(time.RFC3339))
}
