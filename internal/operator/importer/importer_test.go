package importer

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/logtest"
)

func secret(i int) string   { return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, i))) }
func hashOf(i int) api.Hash { return sha256.Sum256([]byte(secret(i))) }

// read puts seeds and hashes in place of S0, H0 and so on.
func read(t testing.TB, text string) (*File, error) {
	classic, err := client.LoadRules("classic")
	logtest.Must(t, err)
	return Read(strings.NewReader(filled(text)), Options{Rules: classic, Check: func(client.LiveSeed) error { return nil }})
}

func filled(text string) string {
	for i := range 4 {
		text = strings.NewReplacer(fmt.Sprint("S", i), secret(i), fmt.Sprint("H", i), hashOf(i).String()).Replace(text)
	}
	return text
}

const clean = "tag,hash,client_seed,nonce\nzoë,H0, x y,1200\nzoë,H1,,\nb,H2,,0\n"

func TestEveryFormGivesTheSameSeeds(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(filled(clean))
	want := []seed{{hash: hashOf(0), tag: "zoë", input: " x y", nonce: 1200}, {hash: hashOf(1), tag: "zoë", seq: 1}, {hash: hashOf(2), tag: "b"}}
	for name, text := range map[string]string{
		"clean":       clean,
		"UTF-16":      utf16,
		"spreadsheet": "\ufeffLive seeds\r\n\r\nTag;Server Seed Hash;Client Seed;Nonce;Note\r\nzoë;H0;\" x y\";1,200;a\r\n;;;;\r\nzoë; 0xH1 ;NULL;;\r\nb;H2;;;\r\nTotal;;;;3\r\n",
		"live seeds":  "tag\tserver_seed\tclientSeed\tnonce\tnext_server_seed\nzoë\tS0\t x y\t1200\tS1\nb\tS2\t\t\t\n",
		"reordered":   "tag,seq,hash,seed,client_seed,nonce,rules\nzoë,1,H1,S1,,,Classic\nzoë,0,H0,, x y,1200,\nb,0,H2,,,,classic\n",
		"JSON Lines":  `{"tag":"zoë","hash":"H0","clientSeed":" x y","nonce":1200,"nextHash":"H1"}` + "\n\n" + `{"tag":"b","hash":"H2","nonce":null,"x":{}}`,
		"JSON array":  ` [{"tag":"zo\u00eb","seed":"S0","client_seed":" x y","nonce":"1200"}, {"tag":"zoë","hash":"H1"}, {"tag":"b","hash":"H2"}]`,
	} {
		file, err := read(t, text)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		for i := range file.seeds {
			file.seeds[i].line, file.seeds[i].rules = 0, nil
		}
		if !reflect.DeepEqual(file.seeds, want) || file.Channels != 2 || file.Started != 1 {
			t.Errorf("%s: %+v", name, file)
		}
	}
}

func TestBadFilesAreNamedAndQuoteNoSeed(t *testing.T) {
	for text, want := range map[string]string{
		"":                                            "empty",
		"tag,hash\n":                                  "no seed",
		"a,S0\nb,S1\n":                                "no line names",
		"user,seed,nonce\n":                           "no line names",
		"tag,seed,next\na,S0,S1":                      "next_hash or next_server_seed",
		"tag,hash,seed_hash":                          "two columns",
		"tag,hash\n,H0":                               "line 2: the tag is missing",
		"tag,hash\na ,H0":                             "white space",
		"tag,hash\n\xe9,H0":                           "UTF-8",
		"tag,hash\na,":                                "hash is missing",
		"tag,hash\na,S0ff":                            "64 hex digits",
		"tag,hash\na,H0,S0":                           "do not fit",
		"tag,seed\na,S0 ":                             "never be revealed",
		"tag,seed,rules\na,S0,S1":                     "neither built in",
		"tag,seed,rules\na,S0,bustabit":               "terminating hash",
		"tag,hash,seed\na,S0,H0":                      "swapped",
		"tag,hash,seed\na,H0,S1":                      "does not open",
		"tag,hash\na,H0\nb,H0":                        "line 3: the same seed is in line 2",
		"tag,hash\na,H0\na,H1\na,H2":                  "at most two",
		"tag,hash,seq\na,H0,0\na,H1,2":                "not next to",
		"tag,hash,nonce\na,H0,7":                      "needs its client_seed",
		"tag,hash,client_seed\na,H0,S1":               "needs the nonce",
		"tag,hash,salt,nonce,logged_from\na,H0,s,1,9": "only a hash chain",
		"tag,hash,salt,nonce\na,H0,s,1.5":             "whole number",
		"tag,hash,salt,nonce\na,H0,,\na,H1,s,4":       "only the first",
		`{"tag":"a","seed":"S0"}` + "\n" + `{"S1`:     "record 2 is not valid JSON",
		`[{"tag":"a","seed":"S0"}`:                    "cut short",
		`{"tag":"a","seed":"S0"}]`:                    "not valid JSON",
		`["S0"]`:                                      "not a JSON object",
		`{"tag":"a","seed":["S0"]}`:                   "neither a string",
		`{"tag":"a","seed":"S0","serverSeed":"S1"}`:   "two keys",
		`{"x":"` + strings.Repeat("x", 2<<20) + `"}`:  "megabyte",
		"tag,hash\n" + strings.Repeat("a,b\n", 99):    "there may be more",
	} {
		_, err := read(t, text)
		if message := fmt.Sprint(err); !strings.Contains(message, want) || strings.Contains(message, secret(0)[:12]) || strings.Contains(message, secret(1)[:12]) {
			t.Errorf("%.80q gives %v, want %q", text, err, want)
		}
	}
}

