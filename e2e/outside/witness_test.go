package outside

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/e2e/litewitness"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/server"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

func TestLitewitness(t *testing.T) {
	log := logtest.Start(t)
	casino := log.Admit("casino")
	rules := casino.Publish("classic")
	log.Stop()
	unwitnessed := t.TempDir()
	logtest.Must(t, os.CopyFS(unwitnessed, os.DirFS(log.Folder.Dir)))
	witness := litewitness.New(t, log.Policy.Logs[0].Key)
	witness.Start(t)
	policy := witness.Quorum(log.PolicyText)
	logtest.Must(t, os.WriteFile(log.Folder.Path(datadir.PolicyFile), []byte(policy), 0o600))
	log = logtest.StartIn(t, log.Folder.Dir, "127.0.0.1:0")

	grow := func(log *logtest.Log, seq uint64) api.Hash {
		seed, hash := logtest.NewSeed()
		_, err := log.Client.Send(t.Context(), casino, casino.Commit(hash, "tag", seq, rules))
		logtest.Must(t, err)
		_, err = log.Client.Send(t.Context(), casino, api.Reveal(hash, seed, 1))
		logtest.Must(t, err)
		return hash
	}
	verify := func(log *logtest.Log, hash api.Hash, wait time.Duration) error {
		player, err := client.New([]byte(policy), client.Options{URL: log.URL, WitnessWait: wait})
		logtest.Must(t, err)
		verdict, err := player.Verify(t.Context(), client.Claim{Hash: hash})
		if err != nil {
			return err
		}
		cosigned := len(verdict.Seed.Checkpoint.Cosignatures) == 1 && verdict.Checks[1].State == client.Proven
		if !cosigned || verdict.Checks.Status(false) != client.StatusOK {
			t.Fatalf("the verdict is %+v", verdict.Checks)
		}
		return nil
	}
	const patient, brief = time.Minute, 300 * time.Millisecond
	first := grow(log, 0)
	logtest.Must(t, verify(log, first, patient))

	// Without the witness, writes go on and old seeds still verify. New ones wait.
	witness.Stop()
	grow(log, 1)
	second := grow(log, 2)
	logtest.Must(t, verify(log, first, brief))
	if err := verify(log, second, brief); !errors.Is(err, client.ErrUnwitnessed) {
		t.Fatalf("with the witness down: %v", err)
	}
	witness.Start(t)
	logtest.Must(t, verify(log, second, patient))
	_, err := log.Remote.Fetch(t.Context(), fmt.Sprint("v1/head?covering=", api.MaxNumber), nil) // so that it grows no more
	logtest.Must(t, err)
	latest, err := log.Remote.Unwitnessed().Checkpoint(t.Context())
	logtest.Must(t, err)
	size := latest.Size
	testenv.Eventually(t, "/checkpoint is the newest, and cosigned", func() bool {
		served, _ := log.Remote.Fetch(t.Context(), "checkpoint", nil)
		checkpoint, err := log.Policy.OpenCheckpoint(served)
		return err == nil && checkpoint.Size == size
	})

	// A copy is refused whether it is shorter than the witness's tree, as long or longer, and for good.
	for _, own := range []uint64{2, 3, size - 1, size, size + 1} {
		dir := t.TempDir()
		logtest.Must(t, os.CopyFS(dir, os.DirFS(unwitnessed)))
		twin := logtest.StartIn(t, dir, "127.0.0.1:0")
		for seq := range own - 2 {
			_, hash := logtest.NewSeed()
			_, err := twin.Client.Send(t.Context(), casino, casino.Commit(hash, "tag", seq, rules))
			logtest.Must(t, err)
		}
		twin.Stop()
		logtest.Must(t, os.WriteFile(twin.Folder.Path(datadir.PolicyFile), []byte(policy), 0o600))
		wantRefusal(t, twin.Folder, size)
		witness.Stop()
		wantRefusal(t, twin.Folder, size)
		witness.Start(t)
	}
}

func wantRefusal(t *testing.T, folder datadir.Options, signed uint64) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	logtest.Must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err = server.Run(ctx, server.Config{Folder: folder, Listener: listener, Logger: slog.New(slog.DiscardHandler)})
	if refusal, _ := errors.AsType[log.Refusal](err); refusal.Witness != "w" || refusal.Signed != signed {
		t.Fatalf("the copy ends with %v", err)
	}
}
