// Package release tries the project as a newcomer gets it: from a clone, an archive or a module.
package release

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

// clone returns a clone, by URL, of the files as they are in the working tree.
func clone(t *testing.T) string {
	for _, program := range []string{"git", "make", "curl", "zip"} {
		testenv.Program(t, program)
	}
	if _, err := os.Stat(filepath.Join(testenv.Root(t), ".git")); err != nil {
		testenv.Missing(t, "this is not a git checkout")
	}
	dir := t.TempDir()
	testenv.Bash(t, dir, fmt.Sprintf(`git init -q origin
		git --git-dir=origin/.git --work-tree=%q add -A
		git -C origin -c user.name=test -c user.email=test@seedlog.example commit -qm release
		git clone -q "file://$PWD/origin" seedlog`, testenv.Root(t)))
	return filepath.Join(dir, "seedlog")
}

// readmeCommands returns the README's blocks of commands.
func readmeCommands(t *testing.T) (audit, serve, play string) {
	readme, err := os.ReadFile(filepath.Join(testenv.Root(t), "README.md"))
	logtest.Must(t, err)
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(readme), -1)
	if len(blocks) != 3 {
		t.Fatalf("the README has %d blocks of commands, and this test runs 3", len(blocks))
	}
	return blocks[0][1], blocks[1][1], blocks[2][1]
}

// followREADME starts a log with a command, then plays as the README does.
func followREADME(t *testing.T, dir, start string) string {
	_, _, play := readmeCommands(t)
	out := testenv.Bash(t, dir, fmt.Sprintf(`set -m; export SEEDLOG_LISTEN=%s
		(%s
		) >log.out 2>&1 & server=$!
		trap 'kill -- -$server; wait' EXIT
		until curl -fs http://$SEEDLOG_LISTEN/readyz; do kill -0 $server || { cat log.out; exit 1; }; sleep 0.2; done
		%s
		curl -s http://$SEEDLOG_LISTEN/verify`, testenv.FreeAddress(t), start, play))
	if !strings.Contains(out, "Verdict: proven. The casino had no way to steer your results. 3 of 3 bets") {
		t.Fatalf("the README's commands end with:\n%s", out)
	}
	return out
}

const lacksVerifier = "make build"

func TestREADMEFromAClone(t *testing.T) {
	dir := clone(t)
	audit, serve, _ := readmeCommands(t)
	if out := followREADME(t, dir, serve); strings.Contains(out, lacksVerifier) {
		t.Error("make run serves no verifier")
	}
	out := testenv.Bash(t, dir, `export SEEDLOG_HOME=$PWD/data/player
		echo 5f0c2a91d6e84b37a1c9e02f7b64d853 >revealed.txt
		roll=$(bin/logcli roll --rules stake --game dice --server-seed $(cat revealed.txt) --client-seed mine --nonce 0 | cut -d' ' -f3)
		printf '`+stakeBet+`' $roll >day.json
		zip -q bet-archive.zip day.json
		`+audit+`test -s report.html`)
	if !strings.Contains(out, "Verdict: matches") || !strings.Contains(out, "Stake") {
		t.Errorf("the README's audit gives:\n%s", out)
	}
}

// stakeBet is a day of Stake's archive with one lost bet, less its roll.
const stakeBet = `[{"data": {"id": "bet-0", "iid": "house:9000", "type": "casino", "createdAt": 1700000000000, "gameName": "dice",
	"stateDice": {"result": %s, "target": 97, "condition": "above"}, "amount": 10, "payout": 0, "payoutMultiplier": 0, "currency": "usdt",
	"serverSeedId": "seed-0", "serverSeedHash": "8d203acdfc54dfb474186b4c5491f9c67e74e0680add911a7a5ca9bdd878b47b", "clientSeed": "mine", "nonce": 0}}]`

