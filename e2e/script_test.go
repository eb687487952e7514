// Package e2e tests the built programs as their users run them.
package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// TestScripts runs testdata/script, with logd and logcli on PATH and these commands:
//
//	status N COMMAND...   runs a program and demands that exit status
//	serve DIR [FLAG...]   starts logd on $ADDR, with its output in logd.out, and waits for it at $URL
//	halt                  stops it
//	capture NAME          puts the last standard output in a variable
//	number NAME           the same for the first index or count of entries in it, which manifests make vary
//	cover                 waits for a manifest, so that the next entry's index is known
//	hash NAME TEXT        puts the text's SHA-256 in a variable
//	replace FILE OLD NEW  changes the first OLD in a file
func TestScripts(t *testing.T) {
	testenv.Build(t, "./cmd/logd")
	programs := filepath.Dir(testenv.Build(t, "./cmd/logcli"))
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			address := testenv.FreeAddress(t)
			env.Setenv("PATH", programs+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("SEEDLOG_HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("ADDR", address)
			env.Setenv("URL", "http://"+address)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "serve": serve, "halt": halt, "replace": replace, "number": number, "cover": cover,
			"capture": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
			},
			"hash": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], fmt.Sprintf("%x", sha256.Sum256([]byte(args[1]))))
			},
		},
	})
}

func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := err.(*exec.ExitError) //nolint:errorlint // testscript does not wrap it
		if !ok {
			ts.Fatalf("%v", err)
		}
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

func number(ts *testscript.TestScript, _ bool, args []string) {
	found := regexp.MustCompile(`entry (\d+)|(\d+) entries`).FindStringSubmatch(ts.ReadFile("stdout"))
	if found == nil {
		ts.Fatalf("the output names no entry")
	}
	ts.Setenv(args[0], found[1]+found[2])
}

func serve(ts *testscript.TestScript, _ bool, args []string) {
	program, _, _ := strings.Cut(ts.Getenv("PATH"), string(os.PathListSeparator))
	logd := exec.Command(filepath.Join(program, "logd"), append([]string{"serve", "--listen", ts.Getenv("ADDR"), "--data"}, args...)...)
	output, err := os.Create(ts.MkAbs("logd.out"))
	ts.Check(err)
	defer output.Close()
	logd.Dir, logd.Stdout, logd.Stderr = ts.MkAbs("."), output, output
	logd.Env = []string{"PATH=" + ts.Getenv("PATH"), "SEEDLOG_PASSPHRASE=" + ts.Getenv("SEEDLOG_PASSPHRASE")}
	ts.Check(logd.Start())
	running.Store(ts, logd)
	ts.Defer(func() { halt(ts, false, nil) })
	answers := func() bool {
		response, err := http.Get(ts.Getenv("URL") + "/checkpoint")
		return err == nil && response.Body.Close() == nil
	}
	if !testenv.Poll(answers) {
		ts.Fatalf("logd did not start: %s", ts.ReadFile("logd.out"))
	}
}

var running sync.Map // each script's logd

func halt(ts *testscript.TestScript, _ bool, _ []string) {
	if logd, found := running.LoadAndDelete(ts); found {
		ts.Check(logd.(*exec.Cmd).Process.Signal(os.Interrupt))
		ts.Check(logd.(*exec.Cmd).Wait())
	}
}

func cover(ts *testscript.TestScript, _ bool, _ []string) {
	isCovered := func() bool {
		response, err := http.Get(fmt.Sprint(ts.Getenv("URL"), "/v1/head?complete=true&covering=", api.MaxNumber))
		ts.Check(err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		ts.Check(err)
		bundle, err := api.ParseBundle(text)
		return err == nil && bundle.Stamp != nil // which it has only if the manifest is the last entry
	}
	if !testenv.Poll(isCovered) {
		ts.Fatalf("no manifest has come")
	}
}

func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, args[1], args[2], 1)), 0o600))
}
