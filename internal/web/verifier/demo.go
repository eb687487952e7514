package verifier

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
)

const maxDemoRolls = 6

// table is the game on the "see it happen" page, where this program plays the casino, stands in
// for the log, and checks as the player.
type table struct {
	key      string
	rolls    uint64
	revealed bool
}

// Table is what the player sees of it.
type Table struct {
	LoggedStamp api.Hash `json:"logged_stamp"`
	ShownStamp  api.Hash `json:"shown_stamp"`
	Key         string   `json:"key"` // "" while it is sealed
	Rolls       []Roll   `json:"rolls"`
	CanRoll     bool     `json:"can_roll"`
}

func newKey() string {
	var key [32]byte
	rand.Read(key[:])
	return hex.EncodeToString(key[:])
}

func stamp(key string) api.Hash { return sha256.Sum256([]byte(key)) }

// throw derives a key's first rolls, and holds them against results if there are any.
func throw(key string, count uint64, results []string) ([]Roll, error) {
	if count == 0 {
		return nil, nil
	}
	rules, _ := derive.Builtin("d6")
	claim := verify.Claim{Rules: rules, ServerSeed: key, Nonces: &derive.Range{Last: count - 1}, Expect: results}
	verdict, err := new(verify.Judge).Unlogged(context.Background(), claim)
	if err != nil {
		return nil, err
	}
	var drawn Answer
	err = drawn.addRolls(verdict, "roll")
	return drawn.Rolls, err
}

func (v *Verifier) demo(_ context.Context, request Request) (*Answer, error) {
	t, move := &v.table, request.Fields["move"]
	switch {
	case move == "seal" || t.key == "":
		*t = table{key: newKey()}
	case move == "roll" && !t.revealed:
		t.rolls = min(t.rolls+1, maxDemoRolls)
	case t.rolls == 0:
		return nil, errors.New("roll first")
	default:
		t.revealed = true
	}
	rolls, err := throw(t.key, t.rolls, nil)
	if err != nil {
		return nil, err
	}
	seen := &Table{LoggedStamp: stamp(t.key), ShownStamp: stamp(t.key), Rolls: rolls, CanRoll: !t.revealed && t.rolls < maxDemoRolls}
	if !t.revealed {
		for i := range rolls {
			rolls[i].Steps = nil // they hold the key
		}
		return &Answer{State: Note, Table: seen}, nil
	}
	seen.Key = t.key
	if err := seen.cheat(move); err != nil {
		return nil, err
	}
	return seen.check()
}

// cheat changes the casino's story. It cannot reach the stamp in the log.
func (t *Table) cheat(move string) error {
	if !slices.Contains([]string{"fake-roll", "swap-key", "rewrite-stamp"}, move) {
		return nil
	}
	last := len(t.Rolls) - 1
	for {
		key := newKey()
		others, err := throw(key, uint64(len(t.Rolls)), nil)
		switch {
		case err != nil:
			return err
		case others[last].Text == t.Rolls[last].Text:
			continue
		case move == "fake-roll":
			t.Rolls[last] = others[last]
		case move == "rewrite-stamp":
			t.ShownStamp = stamp(key)
			fallthrough
		default:
			t.Key, t.Rolls = key, others
		}
		return nil
	}
}

func (t *Table) check() (*Answer, error) {
	results := make([]string, len(t.Rolls))
	for i, roll := range t.Rolls {
		results[i] = roll.Text
	}
	derived, err := throw(t.Key, uint64(len(results)), results)
	if err != nil {
		return nil, err
	}
	var checks verify.Checks
	add := func(id verify.CheckID, holds bool, yes, no string) {
		if holds {
			checks.Provenf(id, "%s", yes)
		} else {
			checks.Failedf(id, "", "%s", no)
		}
	}
	add(verify.CheckServerSeed, stamp(t.Key) == t.ShownStamp, "The key hashes to the stamp that the casino shows.",
		"The key hashes to "+stamp(t.Key).Short()+" and not to the stamp that the casino shows.")
	for i := range derived {
		t.Rolls[i].Matches, t.Rolls[i].Steps = derived[i].Matches, derived[i].Steps
	}
	wrong := derived[max(0, slices.IndexFunc(derived, func(roll Roll) bool { return !*roll.Matches }))]
	add(verify.CheckResults, *wrong.Matches, "Every roll is what that key gives.",
		"The key gives "+wrong.Text+" where the casino shows "+wrong.Expected+".")
	add(verify.CheckLogged, t.ShownStamp == t.LoggedStamp, "That stamp is the one that went into the log before the first roll.",
		"That is not the stamp in the log. The casino's own page adds up, so without the log you would never have known.")
	answer := &Answer{State: OK, Headline: "Nothing was changed", Checks: listed(checks), Table: t}
	if checks.Grade() == verify.GradeFailed {
		answer.State, answer.Headline = Failed, "The casino is caught"
	}
	return answer, nil
}
