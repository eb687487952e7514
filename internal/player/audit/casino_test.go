package audit_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/verify"
)

// session is one player's play at a casino of its own, in a log that the sessions of a test share.
// Its casino is honest, in as many unusual ways as it can draw, until a test tells it otherwise.
type session struct {
	t      *rapid.T
	log    *logtest.Log
	casino *logtest.Operator
	rules  *derive.Rules
	secret *verify.Secret
	tag    string
	pins   []*verify.Pin
	seq    uint64
	seeds  int
	skew   time.Duration // of the casino's clock

	rows []row
}

// row is a bet as the casino exports it.
type row struct {
	hash          string
	client        string
	nonce         uint64
	roll          float64
	stake, payout float64
	at            time.Time
}

var sessionCount int

func newSession(t *rapid.T, log *logtest.Log) *session {
	sessionCount++
	s := &session{t: t, log: log, casino: log.Admit(fmt.Sprintf("casino%d.example", sessionCount))}
	key := rapid.SliceOfN(rapid.Byte(), 32, 32).Draw(t, "secret")
	sum := sha256.Sum256(key)
	secret, err := verify.ParseSecret(fmt.Sprintf("seedlog-secret-v1-%x%x", key, sum[:4]))
	s.must(err)
	s.secret = secret
	s.tag, s.rules = s.secret.Tag(s.casino.Name()), builtin("classic")
	s.skew = time.Duration(rapid.IntRange(-120, 120).Draw(t, "skew")) * time.Second
	s.casino.Publish("classic")
	return s
}

func (s *session) must(err error) {
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *session) chance(what string) bool { return rapid.Bool().Draw(s.t, what) }

// table is one seed in play.
type table struct {
	*session
	seed    string
	hash    api.Hash
	client  string
	nonce   uint64
	pending []api.Statement // what its agents have yet to deliver
}

func (s *session) newTable() *table {
	s.seeds++
	seed := fmt.Sprintf("%x", rapid.SliceOfN(rapid.Byte(), 28, 28).Draw(s.t, "seed")) + fmt.Sprintf("%06x%02x", sessionCount, s.seeds)
	hash, _ := derive.Text.Hash(seed)
	return &table{session: s, seed: seed, hash: hash}
}

func (tb *table) commitment() api.Statement {
	tb.seq++
	return tb.casino.Commit(tb.hash, tb.tag, tb.seq-1, tb.rules.ID())
}

// open commits a new seed on the player's channel.
func (s *session) open() *table {
	tb := s.newTable()
	s.casino.Send(tb.commitment())
	return tb
}

func (s *session) judge() *verify.Judge {
	return &verify.Judge{Log: s.log.Remote, Secret: s.secret, Pins: verify.NewPinMap(s.pins...)}
}

// pin returns the pinned client seed.
func (tb *table) pin() string {
	verdict, pin, err := tb.judge().BeforePlay(tb.t.Context(), verify.Claim{Hash: tb.hash})
	if err != nil || pin == nil {
		tb.t.Fatalf("no pin: %+v, %v", verdict, err)
	}
	tb.pins = append(tb.pins, pin)
	return pin.ClientSeed(tb.secret)
}

func (tb *table) setClientSeed(client string) {
	tb.client = client
	tb.pending = append(tb.pending, api.Start(tb.hash, tb.nonce, tb.tag, client))
}

func (tb *table) rollAt(nonce uint64) float64 {
	dice, err := tb.rules.Game("")
	tb.must(err)
	roller, err := dice.Roller(derive.Inputs{ServerSeed: tb.seed, ClientSeed: tb.client})
	tb.must(err)
	outcome, err := roller.Roll(nonce)
	tb.must(err)
	roll, _ := outcome.Number()
	return roll
}

const target = 49.5 // every bet is on a roll below it

// bet plays the next nonces. Bets that are placed together may be stamped out of order.
func (tb *table) bet(count int) {
	for range count {
		jitter := time.Duration(rapid.IntRange(0, 3).Draw(tb.t, "jitter")) * time.Second
		bet := row{hash: tb.hash.String(), client: tb.client, nonce: tb.nonce, roll: tb.rollAt(tb.nonce), stake: 1, at: time.Now().Add(tb.skew + jitter)}
		if bet.roll < target {
			bet.payout = 2
		}
		tb.rows = append(tb.rows, bet)
		tb.nonce++
	}
}

