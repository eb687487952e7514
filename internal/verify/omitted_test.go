package verify_test

import (
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
)

// The successor has its commit first here, which gives the same dates as a slow clock does.
func TestASuccessorsClockHidesNoDiscardedPin(t *testing.T) {
	t.Parallel()
	m := moves(t)(t)
	m.next.Send(m.commit(seedHash, 0))
	for seq := range uint64(2) {
		seed, hash := logtest.NewSeed()
		receipt := m.old.Send(m.commit(hash, seq))
		m.pins = []*verify.Pin{{Operator: m.old.Name(), Hash: hash, SavedAt: time.Now().Add(-time.Minute), Receipt: receipt}}
		m.old.Send(api.Reveal(hash, seed, 0))
	}
	m.oldLog.Freeze(m.newLog)
	_, pin, err := m.judge().BeforePlay(t.Context(), verify.Claim{Hash: seedHash, Operator: m.old.Name()})
	logtest.Must(t, err)
	m.pins = append(m.pins, pin)
	client := pin.ClientSeed(m.secret)
	m.next.Send(api.Start(seedHash, 0, m.tag, client))
	m.next.Send(api.Reveal(seedHash, serverSeed, 3))
	claim := verify.Claim{Hash: seedHash, ClientSeed: &client, Nonces: nonces(0, 2), Expect: rolled(t, client, 0, 2)}
	m.demandAcross(claim, matches, "You pinned the earlier seed")
}
