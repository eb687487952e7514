package outbox_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/api/client/clienttest"
	"github.com/seedlog/seedlog/api/client/outbox"
)

// While the log is down, a call is stored and returns client.ErrPending.
func Example() {
	testLog, err := clienttest.New()
	check(err)
	defer testLog.Close()
	key, err := testLog.Admit("casino.example") // in production: signer.Load
	check(err)
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "casino")
	check(err)
	defer os.RemoveAll(dir)
	seedlog, err := client.New(testLog.Policy, client.Options{})
	check(err)
	rules, err := client.LoadRules("classic")
	check(err)
	casino, err := outbox.Open(ctx, filepath.Join(dir, "outbox.db"), seedlog, key, client.DurableOptions{})
	check(err)
	defer casino.Close()

	check(testLog.Stop())
	_, hash := client.NewSeed(rules)
	switch _, err := casino.Commit(ctx, client.Commitment{Hash: hash, Rules: rules, Tag: "the-players-tag"}); {
	case err == nil:
		fmt.Println("show the hash")
	case errors.Is(err, client.ErrPending):
		fmt.Println("keep the hash back, and repeat the call later; pending:", casino.Status().Pending)
	default:
		check(err)
	}
	// Output: keep the hash back, and repeat the call later; pending: 1
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
