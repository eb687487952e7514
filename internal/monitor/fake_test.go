package monitor_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	cosign "github.com/transparency-dev/formats/note"
	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/tree/tiles"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	origin  = "log.example"
	logURL  = "https://log.example"
	copyURL = "https://copy.example"
)

// fakeLog is a log in memory that signs whatever a test puts in it, and serves what the test says.
// Tests change it between rounds only.
type fakeLog struct {
	t         testing.TB
	origin    string
	now       time.Time // of the log and, unless a test skews it, of its monitors
	policy    *trust.Policy
	key       signer
	witness   note.Signer // nil under "quorum none"
	registrar signer

	leaves [][]byte
	tree   tiles.Tree
	full   map[tiles.ID]*tiles.Tile
	index  *fakeIndex // nil for a log without manifests

	cosigned int  // how many entries the witness has seen; -1 for all
	down     bool // no request gets an answer
	tamper   func(path string, body []byte) []byte
}

type signer struct {
	note.Signer
	key api.Key
	log *fakeLog
}

func (l *fakeLog) newSigner(name string) signer {
	secret, public, err := note.GenerateKey(rand.Reader, name)
	logtest.Must(l.t, err)
	s := signer{log: l}
	s.Signer, err = note.NewSigner(secret)
	logtest.Must(l.t, err)
	s.key, err = api.ParseKey(public)
	logtest.Must(l.t, err)
	return s
}

// newEmptyLog makes a log with no entry. Its clock starts well in the past.
func newEmptyLog(t testing.TB) *fakeLog { return newNamedLog(t, origin) }

func newNamedLog(t testing.TB, origin string) *fakeLog {
	l := &fakeLog{
		t: t, origin: origin, now: time.Date(2024, 5, 1, 12, 0, 0, 0, time.UTC), full: map[tiles.ID]*tiles.Tile{}, cosigned: -1,
	}
	l.key, l.registrar = l.newSigner(origin), l.newSigner(api.Registrar)
	l.setPolicy("quorum none")
	return l
}

func newFakeLog(t testing.TB) *fakeLog {
	l := newEmptyLog(t)
	l.registrar.send(api.Admit(l.registrar.key))
	return l
}

func (l *fakeLog) setPolicy(quorum string) {
	var err error
	l.policy, err = trust.ParsePolicy(fmt.Appendf(nil, "log %s %s\n%s\n", l.key.key, logURL, quorum))
	logtest.Must(l.t, err)
}

func (l *fakeLog) requireWitness() {
	secret, public, err := note.GenerateKey(rand.Reader, "witness.example")
	logtest.Must(l.t, err)
	l.witness, err = cosign.NewSignerForCosignatureV1(secret)
	logtest.Must(l.t, err)
	public, err = cosign.VKeyToCosignatureV1(public)
	logtest.Must(l.t, err)
	l.setPolicy("witness w " + public + "\nquorum w")
}

func (l *fakeLog) wait(d time.Duration) { l.now = l.now.Add(d) }

func (l *fakeLog) append(leaf []byte) uint64 {
	l.leaves = append(l.leaves, leaf)
	for _, tile := range l.tree.Append(tiles.LeafHash(leaf)) {
		l.full[tile.ID] = tile.Tile
	}
	return l.tree.Size() - 1
}

// rewind drops the entries from an index on, and returns them.
func (l *fakeLog) rewind(size int) [][]byte {
	all := l.leaves
	l.leaves, l.tree = nil, tiles.Tree{}
	for _, leaf := range all[:size] {
		l.append(leaf)
	}
	return all[size:]
}

func (s signer) sign(statements ...api.Statement) []byte {
	signed, err := api.Sign(s, s.log.origin, statements...)
	logtest.Must(s.log.t, err)
	return signed
}

func (s signer) send(statements ...api.Statement) uint64 {
	return s.log.append(api.MarshalEntry(s.log.now, s.sign(statements...)))
}

func builtin(name string) api.Statement {
	rules, _ := derive.Builtin(name)
	return api.Rules(rules.Document())
}

var classic = builtin("classic")

// admit adds a key under a name, which publishes the classic rules if it is new.
func (l *fakeLog) admit(name string) signer {
	s := l.newSigner(name)
	known := slices.ContainsFunc(l.leaves, func(leaf []byte) bool { return bytes.Contains(leaf, []byte("\nadmit "+name+"+")) })
	l.registrar.send(api.Admit(s.key))
	if !known {
		s.send(classic)
	}
	return s
}

// spare adds a further key, which the operator vouches for.
func (s signer) spare() signer {
	next := s.log.admit(s.Name())
	s.send(api.Vouch(next.key))
	return next
}

// say adds an entry of the log's own.
func (l *fakeLog) say(statements ...api.Statement) {
	signed, err := api.SignAsLog(l.key, statements...)
	logtest.Must(l.t, err)
	l.append(api.MarshalEntry(l.now, signed))
}

