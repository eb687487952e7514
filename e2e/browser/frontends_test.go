package browser

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// frontEnds is one player, with one secret, at every place that gives a verdict.
type frontEnds struct {
	t      *testing.T
	log    *logtest.Log
	logcli string
	home   string
	secret *client.Secret
	pins   map[api.Hash]*client.Pin
	tab    *tab // nil without Chromium
}

func newFrontEnds(t *testing.T, log *logtest.Log) *frontEnds {
	f := &frontEnds{t: t, logcli: testenv.Build(t, "./cmd/logcli"), home: t.TempDir(), secret: client.NewSecret(), pins: map[api.Hash]*client.Pin{}}
	if _, err := exec.LookPath("chromium"); err != nil {
		t.Run("in Chromium", func(t *testing.T) { testenv.Program(t, "chromium") })
		f.log = log
	} else {
		site := siteOf(t, log)
		f.log, f.tab = site.Log, openTab(t)
		f.tab.visit(site.Pages + "/verify")
		f.page("play", "import", map[string]string{"secret": f.secret.Export()})
	}
	f.run("trust", f.file("policy", string(f.log.PolicyText)))
	f.run("secret", "import", f.file("secret", f.secret.Export()))
	return f
}

func (f *frontEnds) file(name, content string) string {
	path := filepath.Join(f.t.TempDir(), name)
	logtest.Must(f.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// run returns what logcli prints, with its diagnostics unless it prints JSON, and its status.
func (f *frontEnds) run(args ...string) (string, int) {
	cmd := exec.Command(f.logcli, args...)
	cmd.Env = append(os.Environ(), "SEEDLOG_HOME="+f.home)
	output := cmd.CombinedOutput
	if args[len(args)-1] == "--json" {
		output = cmd.Output
	}
	text, err := output()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		logtest.Must(f.t, err)
	}
	return string(text), cmd.ProcessState.ExitCode()
}

var statuses = map[client.Grade]int{client.GradeProven: 0, client.GradeMatches: 0, client.GradeUnproven: 3, client.GradeFailed: 1}

// command demands a grade of logcli: in its last line, in its JSON and as its status. It returns the JSON.
func (f *frontEnds) command(want client.Grade, args ...string) (fields map[string]any) {
	f.t.Helper()
	text, status := f.run(args...)
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if !strings.HasPrefix(lines[len(lines)-1], "Verdict: "+string(want)+". ") || status != statuses[want] {
		f.t.Errorf("logcli %s: status %d, want %s:\n%s", args[0], status, want, text)
	}
	if strings.Contains(text, "verified") {
		f.t.Errorf("logcli %s says verified:\n%s", args[0], text)
	}
	wantStrict := statuses[want]
	if want == client.GradeMatches {
		wantStrict = 3
	}
	text, status = f.run(append(args, "--strict", "--json")...)
	if err := json.NewDecoder(strings.NewReader(text)).Decode(&fields); err != nil || fields["grade"] != string(want) || status != wantStrict {
		f.t.Errorf("logcli %s --strict --json: status %d, want %s:\n%s", args[0], status, want, text)
	}
	return fields
}

// shown is what the page answered.
type shown struct{ Grade, Tone, Text string }

// page fills a form in as if by hand, and sends it. The fields "game", "param.NAME" and "file" are special.
func (f *frontEnds) page(view, action string, fields map[string]string) shown {
	return call[shown](f.tab, `async (view, action, fields) => {
		const waitFor = `+waitFor+`;
		const section = document.querySelector("[data-view=" + view + "]"), form = section.querySelector("form[data-action=" + action + "]");
		document.querySelectorAll(".view").forEach(other => other.hidden = other !== section);
		`+clearFiles+`;
		form.reset();
		form.querySelectorAll("[data-extra]").forEach(extra => extra.remove());
		for (const [name, value] of Object.entries(fields)) {
			let field = form.elements.namedItem(name);
			if (name === "file") {
				const dropped = new DataTransfer();
				dropped.items.add(new File([value], "file"));
				form.querySelector("#file").files = dropped.files;
				continue;
			}
			if (name === "game" || name.startsWith("param.")) { // the page offers these only once it knows the rules
				field = form.appendChild(Object.assign(document.createElement("input"), {name}));
				field.dataset.extra = "";
			}
			field.disabled = false;
			field.value = value;
			if (field.type === "checkbox") field.checked = true;
		}
		form.noValidate = true;
		if (fields.file) form.querySelector("#file").dispatchEvent(new Event("input", {bubbles: true}));
		else form.requestSubmit();
		const answer = await waitFor("[data-view=" + view + "] .answer[data-state]");
		return {Grade: answer.dataset.grade, Tone: answer.querySelector(".verdict").classList[2], Text: answer.innerText};
	}`, view, action, fields)
}

var tones = map[client.Grade]string{client.GradeProven: "good", client.GradeMatches: "plain", client.GradeUnproven: "open", client.GradeFailed: "bad"}

func (f *frontEnds) browser(want client.Grade, view, action string, fields map[string]string) shown {
	f.t.Helper()
	if f.tab == nil {
		return shown{}
	}
	got := f.page(view, action, fields)
	if got.Grade != string(want) || got.Tone != tones[want] || strings.Contains(got.Text, "logcli") || strings.Contains(got.Text, "verified") {
		f.t.Errorf("the page's %s: want %s, got %+v", action, want, got)
	}
	return got
}

func (f *frontEnds) claim(hash api.Hash) client.Claim {
	claim := client.Claim{Hash: hash, Secret: f.secret, Pin: f.pins[hash]}
	for _, pin := range f.pins {
		claim.OtherPins = append(claim.OtherPins, pin)
	}
	return claim
}

// pin pins a hash everywhere, and returns the one client seed that all of them give.
func (f *frontEnds) pin(want client.Grade, hash api.Hash) string {
	f.t.Helper()
	verdict, pin, err := f.log.Client.Pin(f.t.Context(), f.claim(hash))
	logtest.Must(f.t, err)
	if pin != nil {
		f.pins[hash] = pin
	}
	printed, _ := f.command(want, "pin", hash.String())["client_seed"].(string)
	page := f.browser(want, "play", "pin", map[string]string{"hash": hash.String()})
	if offered := regexp.MustCompile(`Client seed\s+(\w+)`).FindStringSubmatch(page.Text); f.tab != nil && append(offered, "", "")[1] != printed {
		f.t.Errorf("logcli gives the client seed %q, and the page: %s", printed, page.Text)
	}
	if verdict.Grade != want || verdict.ClientSeed != printed {
		f.t.Errorf("the Go client's Pin: want %s and %q, got %+v", want, printed, verdict)
	}
	return printed
}

// record is what a player has of one seed. An empty field is one that they lack.
type record struct {
	hash                  api.Hash
	tag, rules            string // that they type in
	seed, client, salt    string
	game, param           string // the parameter as NAME=VALUE
	first                 uint64
	results               []string
	at                    time.Time
	unlogged              bool
	history               func(rows []string) []string // changes the export in a way that only an audit can see
	earlier               *record                      // bets under another seed, which the export holds too
	isHashless, isPayable bool
}

func (r record) nonces() derive.Range {
	return derive.Range{First: r.first, Last: r.first + uint64(len(r.results)) - 1}
}

func (r record) playedAt() string {
	if r.at.IsZero() {
		return ""
	}
	return r.at.UTC().Format(time.RFC3339)
}

const exportHeader = "id,hash,server seed,client seed,salt,game,params,nonce,result,time,target,direction,stake,payout"

// export is the record as the casino's CSV. Dice bets are on a roll under 49.5.
func (r record) export() string {
	var rows []string
	for i, result := range r.results {
		hash, terms := r.hash.String(), ",,,"
		if r.isHashless {
			hash = ""
		}
		if r.isPayable {
			terms = "49.5,under,1,0"
			if isWin(result) {
				terms = "49.5,under,1,2"
			}
		}
		nonce := r.first + uint64(i)
		rows = append(rows, fmt.Sprintf("b%d,%s,%s,%s,%s,%s,%s,%[1]d,%[8]s,%s,%s", nonce, hash, r.seed, r.client, r.salt, r.game, r.param, result, r.playedAt(), terms))
	}
	if r.history != nil {
		rows = r.history(rows)
	}
	if r.earlier != nil {
		return r.earlier.export() + strings.Join(rows, "\n") + "\n"
	}
	return exportHeader + "\n" + strings.Join(rows, "\n") + "\n"
}

func isWin(roll string) bool { return len(roll) < len("49.50") || roll < "49.50" }

// flags returns the pairs of flag and value whose value is not empty.
func flags(pairs ...string) (args []string) {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			args = append(args, "--"+pairs[i], pairs[i+1])
		}
	}
	return args
}

