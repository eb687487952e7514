package verifier_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/web/verifier"
)

// A published worked example of the classic dice formula.
const (
	exampleSeed   = "b7e3c91f4a2d8e6015f9c3a7d4e8b2f6"
	exampleHash   = "7ada29d216a1cf6cca75a5849c603173135d74fd707eb8f2ffa83773e971ee52"
	exampleClient = "shattered-demo-42"
	examplePolicy = "log example.com/foo+530d903a+AekyeRrm56hApGFkyQR4ZCbV54Id2LKaANYcrnKv3U2k\nquorum none\n"
)

type memory map[string][]byte

func (m memory) Get(key string) ([]byte, error)     { return m[key], nil }
func (m memory) Put(key string, value []byte) error { m[key] = value; return nil }

func (m memory) Add(key string, value []byte) error {
	if m[key] == nil {
		m[key] = value
	}
	return nil
}

func (m memory) Values(prefix string) (values [][]byte, _ error) {
	for key, value := range m {
		if strings.HasPrefix(key, prefix) {
			values = append(values, value)
		}
	}
	return values, nil
}

func transport(ctx context.Context, url string, body []byte) (remote.Answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, bytes.NewReader(body))
	if err != nil {
		return remote.Answer{}, err
	}
	if body != nil {
		request.Method = http.MethodPost
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return remote.Answer{}, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return remote.Answer{Status: response.StatusCode, Body: body}, err
}

type player struct {
	*verifier.Verifier
	t testing.TB
}

func newPlayer(t testing.TB, policy []byte, store memory) player {
	v, err := verifier.New(verifier.Config{Policy: policy, Transport: transport, Store: store})
	logtest.Must(t, err)
	return player{v, t}
}

// gets demands an answer's state, and texts anywhere in it.
func (p player) gets(request verifier.Request, state verifier.State, texts ...string) *verifier.Answer {
	p.t.Helper()
	answer := p.Do(p.t.Context(), request)
	whole, err := json.Marshal(answer)
	logtest.Must(p.t, err)
	if answer.State != state {
		p.t.Fatalf("want the state %s, got %s", state, whole)
	}
	for _, text := range texts {
		if !bytes.Contains(whole, []byte(text)) {
			p.t.Errorf("want %q in %s", text, whole)
		}
	}
	return answer
}

func form(action string, pairs ...string) verifier.Request {
	request := verifier.Request{Action: action, Fields: verifier.Fields{}}
	for i := 0; i < len(pairs); i += 2 {
		request.Fields[pairs[i]] = pairs[i+1]
	}
	return request
}

func file(content string, pairs ...string) verifier.Request {
	request := form("file", pairs...)
	request.Files = []verifier.File{{Name: "file", Content: io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))}}
	return request
}

func playExample(t *testing.T) (*logtest.Log, *logtest.Operator, player) {
	l := logtest.Start(t)
	casino := l.Admit("casino.example")
	hash, _ := api.ParseHash(exampleHash)
	casino.Send(casino.Commit(hash, "tag", 0, casino.Publish("classic")), api.Start(hash, 0, "tag", exampleClient))
	casino.Send(api.Reveal(hash, exampleSeed, 500))
	return l, casino, newPlayer(t, l.PolicyText, memory{})
}

func TestWhatALinkSaysIsNotThePlayersWord(t *testing.T) {
	_, _, p := playExample(t)
	bet := form("check", "hash", exampleHash, "tag", "tag", "client_seed", exampleClient, "nonce", "38", "expect", "97.86")
	p.gets(bet, verifier.OK, `"id":"channel","state":"proven"`)
	bet.Linked = []string{"tag", "expect"}
	p.gets(bet, verifier.OK, `"id":"channel","state":"open"`, `"id":"link","state":"open"`)
}

func TestAProofOfAbsenceIsNotGreen(t *testing.T) {
	l, _, p := playExample(t)
	absence, _, err := (&verify.Judge{Log: l.Remote}).ProveAbsent(t.Context(), "casino.example", api.Hash{1})
	logtest.Must(t, err)
	text, err := json.MarshalIndent(absence, "", " ")
	logtest.Must(t, err)
	p.gets(file(string(text)), verifier.Note, "This hash was not logged", "As of ")
	p.gets(file(strings.Replace(string(text), absence.Hash.String(), exampleHash, 1)), verifier.Unchecked, "leaves out entry")
}

func TestMessagesNameFieldsAndNotFlags(t *testing.T) {
	_, _, p := playExample(t)
	p.gets(form("check", "hash", exampleHash, "nonce", "1"), verifier.BadInput, "under “Client seed”")
	p.gets(form("check", "hash", exampleHash, "expect", "1"), verifier.BadInput, "under “Nonce”")
	p.gets(form("check", "hash", exampleSeed), verifier.BadInput, "64 hex digits")
	p.gets(form("roll", "rules", "stake", "server_seed", exampleSeed), verifier.BadInput, "Which game", `"name":"mines"`)
	for _, check := range p.gets(form("check", "hash", exampleHash), verifier.OK).Checks {
		if strings.Contains(check.Next, "logcli") {
			t.Errorf("the page says: %s", check.Next)
		}
	}
}

