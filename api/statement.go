package api

import (
	"encoding/hex"
	"strconv"
	"time"
)

// Kind is the first word of a statement.
type Kind string

// The kinds of statement.
const (
	// The registrar signs these, and so may the log.
	KindAdmit  Kind = "admit"
	KindRevoke Kind = "revoke"

	// Operators sign these.
	KindVouch   Kind = "vouch"
	KindDisown  Kind = "disown"
	KindRules   Kind = "rules"
	KindExtend  Kind = "extend"
	KindCommit  Kind = "commit"
	KindRound   Kind = "round"
	KindStart   Kind = "start"
	KindReveal  Kind = "reveal"
	KindAbandon Kind = "abandon"
	KindAffirm  Kind = "affirm"

	// Only the log signs these.
	KindRestore Kind = "restore"
	KindFreeze  Kind = "freeze"
	KindThaw    Kind = "thaw"
)

// Reason says why a seed will not be revealed.
type Reason string

// The reasons for abandoning a seed.
const (
	Lost   Reason = "lost"
	Unused Reason = "unused"
)

// Uncounted stands for the number of bets in a reveal that does not give it.
const Uncounted = -1

// MaxNumber is the largest number in a statement, so that every JSON reader holds it exactly.
const MaxNumber = 1<<53 - 1

// Statement is one line of a note. Only the fields of its kind are set; the functions that are
// named after the kinds make them.
type Statement struct {
	Kind Kind
	Hash Hash // commit, round, start, reveal, abandon, affirm: the commitment to the seed

	Channel  Hash   // commit
	Seq      uint64 // commit: the seed's place on its channel, from 0; freeze, thaw: a number above that of the last of either
	Rules    Hash   // commit, rules, extend: the document's id
	RevealBy int64  // commit: Unix seconds, or 0 for no promise
	Ahead    bool   // commit: the seed joins a queue, and the seeds before it keep their turns

	Round   uint64 // round: the round of the rules' beacon whose signature will be the salt, from 1
	Instead bool   // round: it is meant although another is named already
	Carried bool   // round: it was named in an earlier log, and this says it again beside the seed's new commit

	Nonce  uint64 // start: the first bet that it covers, or the number of the game at a chain's position 1
	Client Hash   // start: the ClientDigest, unless there is a Salt
	Salt   string // start: a public input in place of a client seed

	Again      uint64 // start with a Client: from 1, it makes a new line of a client seed that a later start had superseded
	LoggedFrom uint64 // start of a chain: the game at which logging began, or 0 if it is not stated
	Imported   bool   // start of a chain: it was already in play, and the operator does not say since which game

	Seed string // reveal: the server seed, or a chain's link
	Bets int64  // reveal: how many bets the seed served (0 says none), or Uncounted; for a chain, the link's position

	Reason   Reason // abandon
	Document string // rules: canonical JSON
	Added    Hash   // extend: the id of the rules whose games are added

	Key          *Key   // admit, revoke, restore, vouch, disown; freeze: the successor's, or nil
	DisputedFrom uint64 // revoke: entries that the key signed from this index on are in doubt

	Target     uint64 // affirm, restore: the entry that it refers to
	TargetLine uint8  // affirm: the statement's place in that entry, from 0
	URL        string // freeze with a Key: the successor's
}

// Admit lets a key sign under its name.
func Admit(key Key) Statement { return Statement{Kind: KindAdmit, Key: &key} }

// Revoke voids a key, and puts in doubt what it signed from an entry on.
func Revoke(key Key, disputedFrom uint64) Statement {
	return Statement{Kind: KindRevoke, Key: &key, DisputedFrom: disputedFrom}
}

// Restore takes back the revocation of a key in that entry, which a disputed registrar key signed.
func Restore(key Key, entry uint64) Statement {
	return Statement{Kind: KindRestore, Key: &key, Target: entry}
}

// Vouch says that a later key of the signer's name is the operator's own. It need not be admitted yet.
func Vouch(key Key) Statement { return Statement{Kind: KindVouch, Key: &key} }

// Disown says that a key which was admitted under the signer's name never was the operator's.
func Disown(key Key) Statement { return Statement{Kind: KindDisown, Key: &key} }

// Successor is the log that carries on from a frozen one. Its key's name is its origin.
type Successor struct {
	Key Key    `json:"key"`
	URL string `json:"url"`
}

// Freeze says that the log takes no more statements about seeds. The successor may be nil.
func Freeze(number uint64, successor *Successor) Statement {
	freeze := Statement{Kind: KindFreeze, Seq: number}
	if successor != nil {
		freeze.Key, freeze.URL = new(successor.Key), successor.URL
	}
	return freeze
}

// Thaw ends a freeze.
func Thaw(number uint64) Statement { return Statement{Kind: KindThaw, Seq: number} }

// Rules publishes a rules document in canonical form.
func Rules(document []byte) Statement {
	return Statement{Kind: KindRules, Document: string(document), Rules: RulesID(string(document))}
}