func TestArchivesAreReproducibleAndRun(t *testing.T) {
	if runtime.GOOS != "linux" {
		testenv.Missing(t, "make dist needs GNU tar")
	}
	const build = "TARGETS=linux/" + runtime.GOARCH + " VERSION=v0.0.0 SOURCE_DATE_EPOCH=1800000000 make -s dist >/dev/null; cat dist/SHA256SUMS"
	checkout := clone(t)
	if first, second := testenv.Bash(t, checkout, build), testenv.Bash(t, clone(t), "umask 077; "+build); first != second {
		t.Errorf("two builds give\n%s%s", first, second)
	}
	elsewhere := t.TempDir()
	version := testenv.Bash(t, elsewhere, fmt.Sprintf(`(cd %q && sha256sum --quiet -c SHA256SUMS)
		mkdir bin && tar -xzf %[1]q/*.tar.gz -C bin --strip-components=1 && cmp bin/seedlog-verifier.html %[1]q/*.html
		cmp bin/api/fairness/seedlog-fairness.js %[1]q/../api/fairness/*.js && test -f bin/examples/python/fairness.py && bin/logcli --version`, filepath.Join(checkout, "dist")))
	if out := followREADME(t, elsewhere, "bin/logd serve"); strings.Contains(out, lacksVerifier) || !strings.Contains(version, "v0.0.0") {
		t.Errorf("the archive has no verifier, or the version %q", version)
	}
}

const outsideProgram = `package main

import (
	"context"
	"fmt"
	"os"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

func main() {
	policy, _ := os.ReadFile(os.Args[1])
	hash, _ := api.ParseHash(os.Args[2])
	log, err := client.New(policy, client.Options{})
	if err != nil {
		panic(err)
	}
	verdict, err := log.Verify(context.Background(), client.Claim{Hash: hash, ClientSeed: new("mine"), Nonces: &client.Range{Last: 2}})
	if err != nil {
		panic(err)
	}
	fmt.Println("verified:", verdict.Checks.Status(false) == client.StatusOK, len(verdict.Rolls), verdict.Seed.Reveal.Seed)
}
`

func TestAnOutsideModuleVerifiesASeed(t *testing.T) {
	log := logtest.Start(t)
	casino := log.Admit("casino")
	seed, hash := logtest.NewSeed()
	casino.Send(casino.Commit(hash, "tag", 0, casino.Publish("classic")))
	casino.Send(api.Start(hash, 0, "tag", "mine"))
	casino.Send(api.Reveal(hash, seed, 3))
	dir := t.TempDir()
	logtest.Must(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(outsideProgram), 0o600))
	out := testenv.Bash(t, dir, fmt.Sprintf(`export CGO_ENABLED=0; cp %q/go.sum .
		go mod init player.example/check
		go mod edit -require github.com/seedlog/seedlog@v0.0.0 -replace github.com/seedlog/seedlog=%[1]q
		go run -mod=mod -trimpath . %q %s
		go list -deps .`, testenv.Root(t), log.Folder.Path(datadir.PolicyFile), hash))
	if !strings.Contains(out, "verified: true 3 "+seed) || strings.Contains(out, "database/sql") || strings.Contains(out, "sigstore") {
		t.Errorf("the program gives:\n%s", out)
	}
}

func TestDocsLinkToWhatExists(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(testenv.Root(t), "docs", "*.md"))
	for _, page := range append(pages, filepath.Join(testenv.Root(t), "README.md"), filepath.Join(testenv.Root(t), "CHANGELOG.md")) {
		text, err := os.ReadFile(page)
		logtest.Must(t, err)
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllSubmatch(text, -1) {
			target := page
			if len(link[1]) > 0 {
				target = filepath.Join(filepath.Dir(page), string(link[1]))
			}
			if _, err := os.Stat(target); err != nil || (len(link[2]) > 0 && !hasHeading(target, link[2])) {
				t.Errorf("%s has the dead link %s", filepath.Base(page), link[0])
			}
		}
	}
}

func hasHeading(page string, anchor []byte) bool {
	text, _ := os.ReadFile(page)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllSubmatch(text, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAll(bytes.ToLower(heading[1]), nil)
		if bytes.Equal(bytes.ReplaceAll(words, []byte(" "), []byte("-")), anchor) {
			return true
		}
	}
	return false
}
