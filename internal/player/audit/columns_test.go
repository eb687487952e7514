package audit_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// object holds JSON members: text, or a key and the object under it.
type object []any

type nested struct {
	key string
	object
}

func (o object) shuffled(random *rand.Rand) string {
	var members []string
	for _, i := range random.Perm(len(o)) {
		if inner, isNested := o[i].(nested); isNested {
			members = append(members, fmt.Sprintf("%q:%s", inner.key, inner.shuffled(random)))
		} else {
			members = append(members, fmt.Sprint(o[i]))
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestTheOrderOfKeysNeverChangesTheGrade(t *testing.T) {
	s := newSeed(t, 0)
	honest, random := s.roll("dice", "me", 0, nil).String(), rand.New(rand.NewPCG(1, 2))
	for name, test := range map[string]struct {
		beside         object
		honest, forged verify.Status
	}{
		"a seed's counter":  {object{nested{"serverSeed", object{`"nonce":40`}}}, 0, 1},
		"the active seed":   {object{nested{"activeSeed", object{`"clientSeed":"later"`, `"nonce":3`}}}, 0, 1},
		"the active client": {object{`"activeClientSeed":"later"`, `"client":"web"`}, 0, 1},
		"the same nonce":    {object{`"nonce":0`}, 0, 1},
		"an outer rival":    {object{`"clientSeed":"later"`}, 0, 3},
		"a rival beside it": {object{nested{"stats", object{`"nonce":7`}}}, 0, 3},
		"a tie":             {object{nested{"betLog", object{`"clientSeed":"later"`}}}, 3, 3},
	} {
		for result, want := range map[string]verify.Status{honest: test.honest, "77.77": test.forged} {
			bet := object{`"game":"dice"`, `"nonce":0`, `"clientSeed":"me"`, `"serverSeedHash":"` + s.hash.String() + `"`, `"roll":` + result}
			for range 12 {
				file := append(object{nested{"bet", bet}}, test.beside...).shuffled(random)
				if report := offline(s, file); report.Grade.Status() != want {
					t.Fatalf("%s: %s\n%s", name, file, report.Line())
				}
			}
		}
	}
}

func TestAGuessedColumnAccusesOnlyOnceItIsNamed(t *testing.T) {
	s, other := newSeed(t, 0), newSeed(t, 1)
	for _, test := range []struct{ field, column, value, rest, cells string }{
		{"client-seed", "client", "web", "nonce", "0"},
		{"client-seed", "client seed (current)", "later", "nonce", "0"},
		{"client-seed", "client seed", "later", "nonce,user seed", "0,me"},
		{"nonce", "game number", "880000", "client seed", "me"},
		{"nonce", "seed number", "3", "client seed", "me"},
		{"server-seed", "server seed (current)", other.text, "client seed,nonce", "me,0"},
	} {
		file := fmt.Sprintf("game,hash,roll,%s,%s\ndice,%s,%v,%s,%s\n", test.column, test.rest, s.hash, s.roll("dice", "me", 0, nil), test.value, test.cells)
		if report := offline(s, file); report.Grade != verify.GradeUnproven || !strings.Contains(report.Line(), `"`+test.column+`"`) {
			t.Errorf("%s: %s", test.column, report.Line())
		}
		columns, _ := records.ParseColumns([]string{test.field + "=" + test.column})
		named := runAudit(t, audit.Options{Rules: builtin("stake"), Reading: records.Options{Columns: columns}}, s.text, file)
		if named.Grade != verify.GradeFailed {
			t.Errorf("%s, once named: %s", test.column, named.Line())
		}
	}
}

func TestTheLoggedClientSeedBearsOutOrExcusesARecord(t *testing.T) {
	c := newCasino(t)
	s := c.played("me", 1)
	honest := s.roll("dice", "me", 0, nil).String()
	for _, test := range []struct {
		column, client, roll string
		want                 verify.Grade
	}{
		{"client", "me", "77.77", verify.GradeFailed},
		{"client seed", "\tme", honest, verify.GradeUnproven},
		{"client seed", "other", honest, verify.GradeFailed},
	} {
		report := c.audit(fmt.Sprintf("game,hash,nonce,%s,roll\ndice,%s,0,%s,%s\n", test.column, s.hash, test.client, test.roll))
		if report.Grade != test.want {
			t.Errorf("%+v: %s", test, report.Line())
		}
	}
}

func TestALossMayBeShownAsOneButNoWin(t *testing.T) {
	s := newSeed(t, 0)
	rolled, _ := s.roll("limbo", "me", 0, nil).Number()
	for target, want := range map[float64]verify.Grade{rolled + 1: verify.GradeUnproven, rolled: verify.GradeFailed} {
		if report := offline(s, fmt.Sprintf("game,hash,client seed,nonce,target,result\nlimbo,%s,me,0,%v,1.00\n", s.hash, target)); report.Grade != want {
			t.Errorf("%v against %v: %s", rolled, target, report.Line())
		}
	}
}

func TestAWinInAnotherUnitOrCalledOffIsInQuestion(t *testing.T) {
	s := newSeed(t, 0)
	for _, test := range []struct{ columns, cells, concern string }{
		{"stake,payout", "10 BTC,%v DOGE", "another unit"},
		{"stake,payout", "10 BTC,%v mBTC", "another unit"},
		{"stake,payout,currency", "10,$%v,btc", "another unit"},
		{"amount (BTC),payout (DOGE)", "10,%v", "another unit"},
		{"stake,payout,currency,payout_currency", "10,%v,BTC,DOGE", "another unit"},
		{"stake,payout,status", "10,%v,voided", "taken back"},
		{"stake,payout,currency", "10 BTC,%v btc,Bitcoin", ""},
		{"amount (USD),payout (gross),currency", "10,$%v,BTC", ""},
		{"stake,payout,currency", "$10,$%v,USDT", ""},
	} {
		report := offline(s, s.table("roll,target,direction,"+test.columns, 20, func(_ uint64, roll float64) string {
			paid := 0.0
			if roll < 50 {
				paid = 19.8
			}
			return fmt.Sprintf("%.2f,50,under,"+test.cells, roll, paid)
		}))
		at := slices.IndexFunc(report.Concerns, func(c verify.Concern) bool { return c.ID == verify.CheckPayout && c.Grade == verify.GradeMatches })
		if report.Grade.Status() != 0 || (at < 0) != (test.concern == "") || (at >= 0 && !strings.Contains(report.Concerns[at].Reason, test.concern)) {
			t.Errorf("%+v: %+v", test, report.Concerns)
		}
	}
}