// Extend says that the signer's seeds under some rules also serve those games of other rules which they lack.
func Extend(rules, added Hash) Statement {
	return Statement{Kind: KindExtend, Rules: rules, Added: added}
}

// Commit puts a seed hash at a place on a channel. A zero revealBy promises no time.
func Commit(hash, channel Hash, seq uint64, rules Hash, revealBy time.Time) Statement {
	commit := Statement{Kind: KindCommit, Hash: hash, Channel: channel, Seq: seq, Rules: rules}
	if !revealBy.IsZero() {
		commit.RevealBy = revealBy.Unix()
	}
	return commit
}

// Round names the round of the rules' beacon whose signature will be the seed's salt. StartSalted logs that signature.
func Round(hash Hash, round uint64) Statement {
	return Statement{Kind: KindRound, Hash: hash, Round: round}
}

// Start says that from the nonce on, the seed is played with a client seed. Only a digest of the
// client seed is kept.
func Start(hash Hash, nonce uint64, tag, clientSeed string) Statement {
	return Statement{Kind: KindStart, Hash: hash, Nonce: nonce, Client: ClientDigest(tag, hash, clientSeed)}
}

// StartSalted says that from the nonce or game number on, the seed is played with a public salt.
func StartSalted(hash Hash, nonce uint64, salt string) Statement {
	return Statement{Kind: KindStart, Hash: hash, Nonce: nonce, Salt: salt}
}

// Reveal publishes a seed and its count of bets, or a chain's link and its position.
func Reveal(hash Hash, seed string, bets int64) Statement {
	return Statement{Kind: KindReveal, Hash: hash, Seed: seed, Bets: bets}
}

// Abandon says that a seed will not be revealed.
func Abandon(hash Hash, reason Reason) Statement {
	return Statement{Kind: KindAbandon, Hash: hash, Reason: reason}
}

// Affirm stands behind a disputed statement about the seed, by its entry and its place there, from 0.
func Affirm(hash Hash, entry uint64, line int) Statement {
	return Statement{Kind: KindAffirm, Hash: hash, Target: entry, TargetLine: uint8(line)}
}

// IsAboutKey reports whether the statement's Key is one of an operator or of the registrar.
func (s *Statement) IsAboutKey() bool {
	return s.Kind == KindAdmit || s.Kind == KindRevoke || s.Kind == KindRestore || s.Kind == KindVouch || s.Kind == KindDisown
}

// IsAboutSeed reports whether the statement has a Hash.
func (s *Statement) IsAboutSeed() bool {
	return s.Kind == KindCommit || s.Kind == KindRound || s.Kind == KindStart || s.Kind == KindReveal ||
		s.Kind == KindAbandon || s.Kind == KindAffirm
}

// String returns the statement's line, without the line break.
func (s Statement) String() string { return string(s.appendLine(nil)) }

func (s *Statement) appendLine(line []byte) []byte {
	word := func(text string) { line = append(append(line, ' '), text...) }
	hash := func(h *Hash) { line = hex.AppendEncode(append(line, ' '), h[:]) }
	number := func(n uint64) { line = strconv.AppendUint(append(line, ' '), n, 10) }
	flag := func(isSet bool, text string) {
		if isSet {
			word(text)
		}
	}

	line = append(line, s.Kind...)
	if s.IsAboutSeed() {
		hash(&s.Hash)
	}
	switch s.Kind {
	case KindAdmit, KindVouch, KindDisown:
		word(s.Key.String())
	case KindRevoke:
		word(s.Key.String())
		number(s.DisputedFrom)
	case KindRestore:
		word(s.Key.String())
		number(s.Target)
	case KindFreeze, KindThaw:
		number(s.Seq)
		if s.Key != nil {
			word(s.Key.String())
			word(s.URL)
		}
	case KindAffirm:
		number(s.Target)
		number(uint64(s.TargetLine))
	case KindRules:
		word(s.Document)
	case KindExtend:
		hash(&s.Rules)
		hash(&s.Added)
	case KindCommit:
		hash(&s.Channel)
		number(s.Seq)
		hash(&s.Rules)
		if s.RevealBy != 0 {
			number(uint64(s.RevealBy))
		}
		flag(s.Ahead, "ahead")
	case KindRound:
		number(s.Round)
		flag(s.Instead, "instead")
		flag(s.Carried, "carried")
	case KindStart:
		number(s.Nonce)
		if s.Salt != "" {
			word("salt")
			word(s.Salt)
		} else {
			word("client")
			hash(&s.Client)
		}
		if s.Again != 0 {
			word("again")
			number(s.Again)
		}
		if s.LoggedFrom != 0 {
			word("from")
			number(s.LoggedFrom)
		}
		flag(s.Imported, "imported")
	case KindReveal:
		word(s.Seed)
		if s.Bets != Uncounted {
			number(uint64(s.Bets))
		}
	case KindAbandon:
		word(string(s.Reason))
	}
	return line
}
