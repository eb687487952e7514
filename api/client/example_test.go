package client_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/seedlog/seedlog/api"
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
	fmt.Println(verdict.Phase, len(verdict.Rolls), verdict.Grade)
	// Output: revealed 39 matches
}

// A careful player gives the casino a tag, pins the hash, plays with the pinned client seed, and
// checks every bet. That leaves the casino no move.
func ExampleClient_Verify() {
	testLog, err := clienttest.New()
	check(err)
	defer testLog.Close()
	ctx := context.Background()
	seedlog, err := client.New(testLog.Policy, client.Options{})
	check(err)
	secret := client.NewSecret() // keep secret.Export()
	table := openTable(testLog, secret.Tag("casino.example"))

	before, pin, err := seedlog.Pin(ctx, client.Claim{Hash: table.hash, Secret: secret})
	check(err)
	if before.Grade.Status() != client.StatusOK {
		log.Panic("do not play: ", before.Summary)
	}
	results := table.play(before.ClientSeed, 3)

	claim := client.Claim{
		Hash: table.hash, Secret: secret, Pin: pin, ClientSeed: &before.ClientSeed, Nonces: &client.Range{Last: 2}, Expect: results,
	}
	honest, err := seedlog.Verify(ctx, claim)
	check(err)
	claim.Expect[1], claim.Expect[2] = "99.98", "99.99"
	cheated, err := seedlog.Verify(ctx, claim)
	check(err)
	fmt.Println(honest.Grade, cheated.Grade)
	// Output: proven failed
}

// A player lists every seed that a casino has logged for them.
func ExampleClient_Channel() {
	testLog, err := clienttest.New()
	check(err)
	defer testLog.Close()
	seedlog, err := client.New(testLog.Policy, client.Options{})
	check(err)
	tag := client.NewSecret().Tag("casino.example")
	openTable(testLog, tag).play("lucky", 3)

	for seed, err := range seedlog.Channel(context.Background(), "casino.example", api.Channel("casino.example", tag), 0) {
		check(err)
		bets, _ := seed.Bets()
		fmt.Println(seed.Commit.Seq, seed.Phase, bets)
	}
	// Output: 0 revealed 3
}

// table stands in for a casino's site, with one seed for one player.
type table struct {
	casino    *client.Operator
	rules     *client.Rules
	tag, seed string
	hash      api.Hash
}

func openTable(testLog *clienttest.Log, tag string) *table {
	key, err := testLog.Admit("casino.example")
	check(err)
	seedlog, err := client.New(testLog.Policy, client.Options{})
	check(err)
	t := &table{casino: client.NewOperator(seedlog, key), tag: tag}
	t.rules, err = client.LoadRules("classic")
	check(err)
	t.seed, t.hash = client.NewSeed(t.rules)
	_, err = t.casino.Commit(context.Background(), client.Commitment{Hash: t.hash, Rules: t.rules, Tag: tag})
	check(err)
	return t
}

// play takes so many bets, and reveals the seed.
func (t *table) play(clientSeed string, bets int64) (results []string) {
	_, err := t.casino.Start(context.Background(), client.Play{Hash: t.hash, Tag: t.tag, ClientSeed: clientSeed})
	check(err)
	dice, err := t.rules.Game("dice")
	check(err)
	roller, err := dice.Roller(client.Inputs{ServerSeed: t.seed, ClientSeed: clientSeed})
	check(err)
	for nonce := range uint64(bets) {
		outcome, err := roller.Roll(nonce)
		check(err)
		results = append(results, outcome.String())
	}
	_, err = t.casino.Reveal(context.Background(), client.Opening{Hash: t.hash, Seed: t.seed, Bets: bets})
	check(err)
	return results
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
