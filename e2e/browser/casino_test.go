package browser

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
)

// A published worked example of the classic dice formula: nonce 38 rolls 97.86.
const (
	exampleSeed   = "b7e3c91f4a2d8e6015f9c3a7d4e8b2f6"
	exampleHash   = "7ada29d216a1cf6cca75a5849c603173135d74fd707eb8f2ffa83773e971ee52"
	exampleClient = "shattered-demo-42"
	playerTag     = "a-tag-that-stays-private"
)

// casino plays seeds in order on one player's channel.
type casino struct {
	*logtest.Operator
	t     testing.TB
	tag   string
	rules map[string]api.Hash
	seq   uint64
}

func (s *site) admit(t testing.TB, name string) *casino {
	return &casino{Operator: s.Admit(name), t: t, tag: playerTag, rules: map[string]api.Hash{}}
}

func (c *casino) commit(rules, seed string) (api.Hash, *api.Receipt) {
	if _, published := c.rules[rules]; !published {
		c.rules[rules] = c.Publish(rules)
	}
	hash := api.Hash(sha256.Sum256([]byte(seed)))
	c.seq++
	return hash, c.Send(c.Commit(hash, c.tag, c.seq-1, c.rules[rules]))
}

func (c *casino) finish(hash api.Hash, seed, clientSeed string, bets int64) {
	c.Send(api.Start(hash, 0, c.tag, clientSeed))
	c.Send(api.Reveal(hash, seed, bets))
}

// play takes a seed through its whole life.
func (c *casino) play(rules, seed, clientSeed string, bets int64) api.Hash {
	hash, _ := c.commit(rules, seed)
	c.finish(hash, seed, clientSeed, bets)
	return hash
}

// history plays dice under several seeds, and returns the player's CSV.
func (c *casino) history(clientSeed string, seeds, betsEach int) []byte {
	rules, _ := derive.Builtin("classic")
	game, err := rules.Game("dice")
	logtest.Must(c.t, err)
	var csv strings.Builder
	csv.WriteString("id,game,server seed hash,client seed,nonce,amount,payout,result\n")
	for s := range seeds {
		seed := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, c.Name(), c.seq)))
		hash := c.play("classic", seed, clientSeed, int64(betsEach))
		roller, err := game.Roller(derive.Inputs{ServerSeed: seed, ClientSeed: clientSeed})
		logtest.Must(c.t, err)
		for nonce := range betsEach {
			outcome, err := roller.Roll(uint64(nonce))
			logtest.Must(c.t, err)
			payout := "0"
			if roll, _ := outcome.Number(); roll < 49.5 {
				payout = "2"
			}
			fmt.Fprintf(&csv, "%d,dice,%s,%s,%d,1,%s,%s\n", s*betsEach+nonce, hash, clientSeed, nonce, payout, outcome)
		}
	}
	return []byte(csv.String())
}

// falsify changes the result of a history's last bet.
func falsify(csv []byte) []byte {
	text := string(csv)
	cut := strings.LastIndex(text, ",") + 1
	if text[cut:] == "12.34\n" {
		return []byte(text[:cut] + "43.21\n")
	}
	return []byte(text[:cut] + "12.34\n")
}
