package derive_test

import (
	"crypto/sha256"
	"encoding/hex"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

func BenchmarkRoll(b *testing.B) {
	for _, game := range builtinGames(b) {
		b.Run(game.Rules().Name()+"/"+game.Name(), func(b *testing.B) {
			roller := newRoller(b, game, anyInputs(game))
			b.ReportAllocs()
			for nonce := uint64(0); b.Loop(); nonce++ {
				if _, err := roller.Roll(nonce); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkRollWithNewSeed is the cost in a history that has one seed for every bet.
func BenchmarkRollWithNewSeed(b *testing.B) {
	game := builtinGame(b, "classic", "dice")
	b.ReportAllocs()
	for b.Loop() {
		if _, err := game.Roller(example); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkClassicAgainstPython rolls the same nonces here and in bench/baseline/rolls.py, in turn.
// It compares the best round of each, which other load on the machine disturbs least.
func BenchmarkClassicAgainstPython(b *testing.B) {
	const rolls, rounds = 20_000, 5
	python := testenv.Program(b, "python3")
	script := filepath.Join(testenv.Root(b), "bench", "baseline", "rolls.py")
	game := builtinGame(b, "classic", "dice")
	ours, theirs := time.Hour, time.Hour
	for b.Loop() {
		out, err := exec.Command(python, script, strconv.Itoa(rolls), strconv.Itoa(rounds)).Output()
		report := strings.Fields(string(out))
		if err != nil || len(report) != 2 {
			b.Fatalf("the baseline printed %q: %v", out, err)
		}
		nanoseconds, err := strconv.ParseInt(report[0], 10, 64)
		if err != nil {
			b.Fatal(err)
		}
		theirs = min(theirs, time.Duration(nanoseconds))
		for range rounds {
			start, roller, total := time.Now(), newRoller(b, game, example), int64(0)
			for nonce := range uint64(rolls) {
				outcome, err := roller.Roll(nonce)
				if err != nil {
					b.Fatal(err)
				}
				total += outcome.Values()[0]
			}
			ours = min(ours, time.Since(start))
			if strconv.FormatInt(total, 10) != report[1] {
				b.Fatalf("the rolls add up to %d here and to %s in Python", total, report[1])
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(ours)/rolls, "ns/roll")
	b.ReportMetric(float64(theirs)/rolls, "python-ns/roll")
	b.ReportMetric(float64(theirs)/float64(ours), "times-python")
}

// BenchmarkChain walks ten million links against a bare loop that hashes as many messages of the
// same length, with no encoding and no comparison. They take turns, so that both meet the same load.
func BenchmarkChain(b *testing.B) {
	const links, stretch = 10_000_000, 20_000
	for _, encoding := range []derive.Encoding{derive.Text, derive.Bytes} {
		b.Run(string(encoding), func(b *testing.B) {
			message := make([]byte, sha256.Size)
			if encoding == derive.Text {
				message = make([]byte, hex.EncodedLen(sha256.Size))
			}
			var walking, bare time.Duration
			for b.Loop() {
				for i := range links / stretch {
					start := time.Now()
					if _, found := encoding.Distance([32]byte{1, byte(i)}, [32]byte{}, stretch); found {
						b.Fatal("a chain led to zero")
					}
					middle := time.Now()
					for range stretch {
						*(*[32]byte)(message) = sha256.Sum256(message)
					}
					walking, bare = walking+middle.Sub(start), bare+time.Since(middle)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(walking.Seconds()/float64(b.N), "s/chain")
			b.ReportMetric(float64(walking)/float64(bare), "times-bare-loop")
		})
	}
}

func BenchmarkParseLargestBuiltin(b *testing.B) {
	document := builtinGame(b, "stake", "dice").Rules().Document()
	for b.Loop() {
		if _, err := derive.Parse(document); err != nil {
			b.Fatal(err)
		}
	}
}