func TestARollThatDiffersIsNeverLeftOut(t *testing.T) {
	_, _, p := playExample(t)
	var results []string
	for _, nonces := range []string{"0-99", "100-199"} {
		for _, roll := range p.gets(form("check", "hash", exampleHash, "client_seed", exampleClient, "nonce", nonces), verifier.OK).Rolls {
			results = append(results, roll.Text)
		}
	}
	results[150] = results[0]
	answer := p.gets(form("check", "hash", exampleHash, "client_seed", exampleClient, "nonce", "0-199", "expect", strings.Join(results, ", ")), verifier.Failed)
	if *answer.Rolls[0].Nonce != 150 || len(answer.Rolls) != 100 || answer.MoreRolls != 100 {
		t.Errorf("the first of %d and %d more rolls has nonce %d", len(answer.Rolls), answer.MoreRolls, *answer.Rolls[0].Nonce)
	}
}

func TestWithoutALogNothingComesOutProven(t *testing.T) {
	p := newPlayer(t, []byte(examplePolicy), nil)
	dice := func(pairs ...string) verifier.Request {
		return form("roll", append([]string{"rules", "classic", "server_seed", exampleSeed, "client_seed", exampleClient, "nonce", "38"}, pairs...)...)
	}
	p.gets(dice("hash", exampleHash, "expect", "97.86"), verifier.OK, `"grade":"matches"`, "No log was asked")
	p.gets(dice("expect", "97.86"), verifier.Note, "checked no commitment")
	p.gets(dice("expect", "97.85"), verifier.Failed)
	p.gets(dice("client_seed", "", "expect", "97.86"), verifier.BadInput)
	p.gets(dice("hash", exampleHash, "server_seed", exampleHash), verifier.BadInput)
	if answer := p.gets(dice("hash", exampleHash, "server_seed", exampleSeed+" "), verifier.Unchecked, "space"); answer.Rolls != nil {
		t.Error("a seed that does not open its hash gave rolls")
	}
	link, _ := api.ParseHash(exampleHash)
	terminating := api.Hash(derive.Text.Walk(link, 9))
	p.gets(form("roll", "rules", "bustabit-v2", "server_seed", exampleHash, "salt", "salt", "hash", terminating.String()), verifier.OK, `"grade":"matches"`, "in 9 links")
}

func TestEvidenceOfAWrongIsNeverGreen(t *testing.T) {
	_, casino, p := playExample(t)
	p.gets(file(p.gets(form("check", "hash", exampleHash), verifier.OK).Downloads[0].Text), verifier.OK, "file is authentic")
	_, hash := logtest.NewSeed()
	wrong, _ := logtest.NewSeed()
	casino.Send(casino.Commit(hash, "tag", 1, casino.Publish("stake")), api.Reveal(hash, wrong, 1))
	p.gets(file(p.gets(form("check", "hash", hash.String()), verifier.Failed).Downloads[0].Text), verifier.Failed, "proves a finding", "does not match its hash")
}

func TestAuditsAndTheirFiles(t *testing.T) {
	l, _, p := playExample(t)
	p.gets(form("results"), verifier.BadInput)
	rows := fmt.Sprintf("hash;client seed;Zug;result\n%[1]s;%[2]s;0;75.65\n%[1]s;%[2]s;2;11.11\n", exampleHash, exampleClient)
	p.gets(file(rows), verifier.Unchecked, "under “Columns”")
	p.gets(file(rows, "columns", "nonce=Zug"), verifier.Failed, "44.16", "nonce 1 would have rolled, as dice: 73.05")
	p.gets(form("results"), verifier.Note, "mismatch")
	dispute := p.gets(form("dispute"), verifier.Note).Downloads[0].Text
	l.Stop()
	p.gets(file(dispute), verifier.Unchecked, "player's own record", "wrong result")
	p.gets(file(rows, "columns", "nonce=Zug", "rules", "classic", "seeds", exampleSeed, "offline", "on"), verifier.Failed, "44.16", "No log")
}

func TestAPageWithNoLog(t *testing.T) {
	p := newPlayer(t, nil, memory{})
	p.gets(form("pin", "hash", exampleHash), verifier.BadInput, "under “Casino or rules”")
	p.gets(form("pin", "hash", exampleHash, "rules", "classic"), verifier.OK, "Pinned, without a log")
	p.gets(form("pins"), verifier.Note, "with no log, under classic", "view=roll")
	p.gets(form("check", "hash", exampleHash), verifier.BadInput, "trusts no log")

	request := file(fmt.Sprintf("server seed,client seed,nonce,result\n%s,%s,0,75.65\n", exampleSeed, exampleClient), "rules", "classic")
	p.gets(request, verifier.OK, "You pinned this hash")
	request.Files, request.Earlier = append(request.Files, file(api.ReceiptHeader).Files...), 1
	if !p.gets(request, verifier.BadInput, "cannot check receipts").Apart {
		t.Error("the receipt would stay among the history's files")
	}
}

