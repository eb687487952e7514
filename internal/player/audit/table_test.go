package audit_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon/beacontest"
	"github.com/seedlog/seedlog/internal/beacon/bls"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/log/witness/witnesstest"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
)

func TestAWitnessedTableIsProvenInFewRequests(t *testing.T) {
	t.Parallel()
	const games, apart = 100, 2
	log, chain := logtest.Witnessed(t, witnesstest.Listen(t, "w")), beacontest.Local()
	casino, rules, first := log.Admit(operator), chain.Rules("crash-beacon"), chain.After(time.Now().Add(time.Minute))
	first += uint64(chain.Due(first).Unix()+1) % 2 // so that some bets are on a whole minute
	game, _ := rules.Game("")
	queued, played := []api.Statement{api.Rules(rules.Document())}, []api.Statement(nil)
	rows := []string{"placed at,game,hash,result"}
	for seq := range uint64(games) {
		secret, hash := logtest.NewSeed()
		commit, round := casino.Commit(hash, "crash", seq, rules.ID()), chain.Round(first+apart*seq)
		commit.Ahead = true
		queued = append(queued, commit, api.Round(hash, round.Number))
		played = append(played, api.StartSalted(hash, 0, round.Signature.String()), api.Reveal(hash, secret, 1))
		roller, err := game.Roller(derive.Inputs{ServerSeed: secret, Salt: round.Signature.String()})
		logtest.Must(t, err)
		outcome, err := roller.Roll(0)
		logtest.Must(t, err)
		rows = append(rows, fmt.Sprintf("%s,crash,%s,%s", chain.Due(round.Number-1).Format(time.RFC3339), hash, outcome))
	}
	for _, statements := range [][]api.Statement{queued, played} {
		for note := range slices.Chunk(statements, 16) {
			casino.Send(note...)
		}
	}

	var early, channel atomic.Int64
	reader, err := remote.New(remote.Config{Policy: log.Policy, Transport: func(ctx context.Context, url string, body []byte) (remote.Answer, error) {
		if strings.Contains(url, "/early") {
			early.Add(1)
		} else if strings.Contains(url, "/channels/") {
			channel.Add(1)
		}
		return online.HTTP(nil)(ctx, url, body)
	}})
	logtest.Must(t, err)
	demand := func(want verify.Grade, says string) {
		t.Helper()
		report := runAudit(t, audit.Options{Log: reader, Rules: rules, Beacons: bls.Verifier{}}, "", strings.Join(rows, "\n")+"\n")
		if report.Grade != want || !strings.Contains(report.Summary, says) {
			t.Errorf("want %s and %q, got %s", want, says, report.Line())
		}
	}
	demand(verify.GradeProven, "Witnesses had seen the first by")
	if early.Load() > 3 || channel.Load() > games/5 {
		t.Errorf("%d requests for early checkpoints, and %d for the channel", early.Load(), channel.Load())
	}

	// The casino says that the bet before one draw was on the next.
	at, _, _ := strings.Cut(rows[64], ",")
	_, later, _ := strings.Cut(rows[65], ",")
	rows = slices.Replace(rows, 64, 66, at+","+later)
	demand(verify.GradeMatches, "was meant for the draw")

	_, later, _ = strings.Cut(rows[len(rows)-1], ",")
	rows[len(rows)-1] = at + "," + later
	demand(verify.GradeUnproven, "out of step")
}

