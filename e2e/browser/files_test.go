package browser

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/seedlog/seedlog/internal/beacon/beacontest"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// oneFile builds the verifier as one file, and returns its address.
func oneFile(t testing.TB) string {
	testenv.Program(t, "chromium")
	buildWasm(t)
	path := filepath.Join(t.TempDir(), "verifier.html")
	build := exec.Command("go", "run", "-trimpath", "./internal/web/mksite", "file", path)
	build.Dir = testenv.Root(t)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return "file://" + path
}

// unloggedBets is a CSV of classic dice under the example's seed, with its hash and without the seed.
func unloggedBets(t *testing.T, clientSeed string, first, count uint64) []byte {
	rules, _ := derive.Builtin("classic")
	game, _ := rules.Game("dice")
	roller, err := game.Roller(derive.Inputs{ServerSeed: exampleSeed, ClientSeed: clientSeed})
	logtest.Must(t, err)
	csv := []byte("id,server seed hash,client seed,nonce,result\n")
	for nonce := first; nonce < first+count; nonce++ {
		outcome, err := roller.Roll(nonce)
		logtest.Must(t, err)
		csv = fmt.Appendf(csv, "%d,%s,%s,%[1]d,%[4]s\n", nonce, exampleHash, clientSeed, outcome)
	}
	return csv
}

func zipped(t testing.TB, method uint16, members map[string][]byte) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range members {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: method})
		logtest.Must(t, err)
		_, err = member.Write(content)
		logtest.Must(t, err)
	}
	logtest.Must(t, archive.Close())
	return out.Bytes()
}

func gzipped(t *testing.T, content []byte) []byte {
	var out bytes.Buffer
	packer := gzip.NewWriter(&out)
	_, err := packer.Write(content)
	logtest.Must(t, err)
	logtest.Must(t, packer.Close())
	return out.Bytes()
}

// exports returns a folder with 120 bets from that nonce on, and two files that are no history.
func exports(t *testing.T, clientSeed string, first uint64) string {
	dir := filepath.Join(t.TempDir(), "exports")
	logtest.Must(t, os.MkdirAll(filepath.Join(dir, "days"), 0o700))
	for day := range uint64(120) { // more than a browser lists at once
		logtest.Must(t, os.WriteFile(filepath.Join(dir, "days", fmt.Sprint(day, ".csv")), unloggedBets(t, clientSeed, first+day, 1), 0o600))
	}
	logtest.Must(t, os.WriteFile(filepath.Join(dir, "photo.png"), []byte{0}, 0o600))
	logtest.Must(t, os.WriteFile(filepath.Join(dir, ".hidden.csv"), []byte{0}, 0o600))
	return dir
}

// pick chooses files, or a folder, with one of the page's pickers.
func (b *tab) pick(picker string, paths ...string) {
	b.t.Helper()
	b.forgetAnswer()
	b.do(chromedp.SetUploadFiles(chromedp.CSS(picker), paths))
}

func TestFilesAddUpOnAPageFromDisk(t *testing.T) {
	b := openTab(t)
	b.do(chromedp.EmulateViewport(390, 844))
	b.visit(oneFile(t))
	if shown := b.text(".view:not([hidden]) h2"); !strings.HasPrefix(shown, "Drop your files here") {
		t.Errorf("the page opens on: %s", shown)
	}
	b.inspect("one-file")
	bets := func(first, count uint64) []byte { return unloggedBets(t, exampleClient, first, count) }
	b.add(b.write("archive.zip", zipped(t, zip.Store, map[string][]byte{
		"days/1.csv":            bets(0, 25_000), // which takes several reads
		"days/2.csv.gz":         gzipped(t, bets(25_000, 10)),
		"older.zip":             zipped(t, zip.Deflate, map[string][]byte{"3.csv": bets(25_010, 10)}),
		"__MACOSX/days/._1.csv": {0},
	})))
	b.expect("unchecked", "0 of 25,020 bets", "Rotate your seed")
	b.add(b.write("revealed.txt", []byte("My server seed: "+exampleSeed+"\n")))
	b.expect("ok", "Matches, but not proof", "25,020 of 25,020 bets")

	dir := exports(t, exampleClient, 25_020)
	b.add(dir)
	b.expect("ok", "25,140 of 25,140 bets", "exports/photo.png: passed over")
	b.inspect("one-file-audit")
	b.click(`[aria-label="Remove archive.zip"]`)
	b.expect("ok", "120 of 120 bets")

	b.click(`[aria-label="Clear all files"]`)
	if left := b.text("#held, .answer"); strings.TrimSpace(left) != "" {
		t.Errorf("clearing left: %s", left)
	}
	b.pick("#folder", dir)
	b.expect("unchecked", "0 of 120 bets", "Rotate your seed")
	b.enter("file", "seeds", exampleSeed)
	b.click("form[data-action=file] .submit")
	b.expect("ok", "120 of 120 bets")
	b.pick("#file", b.write("a.csv", bets(0, 2)), b.write("cut.zip", zipped(t, zip.Deflate, map[string][]byte{"b.csv": bets(2, 2)})[:60]))
	b.expect("unchecked", "122 of 122 bets", "cut.zip")
}