// demand gives a record to every front end that can take it.
func (f *frontEnds) demand(want client.Grade, r record) {
	f.t.Helper()
	f.demandOfAudits(want, r)
	if r.history != nil || r.isHashless {
		return
	}
	expect := strings.Join(r.results, ";")
	bet := flags("server-seed", r.seed, "client-seed", r.client, "salt", r.salt, "game", r.game, "param", r.param,
		"nonce", r.nonces().String(), "expect", expect, "rules", r.rules)
	f.command(want, append(append([]string{"verify", r.hash.String()}, bet...), flags("tag", r.tag, "played-at", r.playedAt())...)...)

	claim := f.claim(r.hash)
	claim.Tag, claim.ServerSeed, claim.Salt, claim.Game, claim.Expect, claim.PlayedAt = r.tag, r.seed, r.salt, r.game, r.results, r.at
	claim.Nonces, claim.Params = new(client.Range(r.nonces())), map[string]string{}
	fields := map[string]string{
		"hash": r.hash.String(), "server_seed": r.seed, "client_seed": r.client, "salt": r.salt, "game": r.game,
		"nonce": r.nonces().String(), "expect": expect, "rules": r.rules,
	}
	if name, value, found := strings.Cut(r.param, "="); found {
		claim.Params[name], fields["param."+name] = value, value
	}
	if r.client != "" {
		claim.ClientSeed = &r.client
	}
	if rules, builtin := derive.Builtin(r.rules); builtin {
		claim.Rules = rules.ID()
	} else {
		claim.Rules, _ = api.ParseHash(r.rules)
	}
	if verdict, err := f.log.Client.Verify(f.t.Context(), claim); err != nil || verdict.Grade != want {
		f.t.Errorf("the Go client's Verify: want %s, got %+v, %v", want, verdict, err)
	}
	if r.unlogged {
		f.command(want, append([]string{"roll", "--hash", r.hash.String()}, bet...)...)
		f.browser(want, "roll", "roll", fields)
	}
	fields["tag"], fields["played_at"] = r.tag, r.playedAt()
	f.browser(want, "check", "check", fields)
}

