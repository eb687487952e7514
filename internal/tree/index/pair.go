// Package index is the map from what people look up to the entries that hold it, built so that an
// answer can prove that it leaves nothing out. docs/protocol.md specifies it.
//
// The index is a set of pairs (pair.go). A run is the sorted pairs of a span of entries, in pages
// under an RFC 6962 tree (run.go, write.go). A fixed rule tiles a log with a few spans (span.go),
// and an edition is their runs. A Reader (reader.go) answers from an edition or from a proof
// (proof.go) alike, and can prove whatever it was asked. Nothing here touches a file.
package index

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math"

	"github.com/seedlog/seedlog/api"
)

// Key is what a look-up asks for. Keys of one subject lie side by side, so one proof serves them all.
type Key struct {
	Subject uint64
	Detail  uint32
}

// Pair says that an entry holds something new under a key.
type Pair struct {
	Key
	Entry uint32
}

const pairSize = 16

// At returns the key's pair with an entry. One beyond any log stands for the last that can be.
func (k Key) At(entry uint64) Pair { return Pair{k, uint32(min(entry, math.MaxUint32))} }

// Compare orders pairs as their bytes do.
func (p Pair) Compare(other Pair) int {
	if p.Subject != other.Subject {
		return cmp.Compare(p.Subject, other.Subject)
	}
	return cmp.Compare(p.rest(), other.rest())
}

func (p Pair) less(other Pair) bool {
	return p.Subject < other.Subject || (p.Subject == other.Subject && p.rest() < other.rest())
}

func (p Pair) rest() uint64 { return uint64(p.Detail)<<32 | uint64(p.Entry) }

func (p Pair) append(to []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(to, p.Subject), p.rest())
}

func readPair(from []byte) Pair {
	return Pair{Key{binary.BigEndian.Uint64(from), binary.BigEndian.Uint32(from[8:])}, binary.BigEndian.Uint32(from[12:])}
}

// Digest is a key with enough of its hash to tell it from every other: 160 bits.
type Digest [20]byte

// Key returns the part of a digest that is in the index.
func (d Digest) Key() Key { return Key{binary.BigEndian.Uint64(d[:]), binary.BigEndian.Uint32(d[8:])} }

func sum(domain, name string, id []byte) [sha256.Size]byte {
	var buffer [128]byte
	text := append(append(append(buffer[:0], "seedlog/v1 index "...), domain...), '\n')
	return sha256.Sum256(append(append(text, id...), name...))
}

// kind is the lowest two bits of a subject. Without it, a hash could be ground to the subject of a
// long channel, and whoever looked for the one would have to read the other.
type kind byte

const (
	ofSigner kind = iota
	ofSeed
	ofChannel
	ofRules
)

func (k kind) digest(domain, name string, id []byte) Digest {
	hash := sum(domain, name, id)
	hash[7] = hash[7]&^3 | byte(k)
	return Digest(hash[:])
}

// HashSubject returns the subject of the seeds with that hash, whoever committed them.
func HashSubject(hash api.Hash) uint64 { return ofSeed.digest("seed", "", hash[:]).Key().Subject }

// Seed returns the digest of an operator's seed. Its key has all statements about the seed but a
// chain's links.
func Seed(operator string, hash api.Hash) (digest Digest) {
	owner := sum("owner", operator, hash[:])
	owner[3] &^= 1
	binary.BigEndian.PutUint64(digest[:], HashSubject(hash))
	copy(digest[8:], owner[:])
	return digest
}

// Links returns the key of a chain's links, given that of its seed. They are apart, as an answer
// needs only the first and the last of many.
func (k Key) Links() Key { return Key{k.Subject, k.Detail | 1} }

// Channel returns the digest of an operator's channel.
func Channel(operator string, id api.Hash) Digest {
	return ofChannel.digest("channel", operator, id[:])
}

// Seq returns the key of the commit with that sequence number, given the digest of its channel.
func (d Digest) Seq(seq uint64) Key { return Key{d.Key().Subject, uint32(min(seq, math.MaxUint32))} }

// Rules returns the key of a rules document, whoever published it.
func Rules(id api.Hash) Key { return Key{Subject: ofRules.digest("rules", "", id[:]).Key().Subject} }

// Signer returns the key of the entries that a name has signed. Manifests have the empty name.
func Signer(name string) Key { return Key{Subject: ofSigner.digest("signer", name, nil).Key().Subject} }

// NamesSubject is the subject of all statements about keys. Its pairs have a small run to
// themselves, as every answer needs some of them.
const NamesSubject = 0

// Name returns the key of the statements about a name's keys, and of those that extend its rules.
func Name(name string) Key {
	hash := sum("name", name, nil)
	return Key{NamesSubject, binary.BigEndian.Uint32(hash[:])}
}
