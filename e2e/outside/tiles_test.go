// Package outside holds the log to implementations that others have written.
package outside

import (
	"bytes"
	"net/url"
	"strconv"
	"testing"

	"filippo.io/torchwood"
	"github.com/transparency-dev/merkle/rfc6962"
	tessera "github.com/transparency-dev/tessera/api"
	"github.com/transparency-dev/tessera/client"
	"github.com/transparency-dev/tessera/fsck"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
	"golang.org/x/sync/errgroup"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
)

func TestTesseraAndTorchwoodAcceptTheLog(t *testing.T) {
	log := logtest.Start(t)
	check(t, log, 0)
	casino := log.Admit("casino")
	check(t, log, 1)
	rules, size := casino.Publish("classic"), 2
	for _, target := range []int{255, 256, 257, 65_536, 65_800} {
		var group errgroup.Group
		group.SetLimit(96)
		for ; size < target; size++ {
			_, hash := logtest.NewSeed()
			commit := casino.Commit(hash, strconv.Itoa(size), 0, rules)
			group.Go(func() error {
				signed, err := api.Sign(casino, log.Origin, commit)
				if err == nil {
					_, err = log.Remote.Fetch(t.Context(), "v1/entries", signed)
				}
				return err
			})
		}
		logtest.Must(t, group.Wait())
		log.Stop() // the tree must also come back from disk at these sizes
		log = logtest.StartIn(t, log.Folder.Dir, "127.0.0.1:0")
		check(t, log, int64(size))
	}
}

func check(t *testing.T, log *logtest.Log, size int64) {
	t.Helper()
	verifier, err := note.NewVerifier(log.Policy.Logs[0].Key.String())
	logtest.Must(t, err)
	address, _ := url.Parse(log.URL + "/")
	fetcher, err := client.NewHTTPFetcher(address, nil)
	logtest.Must(t, err)
	if err := fsck.New(log.Origin, verifier, fetcher, hashBundle, fsck.Opts{N: 2}).Check(t.Context()); err != nil {
		t.Fatalf("Tessera at size %d: %v", size, err)
	}

	raw, err := fetcher.ReadCheckpoint(t.Context())
	logtest.Must(t, err)
	opened, err := note.Open(raw, note.VerifierList(verifier))
	logtest.Must(t, err)
	checkpoint, err := torchwood.ParseCheckpoint(opened.Text)
	logtest.Must(t, err)
	tiles, err := torchwood.NewTileFetcher(log.URL)
	logtest.Must(t, err)
	reader, err := torchwood.NewClient(tiles)
	logtest.Must(t, err)
	var read int64
	for range 2 { // the first pass may stop before a partial bundle
		for index, entry := range reader.Entries(t.Context(), checkpoint.Tree, read) {
			if index != read || !bytes.HasPrefix(entry, []byte("time ")) {
				t.Fatalf("torchwood gives %q as entry %d", entry, index)
			}
			read++
		}
		logtest.Must(t, reader.Err())
	}
	if read != size || checkpoint.N != size {
		t.Fatalf("torchwood reads %d of %d entries, want %d", read, checkpoint.N, size)
	}

	if size > 0 { // and a second implementation of proofs accepts a receipt
		x, err := log.Remote.Entry(t.Context(), uint64(size/2))
		logtest.Must(t, err)
		receipt := x.Bundle.Receipt(uint64(size / 2))
		var proof tlog.RecordProof
		for _, hash := range receipt.Path {
			proof = append(proof, tlog.Hash(hash))
		}
		logtest.Must(t, tlog.CheckRecord(proof, size, checkpoint.Hash, size/2, tlog.RecordHash(receipt.Entry)))
	}
}

func hashBundle(raw []byte) (hashes [][]byte, err error) {
	var bundle tessera.EntryBundle
	err = bundle.UnmarshalText(raw)
	for _, entry := range bundle.Entries {
		hashes = append(hashes, rfc6962.DefaultHasher.HashLeaf(entry))
	}
	return hashes, err
}
