package audit_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// gradeOfResults is the worst that the results check comes to.
func gradeOfResults(checks verify.Checks) verify.Grade {
	grade := proven
	for _, check := range checks {
		if check.ID == verify.CheckResults {
			grade = min(grade, check.Grade)
		}
	}
	return grade
}

// played is a game of built-in rules under one seed, with its parameters set.
type played struct {
	serverSeed
	game   *derive.Game
	params map[string]string
	roller *derive.Roller
}

func everyGameOfAPair(t *testing.T) (all []played) {
	s := newSeed(t, 0)
	for _, rules := range derive.Builtins() {
		for _, name := range rules.Games() {
			game, _ := rules.Game(name)
			params := map[string]string{}
			for _, param := range game.Params() {
				params[param.Name] = strconv.FormatInt(max(param.Min, min(3, param.Max)), 10)
				if param.Name == "size" {
					params[param.Name] = strconv.FormatInt(param.Max, 10)
				}
			}
			roller, err := game.Roller(derive.Inputs{ServerSeed: s.text, ClientSeed: "me", Params: params})
			if p := (played{s, game, params, roller}); err == nil && game.UsesNonce() && p.audit(p.outcome(1).String()).Counts.Verified == 1 {
				all = append(all, p)
			}
		}
	}
	return all
}

func (p played) outcome(nonce uint64) derive.Outcome {
	outcome, err := p.roller.Roll(nonce)
	logtest.Must(p.t, err)
	return outcome.Clone()
}

func (p played) verify(result string) verify.Grade {
	verdict, err := new(verify.Judge).Unlogged(p.t.Context(), verify.Claim{
		Hash: p.hash, Rules: p.game.Rules(), ServerSeed: p.text, ClientSeed: new("me"), Nonces: &derive.Range{First: 1, Last: 1},
		Game: p.game.Name(), Params: p.params, Expect: []string{result},
	})
	if err != nil {
		return unproven
	}
	return gradeOfResults(verdict.Checks)
}

// audit takes bets from nonce 1 on, which win and lose in turn.
func (p played) audit(results ...string) *audit.Report {
	var params []string
	for name, value := range p.params {
		params = append(params, name+"="+value)
	}
	file := "hash,client seed,nonce,game,params,stake,payout,result\n"
	for i, result := range results {
		file += fmt.Sprintf("%s,me,%d,%s,%s,10,%d,%s\n", p.hash, i+1, p.game.Name(), strings.Join(params, " "), 20*((i+1)%2), result)
	}
	return runAudit(p.t, audit.Options{Rules: p.game.Rules()}, p.text, file)
}

func TestOnlyAResultLikeTheOutcomeCanFail(t *testing.T) {
	t.Parallel()
	games := everyGameOfAPair(t)
	if len(games) < 40 {
		t.Fatalf("only %d games", len(games))
	}
	for _, p := range games {
		name, display := p.game.Rules().Name()+" "+p.game.Name(), p.game.Display()
		columns := [][]string{{"2.00", "0.00"}, {"2x", "0x"}, {"2", "0"}, {"20", "0"}, {"10", "-10"}, {"1", "0"}, {"red", "black"}}
		alone := []string{"win", "-10.5"} // one number within a game's range cannot be told from its outcome
		if display.Places == 0 {
			alone = append(alone, "1.125", "1.125x", "123456789")
		}
		if len(p.outcome(1).Values()) > 2 {
			alone, columns = append(alone, "21", "21 18", "3/10"), append(columns, []string{"21", "17"})
		}
		for _, result := range alone {
			if grade := p.verify(result); grade == failed || grade == proven {
				t.Errorf("%s: %s is %s", name, result, grade)
			}
			columns = append(columns, []string{result})
		}
		for _, column := range columns {
			if report := p.audit(column...); report.Grade == failed {
				t.Errorf("%s: %q: %s", name, column, report.Line())
			}
		}
		wrong := p.outcome(4).String()
		mayStandIn := func(result string) bool { // for nothing, or for the first bet's winnings
			number, isNumber := verify.PlainNumber(result)
			return isNumber && slices.Contains([]float64{0, 2, 10, 20}, number)
		}
		for nonce := uint64(5); wrong == p.outcome(1).String() || (mayStandIn(wrong) && nonce < 100); nonce++ {
			wrong = p.outcome(nonce).String()
		}
		if !p.game.Confirmed() {
			continue
		}
		if grade := p.verify("outcome:" + wrong); grade != failed {
			t.Errorf("%s: the wrong outcome %s is %s", name, wrong, grade)
		}
		if p.game.MayBeSteps(p.outcome(1), wrong) || mayStandIn(wrong) {
			continue
		}
		if report := p.audit(wrong, p.outcome(2).String(), p.outcome(3).String()); report.Grade != failed {
			t.Errorf("%s: the wrong outcome %s: %s", name, wrong, report.Line())
		}
	}
}

