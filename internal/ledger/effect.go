package ledger

import (
	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
)

// effect is the change that an accepted statement makes. Performing it checks nothing, so the
// same effects rebuild a state from its journal, and reverting them rolls it back.
type effect struct {
	kind effectKind
	event
	seed   SeedID
	number uint64 // a sequence number, nonce, position, disputed index, entry, key id or flag

	operator            uint32
	channel             uint32 // 0 if a commit opens it
	rules               uint16
	seedKey, channelKey fingerprint

	key      *api.Key
	url      string // a successor's
	envelope *derive.Envelope
	hash     [32]byte // a rules id or a link

	// Set by perform, for revert.
	before       channel
	previousLink [32]byte
	previousKeys []Key
	listed       bool // it added its entry to the operator's list of entries
}

type effectKind uint8

// The values are stored in journals.
const (
	admitKey effectKind = iota + 1
	revokeKey
	publishRules
	commitSeed
	startSeed
	revealSeed
	revealChainLink
	recordMismatch
	abandonSeed
	recountSeed // a live key reveals again, since the earlier counts are void
	salvageSeed // a revoked key reveals a pair
	salvageLink // a revoked key reveals a chain's link
	revokeKeyByLog
	restoreKey  // the number is the revocation's entry
	vouchForKey // the number is the id of the key that vouches
	disownKey
	freezeLog // the key is the successor's, or nil
	thawLog
	affirmStatement
)

func (k effectKind) isLink() bool { return k == revealChainLink || k == salvageLink }

// showsPlay reports whether the effect shows that the channel has moved on to its seed. A revoked
// key cannot show that: it would let a thief retire the seed that is in play.
func (k effectKind) showsPlay() bool {
	return k == startSeed || k == revealSeed || k == revealChainLink || k == recountSeed
}

func (s *State) perform(e *effect) {
	switch e.kind {
	case admitKey:
		op := s.byName[e.key.Name]
		if op == nil {
			op = &operator{id: uint32(len(s.operators)), name: e.key.Name, rulesAt: map[api.Hash]uint16{}}
			s.operators, s.byName[op.name] = append(s.operators, op), op
		}
		op.changeKeys(e)
		s.publics[e.key.Public] = true
		s.everAdmitted.Store(keyName{op.name, e.key.ID()}, *e.key)
	case revokeKey, revokeKeyByLog, restoreKey, vouchForKey, disownKey:
		s.byName[e.key.Name].changeKeys(e)
	case freezeLog, thawLog:
		s.notices = append(s.notices, e.notice())
	case publishRules:
		op := s.operators[e.operator]
		op.rulesAt[e.hash] = uint16(len(op.rules))
		op.rules = append(op.rules, Rules{e.hash, *e.envelope, e.position()})
		if _, known := s.firstUse[e.hash]; !known {
			s.firstUse[e.hash] = e.position()
		}
	case commitSeed:
		s.performCommit(e)
	default:
		s.performOnSeed(e)
	}
	if e.seed != 0 {
		op := s.owner(s.seed(e.seed))
		e.listed = len(op.entries) == 0 || op.entries[len(op.entries)-1] != e.entry
		if e.listed {
			op.entries = append(op.entries, e.entry)
		}
	}
}

func (s *State) performCommit(e *effect) {
	channelID, seq := e.channel, uint32(e.number)
	if channelID == 0 {
		channelID = s.channels.push(e.channelKey, channel{operator: e.operator})
	}
	ch := s.channels.at(channelID)
	e.before = *ch
	e.seed = SeedID(s.seeds.push(e.seedKey, seed{channel: channelID, previous: ch.last, seq: seq, rules: e.rules, commit: e.event}))
	ch.last, ch.next = e.seed, seq+1
	s.operators[ch.operator].seeds++
	if seq%landmarkGap == landmarkGap-1 {
		s.landmarks[landmark{channelID, seq}] = e.seed
	}
}

func (s *State) performOnSeed(e *effect) {
	record := s.seed(e.seed)
	ch := s.channels.at(record.channel)
	e.before = *ch
	if e.kind.showsPlay() {
		ch.played = max(ch.played, record.seq)
	}
	switch {
	case e.kind == startSeed && record.flags&hasStart == 0:
		record.start = e.event
		record.flags |= hasStart
	case e.kind == revealSeed:
		record.reveal = e.event
		record.flags |= hasReveal | servedNoBets*flags(e.number)
	case e.kind == salvageSeed:
		record.reveal = e.event
		record.flags |= hasReveal | revealedByRevokedKey
	default:
		if record.flags&hasExtra == 0 {
			record.flags |= hasExtra
			s.extras[e.seed] = &extra{}
		}
		more := s.extras[e.seed]
		list := more.list(e.kind)
		*list = append(*list, numbered{e.event, e.number})
		s.later[laterKey{e.seed, e.print}] = e.position()
		if e.kind.isLink() {
			e.previousLink, more.lastLink = more.lastLink, e.hash
		}
		if e.kind == salvageLink {
			more.revokedLinks++
		}
	}
}

func (x *extra) list(kind effectKind) *[]numbered {
	switch kind {
	case startSeed:
		return &x.starts
	case recountSeed:
		return &x.recounts
	case revealChainLink, salvageLink:
		return &x.links
	case recordMismatch:
		return &x.mismatches
	case affirmStatement:
		return &x.affirms
	}
	return &x.abandons
}

// revert undoes the last effect that was performed.
func (s *State) revert(e *effect) {
	if e.listed {
		op := s.owner(s.seed(e.seed))
		op.entries = op.entries[:len(op.entries)-1]
	}
	switch e.kind {
	case admitKey:
		op := s.byName[e.key.Name]
		delete(s.publics, e.key.Public)
		op.keys = e.previousKeys
		if len(op.keys) == 0 {
			delete(s.byName, op.name)
			s.operators = s.operators[:op.id]
		}
	case revokeKey, revokeKeyByLog, restoreKey, vouchForKey, disownKey:
		s.byName[e.key.Name].keys = e.previousKeys
	case freezeLog, thawLog:
		s.notices = s.notices[:len(s.notices)-1]
	case publishRules:
		op := s.operators[e.operator]
		op.rules = op.rules[:len(op.rules)-1]
		delete(op.rulesAt, e.hash)
		if s.firstUse[e.hash] == e.position() {
			delete(s.firstUse, e.hash)
		}
	case commitSeed:
		record := s.seed(e.seed)
		*s.channels.at(record.channel) = e.before
		s.operators[e.operator].seeds--
		delete(s.landmarks, landmark{record.channel, record.seq})
		s.seeds.pop(e.seedKey)
		if e.channel == 0 {
			s.channels.pop(e.channelKey)
		}
	default:
		s.revertOnSeed(e)
	}
}

func (s *State) revertOnSeed(e *effect) {
	record := s.seed(e.seed)
	*s.channels.at(record.channel) = e.before
	switch {
	case e.kind == startSeed && record.flags&hasStart != 0 && record.start == e.event:
		record.flags &^= hasStart
	case e.kind == revealSeed, e.kind == salvageSeed:
		record.flags &^= hasReveal | servedNoBets | revealedByRevokedKey
	default:
		more := s.extras[e.seed]
		list := more.list(e.kind)
		*list = (*list)[:len(*list)-1]
		delete(s.later, laterKey{e.seed, e.print})
		if e.kind.isLink() {
			more.lastLink = e.previousLink
		}
		if e.kind == salvageLink {
			more.revokedLinks--
		}
	}
}
