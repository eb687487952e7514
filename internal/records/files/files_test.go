package files

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player/audit"
	"github.com/seedlog/seedlog/internal/records"
)

const seed = "5f0c2a91d6e84b37a1c9e02f7b64d853"

var hash = fmt.Sprintf("%x", sha256.Sum256([]byte(seed)))

func newReader() *Reader {
	rules, _ := derive.Builtin("classic")
	return &Reader{Audit: audit.New(audit.Options{Rules: rules})}
}

func zipped(t testing.TB, members map[string][]byte) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range members {
		member, err := archive.Create(name)
		logtest.Must(t, err)
		_, err = member.Write(content)
		logtest.Must(t, err)
	}
	logtest.Must(t, archive.Close())
	return out.Bytes()
}

func gzipped(t testing.TB, content []byte) []byte {
	var out bytes.Buffer
	packer := gzip.NewWriter(&out)
	_, err := packer.Write(content)
	logtest.Must(t, err)
	logtest.Must(t, packer.Close())
	return out.Bytes()
}

func diceBot(t *testing.T) []byte {
	path := filepath.Join(t.TempDir(), "db")
	db, err := sql.Open("sqlite", path)
	logtest.Must(t, err)
	_, err = db.Exec(`CREATE TABLE bet (betid, stake, profit, chance, high, lucky, hash, nonce, uid, Client, date datetime); CREATE TABLE seed (hash, server);
		INSERT INTO seed VALUES (?1, ?2);
		INSERT INTO bet VALUES (7, 1e-8, -1e-8, 49.5, 1, 71.71, ?1, 1, 42, 'my-own-seed', '2023-11-14 22:13:20'),
			(8, 1, 1, 49.5, 1, 60, NULL, -1, 42, '', NULL)`, hash, seed)
	logtest.Must(t, err)
	logtest.Must(t, db.Close())
	content, err := os.ReadFile(path)
	logtest.Must(t, err)
	return content
}

var bets = []byte("hash,client,nonce,roll\n" + hash + ",my-own-seed,0,51.17\n")