func TestADefaultNeitherProvesNorFails(t *testing.T) {
	t.Parallel()
	rules, err := derive.Parse([]byte(`{"version":1,"name":"house","seed":{"kind":"pair","commit":"text","alphabet":"hex","min":64,"max":64},
"stream":{"digests":[{"hash":"hmac-sha512","key":"{server}","message":"{client}/{nonce}/{counter}"}],"advance":"counter","bits":16},
"games":{"die":{"params":{"sides":{"min":2,"max":100,"default":6}},"result":{"block":"draw","of":"sides","first":1}}}}`))
	logtest.Must(t, err)
	game, _ := rules.Game("die")
	s := newSeed(t, 0)
	const csv, json = "%s,me,%d,%s,%s\n", `{"hash":"%s","client":"me","nonce":%d,"Sides":"%s","result":%s}` + "\n"
	for _, c := range []struct {
		format, rolled, written, given string
		want                           verify.Grade
	}{
		{csv, "20", "20", "", proven},
		{json, "20", "20", "", proven},
		{csv, "20", "20.0", "sides=6", proven},
		{csv, "20", "", "sides=20", proven},
		{csv, "20", "", "", unproven},
		{csv, "6", "", "", matches},
		{csv, "6", "20", "", failed},
	} {
		p := played{serverSeed: s, game: game}
		p.roller, err = game.Roller(derive.Inputs{ServerSeed: s.text, ClientSeed: "me", Params: map[string]string{"sides": c.rolled}})
		logtest.Must(t, err)
		file := map[string]string{csv: "hash,client seed,nonce,sides,result\n"}[c.format]
		for nonce := range uint64(4) {
			file += fmt.Sprintf(c.format, s.hash, nonce, c.written, p.outcome(nonce))
		}
		report := runAudit(t, audit.Options{Rules: rules, Reading: records.Options{Defaults: map[records.Field]string{records.Params: c.given}}}, s.text, file)
		var checks verify.Checks
		for _, concern := range report.Concerns {
			checks = append(checks, concern.Check)
		}
		if got := gradeOfResults(checks); got != c.want || (c.written != "" && len(report.Read[0].Left) > 0) {
			t.Errorf("%+v: %s, leaving %q: %s", c, got, report.Read[0].Left, report.Line())
		}
		if c.written+c.given == "" && p.verify(p.outcome(1).String()) != c.want {
			t.Errorf("%+v: verify says %s", c, p.verify(p.outcome(1).String()))
		}
	}
}

func TestAWinWithoutItsTargetCostsTheGradeInAnyFile(t *testing.T) {
	t.Parallel()
	c := newCareful(t)
	s, client := c.started()
	c.Send(api.Reveal(s.hash, s.text, 12))
	const columns = "target,direction,stake,payout," + header
	lost, won := columns, columns
	for nonce := range uint64(12) {
		if roll, _ := s.roll("dice", client, nonce, nil).Number(); nonce < 6 {
			lost += fmt.Sprintf("%.2f,under,1,0,", roll/2) + s.rows(client, nonce)
		} else {
			won += ",under,1,0," + s.rows(client, nonce)
		}
	}
	expectConcern(t, runAudit(t, c.options, "", lost, won), matches, verify.CheckPayout)
}

func TestACrashBetWithoutItsTargetCostsTheGrade(t *testing.T) {
	t.Parallel()
	c := newCrashChain(t)
	for _, payout := range []string{"0", "20"} {
		rows := "target,stake,payout," + crashHeader + "1.01,100,101," + c.row(101, "", 0) + ",100," + payout + "," + c.row(102, "", 0)
		expectConcern(t, c.audit(rows), matches, verify.CheckPayout)
	}
}

func TestWhatIsInferredOrFilledInAccusesNobody(t *testing.T) {
	t.Parallel()
	c := newCrashChain(t)
	row := func(link any, cells string) string {
		return fmt.Sprintf("crash,%s,101,%v,%s\n", c.links[0], link, cells)
	}
	point, beyond := fmt.Sprintf("%.2f", c.point(101)), fmt.Sprintf("%.2f", c.point(101)+5)
	for name, bet := range map[string]struct {
		columns, row string
		want         verify.Grade
	}{
		"an open bet":         {"amount,target,payout,active", row(c.links[1], "100,1.01,0,true"), unproven},
		"a bonus":             {"amount,payout", row(c.links[1], "1,"+beyond), unproven},
		"a forced cash-out":   {"amount,target,payout,result", row(c.links[1], "1,"+beyond+",1,auto cashout"), unproven},
		"a pending result":    {"result,status", row(c.links[1], beyond+",pending"), unproven},
		"a filler for a hash": {"result", row(strings.Repeat("f", 64), point), unproven},
		"a false result":      {"result,status", row(c.links[1], beyond+",settled"), failed},
		"a false hash":        {"result", row(newSeed(t, 1).hash, point), failed},
	} {
		report := c.audit("game,terminating hash,game number,game hash," + bet.columns + "\n" + bet.row)
		if report.Grade != bet.want {
			t.Errorf("%s: %s", name, report.Line())
		}
	}
}
