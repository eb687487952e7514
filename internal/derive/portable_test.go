package derive_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// fingerprint hashes many outcomes of every built-in game.
func fingerprint(t *testing.T) string {
	sum := sha256.New()
	for _, game := range builtinGames(t) {
		in := anyInputs(game)
		for nonce := range uint64(100) {
			in.ServerSeed = fmt.Sprintf("%064x", nonce)
			sum.Write(roll(t, game, in, nonce).AppendJSON(nil))
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

const fingerprintVariable = "SEEDLOG_FINGERPRINT"

// TestOtherArchitectures runs itself, and the tests of exact results, on arm64 and in WebAssembly.
func TestOtherArchitectures(t *testing.T) {
	if want := os.Getenv(fingerprintVariable); want != "" {
		if got := fingerprint(t); got != want {
			t.Errorf("the outcomes' fingerprint is %s here, and %s on the host", got, want)
		}
		return
	}
	if testing.Short() {
		t.Skip("cross-compiling is slow")
	}
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	wasmRunner := filepath.Join(strings.TrimSpace(string(goroot)), "lib", "wasm", "wasm_exec_node.js")
	for _, target := range []struct {
		goos, goarch, runner string
		args                 []string
	}{{"linux", "arm64", "qemu-aarch64", nil}, {"js", "wasm", "node", []string{wasmRunner}}} {
		t.Run(target.goarch, func(t *testing.T) {
			runner := testenv.Program(t, target.runner)
			binary := filepath.Join(t.TempDir(), "derive.test")
			build := exec.Command("go", "test", "-c", "-trimpath", "-vet=off", "-ldflags=-s -w", "-o", binary)
			build.Env = append(os.Environ(), "GOOS="+target.goos, "GOARCH="+target.goarch, "CGO_ENABLED=0")
			if out, err := build.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			tests := []string{"TestOtherArchitectures", "TestPublishedVectors", "TestConstructedDigests", "TestFormulas", "TestMatches", "TestUntruncatedLimboPassesAndACentMoreDoesNot"}
			run := exec.Command(runner, append(target.args, binary, "-test.v", "-test.run", strings.Join(tests, "|"))...)
			run.Env = []string{fingerprintVariable + "=" + fingerprint(t)}
			if out, err := run.CombinedOutput(); err != nil || strings.Count(string(out), "--- PASS") != len(tests) {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}
