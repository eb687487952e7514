package client

import (
	"encoding/binary"
	"fmt"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/cachefile"
)

// A rotation needs to know its seed's channel, rules and successor. Asking the log costs ten times what the rest does,
// and memory holds only the channels that were lately busy. So a Durable also keeps each player's last two seeds in a file.
// That has only what their commits say, which can never change: an old copy, or another process's rotation, costs a look-up.

// cachedChannels bounds that file, at 188 bytes each.
const cachedChannels = 1 << 22

// pair is a seed and the next on its channel.
type pair struct {
	channel      api.Hash
	seq          uint64 // of the first
	active, next pairedSeed
	before       api.Hash // the seed before them, if known; it is not stored
}

type pairedSeed struct {
	hash, rules api.Hash
	revealBy    int64
}

const pairSize = 4*len(api.Hash{}) + 3*8

// value returns what is stored under the first seed's hash.
func (p *pair) value() []byte {
	value := make([]byte, 0, pairSize)
	for _, hash := range []*api.Hash{&p.channel, &p.active.rules, &p.next.hash, &p.next.rules} {
		value = append(value, hash[:]...)
	}
	for _, number := range []uint64{p.seq, uint64(p.active.revealBy), uint64(p.next.revealBy)} {
		value = binary.BigEndian.AppendUint64(value, number)
	}
	return value
}

func pairOf(active api.Hash, value []byte) (p pair) {
	p.active.hash = active
	for _, hash := range []*api.Hash{&p.channel, &p.active.rules, &p.next.hash, &p.next.rules} {
		value = value[copy(hash[:], value):]
	}
	number := func(place int) uint64 { return binary.BigEndian.Uint64(value[8*place:]) }
	p.seq, p.active.revealBy, p.next.revealBy = number(0), int64(number(1)), int64(number(2))
	return p
}

// openPairs leaves the file alone under a policy with several logs, where a seed's number rests on them all.
func (d *Durable) openPairs(path string) {
	logs := d.client.log.Policy().Logs
	if path == "" || len(logs) > 1 {
		return
	}
	var err error
	d.pairs, err = cachefile.Open(path, fmt.Sprintln("seedlog-pairs/v1", logs[0].Key, d.Name()), pairSize, cachedChannels)
	if err != nil {
		d.logger.Warn("the cache cannot be opened, so more rotations will need a look-up", "error", err)
		return
	}
	const seedsOfARotation = 3
	d.known.seeds.reserve(seedsOfARotation * d.pairs.Len())
	d.known.tips.reserve(d.pairs.Len())
}

// notePair takes in a seed that the log has just taken, if it is a player's next.
func (d *Durable) notePair(hash api.Hash) {
	if d.pairs == nil {
		return
	}
	next, _ := d.known.seeds.get(hash)
	active, found := d.known.seeds.get(next.predecessor)
	if !found || active.isOver || !active.rules.isPlayersAlone() || !next.rules.isPlayersAlone() {
		return
	}
	d.unsavedPairs = append(d.unsavedPairs, pair{
		channel: active.channel, seq: active.seq, before: active.predecessor,
		active: pairedSeed{next.predecessor, active.rules.id, active.revealBy}, next: pairedSeed{hash, next.rules.id, next.revealBy},
	})
}

func (r *rulesFacts) isPlayersAlone() bool { return r != nil && r.isForPlayers() && !r.isShared() }

func (d *Durable) savePairs() {
	d.mu.Lock()
	unsaved := d.unsavedPairs
	d.unsavedPairs = make([]pair, 0, len(unsaved))
	d.mu.Unlock()
	for i := range unsaved {
		p := &unsaved[i]
		if err := d.pairs.Put(p.active.hash, p.value(), p.before); err != nil {
			d.disk.fail(d.logger, err)
			return
		}
	}
}

// recall learns a seed and its successor from the file.
func (d *Durable) recall(hash api.Hash) {
	if d.pairs == nil {
		return
	}
	value := d.pairs.Get(hash)
	if value == nil {
		return
	}
	p := pairOf(hash, value)
	defer locked(&d.mu)()
	if d.known.builtinOrSeen(p.active.rules) == nil || d.known.builtinOrSeen(p.next.rules) == nil {
		return // one look-up brings them for all seeds
	}
	for i, seed := range []pairedSeed{p.active, p.next} {
		d.known.learn(&api.Statement{
			Kind: api.KindCommit, Hash: seed.hash, Channel: p.channel, Seq: p.seq + uint64(i), Rules: seed.rules, RevealBy: seed.revealBy,
		})
		d.lanes.stir(d.lanes.byKey[seed.hash]) // earlier calls on it must join the channel's lane first
	}
	d.known.follow(hash, p.next.hash)
}