func TestAPinOnAPageFromDisk(t *testing.T) {
	address := oneFile(t)
	pin := func(b *tab) (clientSeed string) {
		b.visit(address + "#view=play")
		b.choose("pin", "rules", "classic")
		b.send("pin", "hash", exampleHash)
		b.expect("ok", "Pinned, without a log", "convinces nobody else", "Save your secret")
		clientSeed, _, _ = strings.Cut(b.text(".value code"), "\n")
		return clientSeed
	}
	audit := func(b *tab, clientSeed, want string) {
		b.choose("file", "rules", "classic")
		b.add(b.write("bets.csv", unloggedBets(t, clientSeed, 0, 5)), b.write("seeds.txt", []byte(exampleSeed)))
		b.expect("ok", "Matches, but not proof", want)
	}
	const cameFirst = "the seed came first and was not swapped"

	b := openTab(t)
	clientSeed := pin(b)
	b.inspect("one-file-pin")
	b.visit(address)
	audit(b, clientSeed, cameFirst)
	b.visit(address + link("view", "roll", "rules", "classic", "server_seed", strings.Repeat("5e", 16), "client_seed", clientSeed, "nonce", "0"))
	b.expect("unchecked", "may have swapped the seed")

	forgetful := openTab(t)
	logtest.Must(t, chromedp.Do(forgetful.ctx))
	_, err := chromedp.Call(forgetful.step(), page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: `IDBFactory.prototype.open = () => { throw new DOMException("", "SecurityError"); };`,
	})
	logtest.Must(t, err)
	clientSeed = pin(forgetful)
	forgetful.expect("ok", "gone when you close it")
	audit(forgetful, clientSeed, cameFirst)
	forgetful.visit(address)
	audit(forgetful, clientSeed, "No log was asked")
}

func TestAPageFromDiskChecksBeaconsAndConnectsToNothing(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	t.Cleanup(server.Close)
	b := openTab(t, "Content Security Policy")
	salt := beacontest.Recorded().Signature.String()
	b.visit(oneFile(t) + link("view", "roll", "rules", "duel-crash", "server_seed", strings.Repeat("5e", 32), "salt", salt, "round", "1000"))
	b.expect("note", "The salt is round 1000 of drand quicknet")
	if call[bool](b, `url => fetch(url, {mode: "no-cors"}).then(() => true, () => false)`, server.URL) || requests.Load() > 0 {
		t.Error("the page can connect")
	}
}

func TestALogsPageLeadsAPlayerWhoseCasinoIsInNone(t *testing.T) {
	s, b := startSite(t), openTab(t)
	b.visit(s.Pages + "/verify#view=play")
	b.send("pin", "hash", exampleHash)
	b.expect("unchecked")
	b.click(answered + " a.button")
	b.do(chromedp.WaitVisible(chromedp.CSS("form[data-action=pin] [name=rules]")))
	b.choose("pin", "rules", "classic")
	b.send("pin")
	b.expect("ok", "Pinned, without a log")
	clientSeed, _, _ := strings.Cut(b.text(".value code"), "\n")

	b.add(exports(t, clientSeed, 0), b.write("seeds.gz", gzipped(t, []byte(exampleSeed))))
	b.expect("ok", "the seed came first and was not swapped")
	s.Stop()
	b.click("form[data-action=file] .submit")
	b.expect("unchecked", "This cannot be checked")
	b.forgetAnswer()
	b.click(".answer a.button[href*=file]")
	b.expect("ok", "the seed came first and was not swapped")
	s.demandPrivate(t, exampleHash, clientSeed, exampleSeed)
}