type seed struct {
	text string
	hash api.Hash
}

func newSeed() seed {
	text, hash := logtest.NewSeed()
	return seed{text, hash}
}

func (s seed) start() api.Statement    { return api.Start(s.hash, 0, "tag", "client") }
func (s seed) reveal() api.Statement   { return api.Reveal(s.hash, s.text, 5) }
func (s seed) unplayed() api.Statement { return api.Reveal(s.hash, s.text, 0) }

func (s seed) wrongReveal() api.Statement {
	return api.Reveal(s.hash, newSeed().text, 5)
}

func (s signer) commitment(to seed, tag string, seq uint64) api.Statement {
	return api.Commit(to.hash, api.Channel(s.Name(), tag), seq, classic.Rules, time.Time{})
}

// commit logs a new seed at a place on a channel.
func (s signer) commit(tag string, seq uint64) seed {
	fresh := newSeed()
	s.send(s.commitment(fresh, tag, seq))
	return fresh
}

// retire logs a seed, and moves its channel on without revealing it.
func (s signer) retire(tag string) seed {
	retired := s.commit(tag, 0)
	s.send(s.commit(tag, 1).start())
	return retired
}

// pad logs that many entries which give no cause for a finding.
func (s signer) pad(entries int) {
	for range entries {
		s.commit(rand.Text(), 0)
	}
}

func (l *fakeLog) source(level int, index uint64) (*tiles.Tile, error) {
	return l.full[tiles.ID{Level: level, Index: index, Width: tiles.Width}], nil
}

func (l *fakeLog) sizeOr(size int) uint64 {
	if size < 0 {
		return l.tree.Size()
	}
	return uint64(size)
}

func (l *fakeLog) checkpoint(size uint64) []byte {
	root, _ := l.tree.RootAt(size, l.source)
	signers := []note.Signer{l.key}
	if l.witness != nil && size > 0 && size == l.sizeOr(l.cosigned) {
		signers = append(signers, l.witness)
	}
	signed, _ := note.Sign(&note.Note{Text: trust.Checkpoint{Origin: l.origin, Size: size, Root: root}.Text()}, signers...)
	return signed
}

func (l *fakeLog) lookUp(hash string) []byte {
	size := l.tree.Size()
	bundle := api.Bundle{Checkpoint: l.checkpoint(size)}
	for i, leaf := range l.leaves[:size] {
		if bytes.Contains(leaf, []byte(hash)) {
			path, _ := l.tree.ProveInclusion(uint64(i), size, l.source)
			bundle.Entries = append(bundle.Entries, api.Inclusion{Index: uint64(i), Entry: leaf, Path: path})
		}
	}
	return bundle.Marshal()
}

func (l *fakeLog) file(path string) []byte {
	if path == "checkpoint" && l.cosigned > 0 {
		return l.checkpoint(uint64(l.cosigned))
	} else if path == "checkpoint" {
		return l.checkpoint(l.tree.Size())
	}
	id, err := tiles.ParsePath(path)
	if err != nil || tiles.At(id.Level, id.Index, l.tree.Size()).Width < id.Width {
		return nil
	}
	if id.Level == tiles.EntriesLevel {
		return tiles.MarshalEntries(l.leaves[id.Index*tiles.Width:][:id.Width])
	}
	tile, _ := l.tree.Tile(id.Level, id.Index, l.source)
	return tile.Marshal(id.Width)
}

// transport serves the log at logURL, and its static files at copyURL.
func (l *fakeLog) transport(_ context.Context, target string, _ []byte) (remote.Answer, error) {
	if l.down {
		return remote.Answer{}, errors.New("connection refused")
	}
	target, rawQuery, _ := strings.Cut(target, "?")
	query, _ := url.ParseQuery(rawQuery)
	path, live := strings.CutPrefix(strings.TrimPrefix(target, copyURL+"/"), logURL+"/")
	body := l.file(path)
	switch hash, isLookup := strings.CutPrefix(path, "v1/seeds/"); {
	case !live:
	case isLookup:
		body = l.lookUp(hash)
	case path == "v1/seeds" || strings.HasPrefix(path, "v1/operators/"):
		body = l.lookUp("")
	case path == "v1/head":
		body = l.head(query)
	case strings.HasPrefix(path, "v1/index/"):
		body = l.page(path)
	}
	if l.tamper != nil {
		body = l.tamper(path, body)
	}
	if body == nil {
		return remote.Answer{Status: http.StatusNotFound}, nil
	}
	return remote.Answer{Status: http.StatusOK, Body: body}, nil
}

// flip makes the log serve a path with its last bit changed.
func (l *fakeLog) flip(damaged string) {
	l.tamper = func(path string, body []byte) []byte {
		if path == damaged {
			body[len(body)-1] ^= 1
		}
		return body
	}
}
