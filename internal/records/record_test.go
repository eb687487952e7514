package records

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

const hash = "5958e9867bb8f6124bc376394e12dcf2bbc1f2bbf5b1acb106535cd8c15c46b3"

// heard is a Sink that notes what matters in a line each.
type heard []string

func (h *heard) Bet(r *Record) {
	*h = append(*h, fmt.Sprintf("%s|%.4s|%s|%d|%s|%v", r.ID, r.Hash, r.ClientSeed, r.Nonce, strings.Replace(r.Result, ",", ".", 1), r.Stake))
}
func (h *heard) Link(uint64, string)       {}
func (h *heard) Columns(Usage)             {}
func (h *heard) Seed(seed string)          { *h = append(*h, "seed "+seed) }
func (h *heard) BadRow(line int, _ string) { *h = append(*h, fmt.Sprint("bad ", line)) }

func read(text string, options Options) (h heard, err error) {
	err = Read(strings.NewReader(strings.ReplaceAll(text, "HASH", hash)), options, &h)
	return h, err
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "id,hash,client_seed,nonce,result,amount\n9007199254740993,HASH, me ,1234,97.48,1250.5\n"
	const object = `{"id":9007199254740993,"serverSeedHash":"HASH","clientSeed":" me ","nonce":1234,"roll":97.48,"amount":"1250.5"}`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(clean, "HASH", hash, 1))
	for name, text := range map[string]string{
		"clean":           clean,
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":          utf16,
		"data frame":      strings.Replace(clean, "993,", "993.0,", 1),
		"tabs":            strings.ReplaceAll(clean, ",", "\t"),
		"spaced":          strings.ReplaceAll(clean, ",", ", "),
		"decorated":       "sep=,\nMy bets, by nonce\n\n" + clean + ",,,,,\n,,,-,(roll),$\n-----\nTotal,,,,,1250.5\n" + strings.Split(clean, "\n")[0],
		"European":        "Bet ID;Server Seed (hashed);Client Seed;Nonce;Roll;Amount (EUR);Result\n9007199254740993;HASH; me ;1.234;97,48;1.250,50 €;win",
		"Excel":           `"id","hash","client seed","nonce","result","amount","note"` + "\n" + `="9007199254740993",HASH,"="" me """,1234.0,97.48,"$1,250.50","a` + "\n" + `""b"""`,
		"seeds in titles": "Server seed hash,HASH\nClient seed, me \n\nid,nonce,result,amount\n9007199254740993,1234,97.48,1250.5",
		"JSON Lines":      "// my bets\n" + object + "\n\n",
		"array":           "```json\n[\n" + object + ",\n]\n```",
		"wrapped":         `{"result":"ok","user":{"id":7},"data":{"list":[{"id":"row","bet":` + strings.Replace(object, `"id"`, `"betId"`, 1) + `}]}}{"bets":[]}`,
		"inherited":       `{"hash":"HASH","client_seed":" me ","bets":[{"id":9007199254740993,"nonce":1234,"result":97.48,"stake":1250.5}]}`,
	} {
		if got, err := read(text, Options{}); err != nil || !slices.Equal(got, heard{"9007199254740993|5958| me |1234|97.48|1250.5"}) {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func TestBadRowsLeaveTheRest(t *testing.T) {
	const good, bet = `{"nonce":1,"result":2}`, "|||1|2|NaN"
	for text, want := range map[string]heard{
		"nonce,result,note\n1,2,\"open\n1,2,\nx,2,\n1,2\n1,2,5,\n1,2,5,6\n1,2,shut\"\n": {"bad 2", bet, "bad 4", "bad 5", bet, "bad 7", bet},
		"nonce,result\n1.000,2\n-5,2\n1.5,2":                                            {"bad 2", "bad 3", "bad 4"},
		`{"nonce":1,"res` + "\n" + good + "\nnull\n{}\n" + good:                         {"bad 1", bet, "bad 3", "bad 4", bet},
		"[\n" + good + ",\n{\"nonce\":1,},\n" + good + ",\n{\"nonce\":":                 {bet, "bad 3", bet, "bad 5"},
		"[" + good + ",\n":                             {bet, "bad 2"},
		"{\"bets\":[\n" + good + ",\n\n{\"a\":1}]}":    {bet, "bad 4"},
		`{"bets":{"a":` + good + `,"b":` + good + `}}`: {bet, bet},
		"{\"bets\":[\n" + good + ",\n{\"a\":NaN}]}":    {"bad 3"},
		"hash,seed,nonce\nHASH,abc,17\n":               {"seed abc"},
	} {
		if got, err := read(text, Options{}); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s\ngave %q, %v", text, got, err)
		}
	}
}

func TestNoBetIsLostOrMisreadBesideAHeader(t *testing.T) {
	const bet = "|||1|2|3"
	for name, c := range map[string]struct {
		text string
		want heard
	}{
		"sorted":                {"0,5,3\nnonce,result,stake\n1,2,3\n", heard{"bad 1", bet}},
		"a narrower file first": {"result,nonce\n5,0\nnonce,result,stake\n1,2,3\n", heard{"bad 2", bet}},
		"a summary first":       {"wagered,profit\n70,-5\n\nnonce,stake,result\n1,3,2\n", heard{bet}},
		"in another order":      {"nonce,result,stake\n1,2,3\nnonce,stake,result\n2,3,5\nnonce,result,stake\n1,2,3\n", heard{bet, "bad 4", bet}},
		"in another spelling":   {"nonce,result,stake\n1,2,3\nNonce,Roll,Amount\n1,2,3\n", heard{bet, bet}},
		"a crash point slips":   {"game id,crash point\n700,1,25\n701,2\n", heard{"bad 2", "|||701|2|NaN"}},
	} {
		if got, err := read(c.text, Options{}); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func TestWholeNumbers(t *testing.T) {
	for text, want := range map[string]uint64{
		"1,234": 1234, "1 234 000": 1_234_000, "1.234.000": 1_234_000, "1234.00": 1234, "1,234.00": 1234, "1,234.000": 1234, "1.234,000": 1234, "1 234,0": 1234,
		"1,234.567": 0, "1.234.00": 0, "1.000": 0, "12,34": 0,
	} {
		if got, ok := Whole(text); got != want || ok != (want != 0) {
			t.Errorf("%q gave %d, %t", text, got, ok)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "empty",
		"a,b\n1,2\n":                       ErrNoHeader.Error(),
		"nonce,hash,dropped\n1,HASH,2\n":   ErrNoResult.Error(),
		"nonce,roll,lucky\n1,2,3\n":        "may both be the result",
		"n\x00o\x00n\x00c\x00e\x00":        "not UTF-8",
		strings.Repeat(`{"a":`, 100):       "nested",
		strings.Repeat("x", 2*maxLineSize): "megabyte",
	} {
		if _, err := read(text, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v", text, err)
		}
	}
	cut := io.MultiReader(strings.NewReader("nonce,result\n1,2\n"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if Read(cut, Options{}, new(heard)) == nil {
		t.Error("a stream that was cut short gave no error")
	}
}

func TestColumns(t *testing.T) {
	columns, err := ParseColumns([]string{"nonce=#", "Result=Wurf", "client_seed=hash"})
	if err != nil {
		t.Fatal(err)
	}
	got, err := read("#,result,WURF,hash\n4,win,5,me", Options{Columns: columns, Defaults: map[Field]string{Hash: "abcd", ClientSeed: "other"}})
	if err != nil || !slices.Equal(got, heard{"|abcd|me|4|5|NaN"}) {
		t.Errorf("%q, %v", got, err)
	}
	if _, err := ParseColumns([]string{"colour=x"}); err == nil {
		t.Error("an unknown field passed")
	}
}

func TestNumbers(t *testing.T) {
	nan := math.NaN()
	for _, test := range []struct {
		earlier, text string
		want          float64
	}{
		{"", "0.00000001", 1e-8}, {"", "1e-08", 1e-8}, {"", "0,001", 0.001}, {"", "(1.50)", -1.5}, {"", "−2", -2}, {"", "1 250,5", 1250.5},
		{"", "2.00x", 2}, {"", "0.5 BTC", 0.5}, {"", "1.234", 1.234}, {"", "1,234", nan}, {"0.5", "1,234", 1234}, {"0,5", "1,234", 1.234},
		{"0,5", "1.234", 1234}, {"", "1.2.3", nan}, {"", "Inf", nan}, {"", "1e999", nan}, {"", "-", nan},
	} {
		var n numbers
		n.read(test.earlier)
		if got := n.read(test.text); fmt.Sprint(got) != fmt.Sprint(test.want) {
			t.Errorf("%q after %q gave %v", test.text, test.earlier, got)
		}
	}
	for _, test := range [][4]float64{{5, nan, -5, 0}, {5, nan, 3, 8}, {5, 2, -5, 0}, {5, 2, 5, 10}, {5, 10, -40, 10}, {5, nan, -40, nan}, {5, 0, 5, 0}} {
		if got := PayoutOf(test[0], test[1], test[2]); fmt.Sprint(got) != fmt.Sprint(test[3]) {
			t.Errorf("the stake, payout and profit %v gave %v", test[:3], got)
		}
	}
}

// Files of many chunks cut rows and cells at every kind of place.
func TestAgreesWithEncodingCSV(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seeds := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("ab ,;\"\né")), 1, 5, -1), 1, 5).Draw(t, "seeds")
		padding := strings.Repeat("x", rapid.IntRange(3000, 6000).Draw(t, "padding"))
		var text strings.Builder
		var want heard
		out := csv.NewWriter(&text)
		_ = out.Write([]string{"nonce", "client seed", "result", "note", "id", "game", "currency", "salt"})
		for i := range 100 {
			_ = out.Write([]string{fmt.Sprint(i), seeds[i%len(seeds)], "5", padding, "", "", "", ""})
			want = append(want, fmt.Sprintf("||%s|%d|5|NaN", seeds[i%len(seeds)], i))
		}
		out.Flush()
		if got, err := read(text.String(), Options{}); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q, %v", got, err)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add("id;hash;nonce;result;amount\n1;\"a\"\"\";1.234;5;(1,5 €)\n")
	f.Add(`{"seeds":[{"seed":"a"}],"bets":[{"nonce":1,"stateBlackjack":{"player":[{"cards":[1,2]}]},"params":{"a":1}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if got, _ := read(text, Options{}); len(got) > len(text) {
			t.Errorf("%d records from %d bytes", len(got), len(text))
		}
		if !strings.Contains(text, `"`) && !slices.Equal(dialect{separator: ','}.splitPlain(nil, text), strings.Split(text, ",")) {
			t.Error("splitPlain differs from strings.Split")
		}
	})
}

