package verify_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/transparency-dev/merkle/rfc6962"
	"github.com/transparency-dev/merkle/testonly"
	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/tree/index"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	origin     = "log.example"
	serverSeed = "5f0c2a91d6e84b37a1c9e02f7b64d853"
	clientSeed = "my-own-seed"
	tag        = "my-tag"
)

var (
	seedHash = api.Hash(sha256.Sum256([]byte(serverSeed)))
	epoch    = time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC)
)

// forger is a log with no ledger: it signs for any entry at all. Entry n is n hours past epoch.
type forger struct {
	t                             testing.TB
	log, registrar, casino, rival testenv.Party
	policy                        *trust.Policy
	entries                       [][]byte
	secret                        *verify.Secret
	pins                          []*verify.Pin
	asked                         []string // the URLs of all requests
}

func newForger(t testing.TB) *forger {
	f := &forger{t: t, log: testenv.Signer(t, origin), registrar: testenv.Signer(t, api.Registrar), casino: testenv.Signer(t, "casino"), rival: testenv.Signer(t, "rival")}
	var err error
	f.policy, err = trust.ParsePolicy(fmt.Appendf(nil, "log %s\nquorum none\n", f.log.Key))
	logtest.Must(t, err)
	f.add(f.registrar, api.Admit(f.registrar.Key), api.Admit(f.casino.Key), api.Admit(f.rival.Key))
	return f
}

func (f *forger) add(by testenv.Party, statements ...api.Statement) {
	raw, err := api.Sign(by, origin, statements...)
	logtest.Must(f.t, err)
	f.entries = append(f.entries, api.MarshalEntry(epoch.Add(time.Duration(len(f.entries))*time.Hour), raw))
}

func builtin(name string) api.Statement {
	rules, _ := derive.Builtin(name)
	return api.Rules(rules.Document())
}

func commitAs(operator, tag string, hash api.Hash, seq uint64, rules api.Statement) api.Statement {
	return api.Commit(hash, api.Channel(operator, tag), seq, rules.Rules, time.Time{})
}

func (f *forger) checkpoint(tree *testonly.Tree, size uint64) trust.Checkpoint {
	c := trust.Checkpoint{Origin: origin, Size: size, Root: api.Hash(tree.HashAt(size))}
	var err error
	c.Raw, err = note.Sign(&note.Note{Text: c.Text()}, f.log)
	logtest.Must(f.t, err)
	return c
}

// bare returns every entry, with no proof that they are all.
func (f *forger) bare() *api.Bundle { return f.bundleOf(f.entries) }

func (f *forger) bundleOf(entries [][]byte) *api.Bundle {
	tree := testonly.New(rfc6962.DefaultHasher)
	tree.AppendData(entries...)
	bundle := &api.Bundle{Checkpoint: f.checkpoint(tree, tree.Size()).Raw}
	for at, entry := range entries {
		path, _ := tree.InclusionProof(uint64(at), tree.Size())
		bundle.Entries = append(bundle.Entries, api.Inclusion{Index: uint64(at), Entry: entry, Path: path})
	}
	return bundle
}

// sealed returns the entries with a manifest after them. Its index is empty, so the forger can call any answer complete.
func (f *forger) sealed() ([][]byte, api.Manifest) {
	size := uint64(len(f.entries))
	manifest := api.Manifest{{End: size}}
	for _, span := range index.Tiling(size) {
		manifest = append(manifest, api.RunHead{First: span.First, End: span.End})
	}
	last, _, err := api.SplitEntry(f.entries[size-1])
	logtest.Must(f.t, err)
	return append(slices.Clip(f.entries), api.MarshalEntry(last, manifest.Marshal())), manifest
}

// bundle returns every entry, as complete as of now.
func (f *forger) bundle() *api.Bundle {
	entries, manifest := f.sealed()
	bundle := f.bundleOf(entries)
	checkpoint, err := trust.ParseCheckpoint(bundle.Checkpoint)
	logtest.Must(f.t, err)
	bundle.Index = &api.IndexProof{Manifest: checkpoint.Size - 1, Runs: make([]api.RunProof, len(manifest))}
	bundle.Stamp = &api.Stamp{Time: time.Now()}
	bundle.Stamp.Signature, err = f.log.Sign(api.StampText(bundle.Stamp.Time, checkpoint.Text()))
	logtest.Must(f.t, err)
	return bundle
}

func (f *forger) seeds(bundle *api.Bundle, hash api.Hash) ([]*trust.Seed, error) {
	x, err := f.policy.OpenBundle(bundle)
	if err != nil {
		return nil, err
	}
	found, err := x.Seeds("", []api.Hash{hash}, nil)
	return found[hash], err
}

// judgeOver returns a judge whose log gives that bundle as its answer to every question.
func (f *forger) judgeOver(bundle *api.Bundle) *verify.Judge {
	log, err := remote.New(remote.Config{Policy: f.policy, URL: "http://" + origin, Transport: func(_ context.Context, url string, _ []byte) (remote.Answer, error) {
		f.asked = append(f.asked, url)
		if strings.Contains(url, "/consistency") {
			return f.consistency(url), nil
		}
		return remote.Answer{Status: http.StatusOK, Body: bundle.Marshal()}, nil
	}})
	logtest.Must(f.t, err)
	return &verify.Judge{Log: log, Secret: f.secret, Pins: verify.NewPinMap(f.pins...)}
}

func (f *forger) consistency(url string) remote.Answer {
	var from, to uint64
	_, query, _ := strings.Cut(url, "?")
	_, err := fmt.Sscanf(query, "from=%d&to=%d", &from, &to)
	logtest.Must(f.t, err)
	tree := testonly.New(rfc6962.DefaultHasher)
	entries, _ := f.sealed()
	tree.AppendData(entries...)
	path, err := tree.ConsistencyProof(from, to)
	logtest.Must(f.t, err)
	body, err := json.Marshal(api.Consistency{From: from, Path: path})
	logtest.Must(f.t, err)
	return remote.Answer{Status: http.StatusOK, Body: body}
}

func (f *forger) verdict(claim verify.Claim) (*verify.Verdict, error) {
	return f.judgeOver(f.bundle()).Verify(f.t.Context(), claim)
}

// pin pins a seed as the log stands, half an hour after its last entry.
func (f *forger) pin(hash api.Hash) *verify.Pin {
	verdict, pin, err := f.judgeOver(f.bundle()).BeforePlay(f.t.Context(), verify.Claim{Hash: hash})
	if err != nil || pin == nil {
		f.t.Fatalf("no pin: %+v, %v", verdict, err)
	}
	pin.Receipt = f.bare().Receipt(pin.Receipt.Index) // the next entry takes the manifest's place
	pin.SavedAt = epoch.Add(time.Duration(len(f.entries))*time.Hour - 30*time.Minute)
	f.pins = append(f.pins, pin)
	return pin
}