// close reveals the seed. Several agents deliver its starts and its reveal, in any order, under a
// key that may be rotated on the way.
func (tb *table) close() {
	bets := int64(tb.nonce)
	if tb.chance("no count") {
		bets = api.Uncounted
	}
	statements := append(slices.Clone(tb.pending), api.Reveal(tb.hash, tb.seed, bets))
	if tb.chance("reordered") {
		statements = rapid.Permutation(statements).Draw(tb.t, "order")
	}
	for _, statement := range statements {
		signer := tb.casino
		if rapid.IntRange(0, 7).Draw(tb.t, "key rotation") == 7 {
			tb.casino = tb.log.Admit(signer.Name())
			tb.log.Register(api.Revoke(signer.Key, api.MaxNumber))
			if statement.Kind != api.KindReveal || tb.chance("new key") {
				signer = tb.casino
			}
		}
		signer.Send(statement)
	}
}

// openCarefully takes a pinned seed up to its first bet.
func (s *session) openCarefully() *table {
	tb := s.open()
	logsStarts := s.chance("starts")
	if logsStarts && s.chance("default client seed") {
		tb.setClientSeed("the site's default")
	}
	tb.setClientSeed(tb.pin())
	if !logsStarts {
		tb.pending = nil
	}
	return tb
}

func (s *session) playCarefully() {
	tb := s.openCarefully()
	tb.bet(rapid.IntRange(1, 20).Draw(s.t, "bets"))
	tb.close()
}

// playCarelessly may import a seed that is in play, and changes the client seed at any time.
func (s *session) playCarelessly() {
	tb := s.newTable()
	tb.client = "imported"
	if s.chance("import") {
		tb.bet(rapid.IntRange(1, 5).Draw(s.t, "bets before the import"))
	}
	tb.setClientSeed(tb.client)
	s.casino.Send(tb.commitment(), tb.pending[0])
	tb.pending = nil
	clients := []string{"lucky", "luckier", " çava 🎲 ", tb.pin()}
	if len(s.rows) > 0 {
		clients = append(clients, s.rows[len(s.rows)-1].client)
	}
	for range rapid.IntRange(0, 4).Draw(s.t, "changes") {
		tb.bet(rapid.IntRange(0, 4).Draw(s.t, "bets"))
		tb.setClientSeed(rapid.SampledFrom(clients).Draw(s.t, "client seed"))
	}
	tb.bet(1)
	tb.pending = slices.DeleteFunc(tb.pending, func(api.Statement) bool { return rapid.IntRange(0, 5).Draw(s.t, "lost") == 5 })
	tb.close()
}

// audit exports the rows in any order, with or without the zone of their times.
func (s *session) audit() *audit.Report {
	layout, zone := time.RFC3339, time.FixedZone("", 3600*rapid.IntRange(-12, 14).Draw(s.t, "zone"))
	if s.chance("local times") {
		layout = time.DateTime
	}
	lines := make([]string, len(s.rows))
	for i, r := range s.rows {
		nonce := fmt.Sprint(r.nonce)
		if r.hash == "" {
			nonce = ""
		}
		lines[i] = fmt.Sprintf("%d,%s,\"%s\",%s,dice,%.2f,%g,under,%g,%g,%s\n", i, r.hash, r.client, nonce, r.roll, target, r.stake, r.payout, r.at.In(zone).Format(layout))
	}
	if s.chance("newest first") {
		slices.Reverse(lines)
	}
	history := audit.New(audit.Options{Log: s.log.Remote, Secret: s.secret, Pins: s.pins})
	history.Read("bets.csv", strings.NewReader("id,hash,client seed,nonce,game,roll,target,direction,stake,payout,time\n"+strings.Join(lines, "")))
	report, err := history.Run(s.t.Context())
	s.must(err)
	return report
}

// worstSingleBet gives each bet to Verify on its own.
func (s *session) worstSingleBet() verify.Ruling {
	worst := verify.Ruling{Grade: verify.GradeProven}
	for _, r := range s.rows {
		hash, err := api.ParseHash(r.hash)
		s.must(err)
		verdict, err := s.judge().Verify(s.t.Context(), verify.Claim{
			Hash: hash, ClientSeed: &r.client, Nonces: &derive.Range{First: r.nonce, Last: r.nonce},
			Expect: []string{fmt.Sprintf("%.2f", r.roll)}, PlayedAt: r.at,
		})
		s.must(err)
		if verdict.Grade < worst.Grade {
			worst = verdict.Ruling
		}
	}
	return worst
}