func TestAnImportResumesAndGoesOnPastARefusal(t *testing.T) {
	log := logtest.Start(t)
	casino := log.Admit("casino")
	_, taken := logtest.NewSeed()
	casino.Send(casino.Commit(taken, "player-7", 0, casino.Publish("classic")))
	send := func(rows int) (Result, uint64) {
		text := "tag,server_seed,client_seed,nonce\n"
		for i := range rows {
			text += fmt.Sprintf("player-%d,%s,lucky,%d\n", i, secret(i), i)
		}
		file, err := read(t, text)
		logtest.Must(t, err)
		result, err := file.Send(t.Context(), client.NewOperator(log.Client, casino), func(int) {})
		logtest.Must(t, err)
		return result, log.Client.Latest().Size
	}
	send(100)
	result, size := send(300)
	if _, again := send(300); result.Logged != 299 || len(result.Refusals) != 1 || !strings.HasPrefix(result.Refusals[0], "line 9: ") || again != size {
		t.Errorf("got %+v, and the log went from %d to %d entries", result, size, again)
	}

	casino.Send(api.Reveal(hashOf(200), secret(200), 300))
	for nonce, want := range map[uint64]bool{199: false, 200: true} {
		verdict, err := log.Client.Verify(t.Context(), client.Claim{Hash: hashOf(200), Tag: "player-200", ClientSeed: new("lucky"), Nonces: &client.Range{First: nonce, Last: nonce}})
		logtest.Must(t, err)
		if (verdict.Checks.Status(false) == client.StatusOK) != want {
			t.Errorf("nonce %d: %+v", nonce, verdict.Checks)
		}
	}
}

func TestASeedOfAnotherShapeIsCounted(t *testing.T) {
	file, err := read(t, "tag,seed\na,3f2504e0-4f89-41d3-9a0c-0305e82c3301\nb,S0\nc,S1S2\n")
	if err != nil || file.Seeds != 3 || file.Misshapen != 2 {
		t.Errorf("got %+v, %v", file, err)
	}
}

func TestAChainSaysWhereItsLoggingBegan(t *testing.T) {
	log := logtest.Start(t)
	file, err := read(t, "tag,hash,salt,nonce,rules,logged_from\na,H0,s,1,bustabit,900\nb,H1,s,1,bustabit,\nc,H2,s,0,bustabit,0\n")
	logtest.Must(t, err)
	_, err = file.Send(t.Context(), client.NewOperator(log.Client, log.Admit("casino")), func(int) {})
	logtest.Must(t, err)
	for i, want := range []string{"salt s from 900", "salt s imported", "salt s"} {
		seeds, err := log.Client.Seeds(t.Context(), "casino", hashOf(i))
		logtest.Must(t, err)
		if start := seeds[0].Starts[0].String(); !strings.HasSuffix(start, want) {
			t.Errorf("chain %d starts with %q, want %q", i, start, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(clean)
	f.Add(`[{"tag":"a","seed":"S0","next_hash":"H1","salt":"s","nonce":4}]`)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := read(t, text)
		if err == nil && (file.Seeds == 0 || file.Seeds > 2*file.Channels) {
			t.Errorf("%q gives %+v", text, file.Summary)
		}
	})
}

func TestTheNextSeedDoesNotTakeThePlaceOfARefusedOne(t *testing.T) {
	log := logtest.Start(t)
	casino := log.Admit("casino")
	casino.Send(casino.Commit(hashOf(9), "a", 0, casino.Publish("classic")))
	for _, step := range []struct {
		text   string
		logged int
	}{{"tag,hash,next_hash\na,H0,H1\nb,H2,H3", 2}, {"tag,hash,next_hash,seq\na,H0,H1,1\nb,H2,H3,0", 4}} {
		file, err := read(t, step.text)
		logtest.Must(t, err)
		result, err := file.Send(t.Context(), client.NewOperator(log.Client, casino), func(int) {})
		if err != nil || result.Logged != step.logged || result.Logged+result.Refused != 4 {
			t.Errorf("%q gives %+v, %v", step.text, result, err)
		}
	}
}

func TestGuessableTagsAreCounted(t *testing.T) {
	for _, c := range []struct {
		rules string
		tags  []string
		want  int
	}{
		{"classic", []string{secret(0)[:32], secret(1)[:32], "3f2504e0-4f89-41d3-9a0c-0305e82c3301", "q83vEjRWeJCrze8SNFZ4kA"}, 0},
		{"classic", []string{"100000", "alice", "somebody.with.a.long.name@mail.example"}, 3},
		{"classic", []string{fmt.Sprintf("%032x", 7), fmt.Sprintf("%032x", 90210), fmt.Sprintf("%032x", 8)}, 2},
		{"classic", []string{"casino-player-account-99-dice", "casino-player-account-17-dice"}, 1},
		{"bustabit", []string{"crash"}, 0},
	} {
		text := "tag,hash,rules\n"
		for i, tag := range c.tags {
			text += fmt.Sprintf("%s,H%d,%s\n", tag, i, c.rules)
		}
		file, err := read(t, text)
		logtest.Must(t, err)
		if file.Guessable != c.want {
			t.Errorf("of %q, %d are guessable, want %d", c.tags, file.Guessable, c.want)
		}
	}
}