// drawnTable plays one seed on a witnessed log. It returns an audit of rows in which it fills in HASH, ROLL0 and ROLL1.
func drawnTable(t *testing.T, builtin, tag string, options audit.Options) (due time.Time, demand func(want verify.Grade, says string, rows ...string)) {
	log, chain := logtest.Witnessed(t, witnesstest.Listen(t, "w")), beacontest.Local()
	casino, rules := log.Admit(operator), chain.Rules(builtin)
	round := chain.Round(chain.After(time.Now().Truncate(time.Minute).Add(90 * time.Second))) // so that no bet is on a whole minute
	secret, hash := logtest.NewSeed()
	secrets := []string{secret, secret} // by nonce
	if envelope := rules.Envelope(); envelope.Kind == derive.Chain {
		link, _ := api.ParseHash(secret)
		secrets[0], hash = api.Hash(envelope.Commit.Walk(link, 1)).String(), envelope.Commit.Walk(link, 2)
	}
	casino.Send(api.Rules(rules.Document()), casino.Commit(hash, tag, 0, rules.ID()), api.Round(hash, round.Number))
	casino.Send(api.StartSalted(hash, 0, round.Signature.String()), api.Reveal(hash, secret, 2))
	game, _ := rules.Game("")
	fill := []string{"HASH", hash.String()}
	for nonce := range uint64(2) {
		roller, err := game.Roller(derive.Inputs{ServerSeed: secrets[nonce], Salt: round.Signature.String()})
		logtest.Must(t, err)
		outcome, err := roller.Roll(nonce)
		logtest.Must(t, err)
		fill = append(fill, fmt.Sprint("ROLL", nonce), outcome.String())
	}
	reader, err := remote.New(remote.Config{Policy: log.Policy, Transport: online.HTTP(nil), WitnessWait: time.Minute})
	logtest.Must(t, err)
	return chain.Due(round.Number), func(want verify.Grade, says string, rows ...string) {
		t.Helper()
		file := strings.NewReplacer(fill...).Replace(strings.Join(rows, "\n") + "\n")
		options.Log, options.Rules, options.Beacons = reader, rules, bls.Verifier{}
		report := runAudit(t, options, "", file)
		if report.Grade != want || !strings.Contains(report.Summary, says) {
			t.Errorf("want %s and %q, got %s", want, says, report.Line())
		}
	}
}

func TestAnAuditProvesOnlyOneTableOfAGame(t *testing.T) {
	t.Parallel()
	secret := verify.NewSecret()
	own := secret.Tag(operator)
	for name, c := range map[string]struct {
		tag, game string
		options   audit.Options
		grade     verify.Grade
		says      string
	}{
		"the game's name":         {"crash", "Crash", audit.Options{Secret: secret}, verify.GradeProven, ""},
		"another spelling":        {"crash.", "Crash.", audit.Options{}, verify.GradeMatches, "picked it from many"},
		"not the table they gave": {"crash", "crash", audit.Options{Tag: "crash-vip"}, verify.GradeMatches, "picked it from many"},
		"their own channel":       {own, "crash", audit.Options{Secret: secret}, verify.GradeMatches, "public one"},
		"their own, as they said": {own, "crash", audit.Options{Secret: secret, Tag: own}, verify.GradeProven, ""},
	} {
		t.Run(name, func(t *testing.T) {
			due, demand := drawnTable(t, "crash-beacon", c.tag, c.options)
			t.Parallel() // only now, so that all the logs wait for their witnesses at once
			demand(c.grade, c.says, "placed at,game,hash,result", due.Add(-9*time.Second).Format(time.RFC3339)+","+c.game+",HASH,ROLL0")
		})
	}
}

func TestTheGamesOfOneDrawFollowTheirBets(t *testing.T) {
	t.Parallel()
	const header = "placed at,id,game,hash,nonce,result"
	for _, c := range []struct {
		rules, game string
		opens       int // in seconds from the round
	}{{"d6-beacon", "dice", -25}, {"crash-chain-beacon", "crash", 1}} {
		t.Run(c.rules, func(t *testing.T) {
			due, demand := drawnTable(t, c.rules, c.game, audit.Options{})
			t.Parallel()
			bet := func(second, nonce int) string {
				at := due.Add(time.Duration(c.opens+second) * time.Second)
				return fmt.Sprintf("%s,%d,%s,HASH,%d,ROLL%[4]d", at.Format(time.RFC3339), 100+second, c.game, nonce)
			}
			demand(verify.GradeProven, "", header, bet(10, 0), bet(0, 0), bet(20, 1))
			demand(verify.GradeUnproven, "out of step", header, bet(0, 1), bet(20, 0))
			if c.opens > 0 { // only a chain's bets may come after the draw
				minute := due.Add(time.Minute).UTC().Format(inMinutes)
				coarse := func(id, nonce int) string {
					return fmt.Sprintf("%s,%d,%s,HASH,%d,ROLL%[4]d", minute, id, c.game, nonce)
				}
				demand(verify.GradeProven, "", header, coarse(1, 0), coarse(2, 0), coarse(3, 1))
				demand(verify.GradeMatches, "nor their rows", header, coarse(1, 0), coarse(2, 1), coarse(3, 0))
			}
		})
	}
}
