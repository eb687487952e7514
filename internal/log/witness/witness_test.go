package witness_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	cosign "github.com/transparency-dev/formats/note"
	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

// mock returns the policy line of a witness that cosigns anything, once before has returned true.
func mock(t *testing.T, name string, before func() bool) string {
	private, public, err := note.GenerateKey(rand.Reader, name)
	logtest.Must(t, err)
	signer, err := cosign.NewSignerForCosignatureV1(private)
	logtest.Must(t, err)
	vkey, err := cosign.VKeyToCosignatureV1(public)
	logtest.Must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		signed, err := note.Sign(&note.Note{Text: strings.Split(string(body), "\n\n")[1] + "\n"}, signer)
		if err != nil || !before() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		_, line, _ := bytes.Cut(signed, []byte("\n\n"))
		_, _ = w.Write(line)
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf("witness %s %s %s\n", name, vkey, server.URL)
}

func TestASlowWitnessIsHeardAndAQuickOneSpared(t *testing.T) {
	log := logtest.Start(t)
	log.Stop()
	var quickAsked, slowAsked atomic.Int32
	witnesses := mock(t, "quick", func() bool { return quickAsked.Add(1) > 0 }) + mock(t, "slow", func() bool {
		time.Sleep(500 * time.Millisecond)
		return slowAsked.Add(1) > 1 // it misses the start's round, which waits longer
	})
	policy := strings.Replace(string(log.PolicyText), "quorum none", witnesses+"quorum quick", 1)
	logtest.Must(t, os.WriteFile(log.Folder.Path(datadir.PolicyFile), []byte(policy), 0o600))
	log = logtest.StartIn(t, log.Folder.Dir, "127.0.0.1:0")
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		checkpoint, err := log.Client.Checkpoint(t.Context())
		if logtest.Must(t, err); len(checkpoint.Cosignatures) == 2 {
			break
		} else if time.Now().After(deadline) {
			t.Fatal("the slow witness's cosignature is never served")
		}
	}
	if asked := quickAsked.Load(); asked != 1 {
		t.Errorf("the quick witness was asked %d times for one checkpoint", asked)
	}
}