func FuzzNumbers(f *testing.F) {
	f.Add("1,234.000", "0,5")
	f.Add("(1.250,50 €)", "")
	f.Fuzz(func(t *testing.T, text, earlier string) {
		var n numbers
		n.read(earlier)
		whole, isWhole := n.readWhole(text)
		value := n.read(text)
		if !math.IsNaN(value) && !isAmount(value) {
			t.Errorf("%q gave the amount %g", text, value)
		}
		if isWhole && value == math.Trunc(value) && value != float64(whole) && strings.Count(text, ".")+strings.Count(text, ",") != 1 {
			t.Errorf("%q is the nonce %d and the amount %g", text, whole, value)
		}
	})
}

func FuzzEachRow(f *testing.F) {
	f.Add("My seeds\nhash;seed\na;\"b\nc\"\nTotal;2\nd\n")
	f.Fuzz(func(t *testing.T, text string) {
		var width, last int
		_ = EachRow(strings.NewReader(text), []string{"hash", "seed"}, func(header []string) error {
			width = len(header)
			return nil
		}, func(line int, cells []string) error {
			if line <= last || (len(cells) > 0 && len(cells) < width) {
				t.Errorf("line %d follows %d, with %d of %d cells", line, last, len(cells), width)
			}
			last = line
			return nil
		})
	})
}

func FuzzParseColumns(f *testing.F) {
	f.Add("nonce", "#")
	f.Add("Client Seed", "a=b")
	f.Fuzz(func(t *testing.T, field, header string) {
		columns, err := ParseColumns([]string{field + "=" + header})
		if m, known := columns.meaning(header); err == nil && !strings.Contains(field, "=") && (!known || m.rank != 0) {
			t.Errorf("the column %q is not found by the name that was given", header)
		}
	})
}

func FuzzLinkIn(f *testing.F) {
	f.Add("Game #130: hash=" + hash)
	f.Fuzz(func(t *testing.T, line string) {
		if number, link, found := LinkIn(line); found && (len(link) != len(hash) || !strings.Contains(line, link) || !strings.Contains(line, fmt.Sprint(number))) {
			t.Errorf("%q gave game %d and %q", line, number, link)
		}
	})
}
