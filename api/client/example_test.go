package client_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/api/client/clienttest"
)

// A player's seed pair, from its commit to the player's check.
func ExampleOperator() {
	testLog, err := clienttest.New()
	check(err)
	defer testLog.Close()
	key, err := testLog.Admit("casino.example") // in production: signer.Load
	check(err)
	ctx := context.Background()
	seedlog, err := client.New(testLog.Policy, client.Options{})
	check(err)
	rules, err := client.LoadRules("classic")
	check(err)
	casino := client.NewOperator(seedlog, key)

	// Two seeds are logged ahead, so that a rotation never keeps the player waiting.
	const tag = "the-players-tag"
	seed, hash := client.NewSeed(rules)
	_, nextHash := client.NewSeed(rules)
	_, err = casino.Commit(ctx, client.Commitment{Hash: hash, Rules: rules, Tag: tag})
	check(err)
	_, err = casino.Commit(ctx, client.Commitment{Hash: nextHash, Rules: rules, Tag: tag})
	check(err)
	_, err = casino.Start(ctx, client.Play{Hash: hash, Tag: tag, ClientSeed: "lucky"})
	check(err)

	// After 39 bets, the player picks a new client seed.
	_, newHash := client.NewSeed(rules)
	_, err = casino.Rotate(ctx, client.Rotation{
		Reveal: client.Opening{Hash: hash, Seed: seed, Bets: 39},
		Tag:    tag, ClientSeed: new("luckier"), Next: newHash,
	})
	check(err)

	verdict, err := seedlog.Verify(ctx, client.Claim{Hash: hash, Tag: tag, ClientSeed: new("lucky"), Nonces: &client.Range{Last: 38}})
	check(err)
	fmt.Println(verdict.Phase, len(verdict.Rolls), verdict.Checks.Status(false) == client.StatusOK)
	// Output: revealed 39 true
}

// One seed for one game, with a deadline that monitors hold the casino to.
func ExampleOperator_Commit() {
	testLog, err := clienttest.New()
	check(err)
	defer testLog.Close()
	key, err := testLog.Admit("casino.example") // in production: signer.Load
	check(err)
	ctx := context.Background()
	seedlog, err := client.New(testLog.Policy, client.Options{})
	check(err)
	rules, err := client.LoadRules("d6")
	check(err)
	casino := client.NewOperator(seedlog, key)

	seed, hash := client.NewSeed(rules)
	committed, err := casino.Commit(ctx, client.Commitment{Hash: hash, Rules: rules, Tag: "table-1", RevealWithin: 10 * time.Minute})
	check(err)
	// Show the hash, take the bets and settle them.
	revealed, err := casino.Reveal(ctx, client.Opening{Hash: hash, Seed: seed, Bets: 1})
	check(err)
	fmt.Println(revealed.Index > committed.Index)
	// Output: true
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