func TestFolder(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string][]byte{
		"a.CSV": bets, "b.csv.gz": gzipped(t, bets), ".hidden.csv": bets, "notes.txt": []byte("hello"), "photo.png": nil,
		"c.zip": zipped(t, map[string][]byte{"day/1.csv": bets, "__MACOSX/day/._1.csv": {0}, "DiceBot.db": diceBot(t)}),
	} {
		logtest.Must(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	reader := newReader()
	logtest.Must(t, reader.Add(t.Context(), dir))
	report, err := reader.Audit.(*audit.Audit).Run(t.Context())
	logtest.Must(t, err)
	if report.Grade.Status() != 3 || report.Counts != (audit.Counts{Verified: 2, NoSeedData: 1, Repeated: 2}) || len(report.Problems) != 2 {
		t.Errorf("%+v", report)
	}
	if len(report.Findings) != 1 || report.Findings[0].Kind != audit.Unpaid || report.Findings[0].Bet.File != filepath.Join(dir, "c.zip", "DiceBot.db") {
		t.Errorf("findings: %+v", report.Findings)
	}

	if reader.Protect(nil, dir+"/./a.CSV") == nil || reader.Protect(nil, "out", "out") == nil || reader.Protect([]string{""}, "", "", dir+"/new.csv") != nil {
		t.Error("Protect lets a file be overwritten, or refuses a new one")
	}
	if reader.Add(t.Context(), filepath.Join(dir, "absent")) == nil {
		t.Error("a path that is not there passed")
	}
}

func TestUnreadableFileLeavesTheAuditOpen(t *testing.T) {
	packed := gzipped(t, bets)
	for name, content := range map[string][]byte{
		"cut gzip": packed[:len(packed)-6], "cut zip": zipped(t, map[string][]byte{"a.csv": bets})[:40], "deep": gzipped(t, gzipped(t, gzipped(t, packed))),
		"spreadsheet": zipped(t, map[string][]byte{"[Content_Types].xml": nil}), "database": diceBot(t)[:200], "columns": []byte("a,b\n1,2\n"),
	} {
		reader := newReader()
		reader.Audit.(*audit.Audit).AddSeeds(seed)
		reader.AddStream(t.Context(), "good", bytes.NewReader(bets))
		reader.AddStream(t.Context(), name, bytes.NewReader(content))
		report, err := reader.Audit.(*audit.Audit).Run(t.Context())
		if err != nil || report.Grade.Status() != 3 || report.Counts.Verified != 1 || len(report.Problems) != 1 || report.Problems[0].File != name {
			t.Errorf("%s: %+v, %v", name, report, err)
		}
	}
}

func TestAnArchiveMayGrowOnlySoFar(t *testing.T) {
	reader := newReader()
	reader.AddStream(t.Context(), "a.gz", bytes.NewReader(gzipped(t, append(bets, bytes.Repeat([]byte("\n"), 2*freeGrowth)...))))
	report, err := reader.Audit.(*audit.Audit).Run(t.Context())
	logtest.Must(t, err)
	if len(report.Problems) != 1 || !strings.Contains(report.Problems[0].Cause, "times its size") || report.Grade.Status() != 3 {
		t.Errorf("%+v", report.Problems)
	}
}

func TestAListOfSeedsAmongTheFiles(t *testing.T) {
	for _, c := range []struct {
		name, content    string
		status, problems int
	}{
		{"seeds", seed, 0, 0},
		{"seeds.csv", "Server seed\r\n" + seed + "\r\n", 0, 0},
		{"seeds.txt", "\xff\xfe" + strings.Join(strings.Split(seed+"\n", ""), "\x00") + "\x00", 0, 0},
		{"notes.txt", "On 3 May it showed " + seed, 0, 1},
		{"later game.csv", seed + "\nGame #130: " + strings.Repeat("5e", 32) + "\n", 0, 0},
		{"crash points.csv", seed + "\n130 " + strings.Repeat("5e", 32) + " 1.25\n", 3, 1},
		{"seeds.json", `["` + seed + `"]`, 0, 0},
		{"bets with no header.csv", seed + ",mine,1,12.34\n", 3, 1},
		{"too long.csv", seed + "\n" + strings.Repeat(strings.Repeat("x", 1023)+"\n", maxSeedList>>10), 3, 1},
	} {
		reader := newReader()
		reader.AddStream(t.Context(), "bets.csv", bytes.NewReader(bets))
		reader.AddStream(t.Context(), c.name, strings.NewReader(c.content))
		report, err := reader.Audit.(*audit.Audit).Run(t.Context())
		logtest.Must(t, err)
		if int(report.Grade.Status()) != c.status || report.Counts.Verified != 1 || len(report.Problems) != c.problems {
			t.Errorf("%s: %s %v", c.name, report.Line(), report.Problems)
		}
	}
}

// times is a Sink that keeps when the bets were made.
type times []string

func (s *times) Bet(r *records.Record) { *s = append(*s, fmt.Sprint(r.Time, r.TimeHasZone, r.BadTime)) }
func (s *times) Link(uint64, string)   {}
func (s *times) Columns(records.Usage) {}
func (s *times) Seed(string)           {}
func (s *times) BadRow(int, string)    {}

func TestDiceBotsDatesHaveNoZone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "DiceBot.db")
	logtest.Must(t, os.WriteFile(path, diceBot(t), 0o600))
	var got times
	logtest.Must(t, readDiceBot(t.Context(), path, records.Options{}, &got))
	if fmt.Sprint(got) != "[1700000000 false false 0 false false]" {
		t.Error(got)
	}
}

// FuzzAddStream reads archives and lists of seeds. Whatever they hold, the good file beside them is audited.
func FuzzAddStream(f *testing.F) {
	f.Add(gzipped(f, zipped(f, map[string][]byte{"day/1.csv": bets, "seeds.txt": []byte(seed)})))
	f.Add([]byte(`["` + seed + `"]`))
	f.Fuzz(func(t *testing.T, content []byte) {
		reader := newReader()
		reader.AddStream(t.Context(), "first", bytes.NewReader(content))
		reader.AddStream(t.Context(), "bets.csv", bytes.NewReader(bets))
		report, err := reader.Audit.(*audit.Audit).Run(t.Context())
		if err != nil || report.Records == 0 {
			t.Errorf("%+v, %v", report, err)
		}
	})
}