func (f *frontEnds) demandOfAudits(want client.Grade, r record) {
	f.t.Helper()
	report := f.file("report.html", "")
	args := append([]string{"audit", f.file("bets.csv", r.export()), "--html", report}, flags("tag", r.tag, "rules", r.rules)...)
	fields := map[string]string{"file": r.export(), "tag": r.tag, "accept": r.rules}
	if r.unlogged {
		args, fields["rules"], fields["offline"] = append(args, "--offline"), r.rules, "on"
	}
	f.command(want, args...)
	f.browser(want, "file", "file", fields)
	html, err := os.ReadFile(report)
	if banner := fmt.Sprintf(`verdict %s" data-grade="%s"`, tones[want], want); err != nil || !strings.Contains(string(html), banner) {
		f.t.Errorf("the HTML report lacks %s: %v", banner, err)
	}
}

// check gives a file to logcli check and to the page, which shows proof of a wrong in red.
func (f *frontEnds) check(want client.Grade, isWrongdoing bool, content string) {
	f.t.Helper()
	if fields := f.command(want, "check", f.file("evidence", content)); fields["wrongdoing"] != isWrongdoing {
		f.t.Errorf("logcli check: %v", fields)
	}
	if f.tab == nil {
		return
	}
	tone := cmp.Or(map[bool]string{true: "bad"}[isWrongdoing], tones[want])
	if got := f.page("file", "file", map[string]string{"file": content}); got.Grade != string(want) || got.Tone != tone {
		f.t.Errorf("the page: want %s and %s, got %+v", want, tone, got)
	}
}