func TestAPinWithoutItsFormatOpens(t *testing.T) {
	l, casino, _ := playExample(t)
	_, hash := logtest.NewSeed()
	receipt := casino.Send(casino.Commit(hash, "tag", 1, casino.Publish("stake")))
	stored, err := json.Marshal(verify.Pin{Operator: "casino.example", Hash: hash, Receipt: receipt})
	logtest.Must(t, err)
	newPlayer(t, l.PolicyText, memory{"pin/" + hash.String(): stored}).gets(form("pins"), verifier.Note, hash.String())
}

func TestAReplacedSecretIsKept(t *testing.T) {
	p := newPlayer(t, []byte(examplePolicy), memory{})
	p.gets(form("export"), verifier.Note, "no secret yet")
	first, second := verify.NewSecret(), verify.NewSecret()
	p.gets(form("import", "secret", first.Export()), verifier.Note)
	p.gets(form("import", "secret", second.Export(), "replace", "on"), verifier.Note)
	p.gets(form("tag", "operator", "casino.example"), verifier.Note, second.Tag("casino.example"))
	p.gets(form("export"), verifier.Note, first.Export(), second.Export())
}

func TestARolledBackLogIsNoticed(t *testing.T) {
	l, casino, _ := playExample(t)
	store := memory{}
	_, hash := logtest.NewSeed()
	old, err := transport(t.Context(), l.URL+"/v1/seeds/"+exampleHash, nil)
	logtest.Must(t, err)
	casino.Send(casino.Commit(hash, "tag", 1, casino.Publish("stake")))
	p := newPlayer(t, l.PolicyText, store)
	p.gets(form("pin", "hash", hash.String()), verifier.OK)
	p.gets(form("pins"), verifier.Note, hash.String())

	stale := func(ctx context.Context, url string, body []byte) (remote.Answer, error) {
		if strings.Contains(url, "/v1/seeds/") {
			return old, nil
		}
		return transport(ctx, url, body)
	}
	later, err := verifier.New(verifier.Config{Policy: l.PolicyText, Store: store, Transport: stale})
	logtest.Must(t, err)
	player{later, t}.gets(form("check", "hash", exampleHash), verifier.Unchecked, "rolled back")
}

func TestTheDemonstrationKeepsItsKeySealed(t *testing.T) {
	p := newPlayer(t, []byte(examplePolicy), nil)
	p.gets(form("demo", "move", "seal"), verifier.Note)
	p.gets(form("demo", "move", "reveal"), verifier.BadInput)
	sealed, _ := json.Marshal(p.gets(form("demo", "move", "roll"), verifier.Note))
	if key := p.gets(form("demo", "move", "reveal"), verifier.OK).Table.Key; bytes.Contains(sealed, []byte(key)) {
		t.Error("a roll gave the key away")
	}
	for range 100 { // one forged roll in 36 would be the true one, were it not drawn again
		p.gets(form("demo", "move", "fake-roll"), verifier.Failed)
	}
	p.gets(form("demo", "move", "honest"), verifier.OK)
}

func FuzzForm(f *testing.F) {
	f.Add("0-2", "75.65; 73.05; 44.16;", "3")
	f.Add("7", "[1, 2, 3]", "")
	p := newPlayer(f, []byte(examplePolicy), nil)
	f.Fuzz(func(t *testing.T, nonce, expect, mines string) {
		answer := p.Do(t.Context(), form("roll", "rules", "stake", "game", "mines", "server_seed", exampleSeed, "client_seed", "mine", "nonce", nonce, "expect", expect, "param.mines", mines))
		if answer.State == verifier.OK || answer.Headline == "" {
			t.Errorf("got %+v", answer)
		}
	})
}

func TestAPageFollowsASeedIntoTheSuccessor(t *testing.T) {
	old, next := logtest.Start(t), logtest.Start(t)
	casino := old.Admit("casino.example")
	hash, _ := api.ParseHash(exampleHash)
	commit := casino.Commit(hash, "tag", 0, casino.Publish("classic"))
	casino.Send(commit)
	old.Freeze(next)
	moved := next.Readmit(casino)
	moved.Publish("classic")
	moved.Send(commit)
	moved.Send(api.Reveal(hash, exampleSeed, 500))

	check := form("check", "hash", exampleHash)
	newPlayer(t, old.PolicyText, memory{}).gets(check, verifier.Unchecked, next.URL+"/verify")
	both := newPlayer(t, logtest.PolicyOf(next, old), memory{})
	both.gets(check, verifier.OK, " of "+old.Origin, " of "+next.Origin)
	both.gets(form("offer"), verifier.Note, "no newer policy")
	elsewhere := bytes.Replace(next.PolicyText, []byte(next.URL), []byte(next.URL+"/."), 1)
	v, err := verifier.New(verifier.Config{Policy: elsewhere, LogURL: next.URL, Transport: transport, Store: memory{}})
	logtest.Must(t, err)
	player{v, t}.gets(form("offer"), verifier.Note, "offers a newer policy", "at "+next.URL)
}
