package ledger

import (
	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/tree/index"
)

// effect is the change that an accepted statement makes. Performing it checks nothing, so the same
// effects rebuild a seed, or a whole state, from the archive.
type effect struct {
	kind effectKind
	event
	number uint64 // a sequence number, round, nonce, position, disputed index, entry, key id or flag

	// These two are those of the entry.
	operator uint32
	second   uint32 // Unix time

	seed         index.Digest
	channel      index.Digest // commit
	rules        uint16       // commit: a place among the operator's
	ahead        bool         // commit
	link         [32]byte
	revokedLinks uint16 // link: how many of the chain's a revoked key has signed, this one included

	key       *api.Key
	url       string // a successor's
	published *Rules
	extension *extension
}

type effectKind uint8

// The values are stored in archives.
const (
	commitSeed effectKind = iota + 1
	startSeed
	revealSeed
	revealChainLink
	recordMismatch
	abandonSeed
	recountSeed // a live key reveals again, since the earlier counts are void
	salvageSeed // a revoked key reveals a pair
	affirmStatement
	nameRound
)

// These change the registry.
const (
	publishRules effectKind = iota + 64
	admitKey
	revokeKey
	revokeKeyByLog
	restoreKey  // the number is the revocation's entry
	vouchForKey // the number is the id of the key that vouches
	disownKey
	freezeLog // the key is the successor's, or nil
	thawLog
	extendRules
)

func (k effectKind) isAboutSeed() bool { return k < publishRules }

// showsPlay reports whether the effect shows that the channel has moved on to its seed. A revoked
// key cannot show that: it would let a thief retire the seed that is in play. A link follows a start.
func (k effectKind) showsPlay() bool { return k == startSeed || k == revealSeed || k == recountSeed }

// change is an effect that is not settled, with the seed and channel that it has replaced.
type change struct {
	effect
	seedBefore    seed
	channelBefore channel
	front         uint32 // of the channel, after the change
}

// performOnSeed changes a seed and its channel, and returns the channel as it then is.
func (w *working) performOnSeed(e *effect, s *seed, c channel) channel {
	s.add(e)
	c.follow(s)
	w.putSeed(s)
	w.putChannel(s.channel, c)
	return c
}

// revert undoes the last change to a seed.
func (w *working) revert(c *change) {
	w.dropSeed(c.seed)
	if c.kind == commitSeed {
		w.putChannel(c.channel, c.channelBefore)
		return
	}
	w.putSeed(&c.seedBefore)
	w.putChannel(c.seedBefore.channel, c.channelBefore)
}

// Rules is a document that an operator has published.
type Rules struct {
	ID        api.Hash
	Envelope  derive.Envelope
	Published Position
}
