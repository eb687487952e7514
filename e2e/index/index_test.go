// Package index_test holds a real log's index against its specification.
package index_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

func fetch(t *testing.T, l *logtest.Log, path string) *api.Bundle {
	t.Helper()
	text, err := l.Remote.Fetch(t.Context(), path, nil)
	logtest.Must(t, err)
	bundle, err := api.ParseBundle(text)
	logtest.Must(t, err)
	return bundle
}

func cover(t *testing.T, l *logtest.Log) { fetch(t, l, fmt.Sprint("v1/head?covering=", api.MaxNumber)) }

// playChain commits a chain, and reveals so many of its links, a full batch at a time.
func playChain(casino *logtest.Operator, length int) api.Hash {
	rules, _ := derive.Builtin("stake-crash")
	links := make([]api.Hash, length+1)
	links[length] = api.Hash{byte(length)}
	for position := length; position > 0; position-- {
		links[position-1] = rules.Envelope().Commit.Walk(links[position], 1)
	}
	statements := []api.Statement{casino.Commit(links[0], "crash", 0, casino.Publish("stake-crash")), api.StartSalted(links[0], 1, "salt")}
	for position := 1; position <= length; position++ {
		statements = append(statements, api.Reveal(links[0], links[position].String(), int64(position)))
	}
	for batch := range slices.Chunk(statements, api.MaxStatements) {
		casino.Send(batch...)
	}
	return links[0]
}

func TestASecondImplementationAgrees(t *testing.T) {
	python, l := testenv.Program(t, "python3"), logtest.Start(t)
	run := func(args ...string) (string, error) {
		out, err := exec.Command(python, append([]string{"testdata/complete.py"}, args...)...).CombinedOutput()
		return strings.Join(strings.Fields(string(out)), " "), err
	}
	casino, rival := l.Admit("casino"), l.Admit("rival")
	rules := casino.Publish("classic")
	rival.Publish("classic")
	casino.Send(api.Vouch(l.NewKey("casino").Key))
	playChain(casino, 150)
	var hashes []api.Hash
	var reveal api.Statement
	for n := range 1400 {
		seed, hash := logtest.NewSeed()
		commit := casino.Commit(hash, fmt.Sprint(n%7), uint64(n/7), rules)
		statements := []api.Statement{commit, api.Start(hash, 0, "tag", "client"), commit}
		if n > 0 {
			statements = append(statements, reveal)
		}
		casino.Send(statements...)
		hashes, reveal = append(hashes, hash), api.Reveal(hash, seed, 1)
		if n%600 == 0 {
			cover(t, l)
		}
	}
	rival.Send(rival.Commit(hashes[0], "copy", 0, rules))
	cover(t, l)

	for want, args := range map[string][]string{
		"4 runs":                     {"rebuild", l.URL},
		"commit start commit reveal": {"seed", l.URL, "casino", hashes[0].String()},
		"commit start commit":        {"seed", l.URL, "casino", hashes[1399].String()},
		"commit":                     {"seed", l.URL, "rival", hashes[0].String()},
		"":                           {"seed", l.URL, "rival", hashes[700].String()},
	} {
		if got, err := run(args...); got != want || err != nil {
			t.Errorf("%v gives %q (%v), want %q", args, got, err, want)
		}
	}

	dropping := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		bundle := fetch(t, l, r.URL.RequestURI()[1:])
		bundle.Entries = slices.DeleteFunc(bundle.Entries, func(e api.Inclusion) bool {
			return strings.Contains(string(e.Entry), "reveal "+hashes[700].String())
		})
		_, _ = w.Write(bundle.Marshal())
	}))
	defer dropping.Close()
	if got, err := run("seed", dropping.URL, "casino", hashes[700].String()); err == nil || !strings.Contains(got, "an entry is left out") {
		t.Errorf("an answer without the reveal gives %q", got)
	}
}

func TestAChainWith100000RevealsHasASmallAnswer(t *testing.T) {
	l := logtest.Start(t)
	hash := playChain(l.Admit("casino"), 100_000)
	cover(t, l)
	for _, query := range []string{"", "&operator=casino"} {
		bundle := fetch(t, l, "v1/seeds/"+hash.String()+"?complete=true"+query)
		if size := len(bundle.Marshal()); bundle.Index == nil || size > 40<<10 {
			t.Errorf("the answer has %d entries and %d bytes, and the proof %v", len(bundle.Entries), size, bundle.Index != nil)
		}
	}
}
