package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/transparency-dev/formats/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/player/home"
)

func TestALogsKeyDoesNotLetItDropYourWitnesses(t *testing.T) {
	key := api.Key{Name: "log.example"}.String()
	witness := func(name string) string {
		vkey, err := note.VKeyToCosignatureV1(api.Key{Name: name, Public: [32]byte{name[0]}}.String())
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprintln("witness", name, vkey)
	}
	a, b, head := witness("a"), witness("b"), "log "+key+" https://log.example\n"
	for _, c := range []struct {
		present, offer string
		status         int
	}{
		{a + "quorum a\n", "quorum none\n", cli.Failed},
		{a + "quorum a\n", b + "quorum b\n", cli.Failed},
		{a + "quorum a\n", a + b + "group g 1 a b\nquorum g\n", cli.Failed},
		{a + "quorum a\n", a + b + "group g 2 a b\nquorum g\n", cli.OK},
		{a + b + "group g 1 a b\nquorum g\n", a + "quorum a\n", cli.OK},
		{"quorum none\n", b + "quorum b\n", cli.OK},
	} {
		dir := t.TempDir()
		t.Setenv(home.Variable, dir)
		if err := os.WriteFile(filepath.Join(dir, "policy"), []byte(head+c.present), 0o600); err != nil {
			t.Fatal(err)
		}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, head+c.offer) }))
		root := newRoot()
		root.SetOut(io.Discard)
		root.SetErr(io.Discard)
		root.SetArgs([]string{"trust", server.URL, "--key", key})
		status := cli.Run(root)
		server.Close()
		saved, _ := os.ReadFile(filepath.Join(dir, "policy"))
		if isTaken := string(saved) == head+c.offer; status != c.status || isTaken != (c.status == cli.OK) {
			t.Errorf("offered\n%sthe status is %d, and the policy\n%s", c.offer, status, saved)
		}
	}
}
