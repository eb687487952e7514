package operator

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing/fstest"
	"time"

	"github.com/transparency-dev/merkle/rfc6962"
	"github.com/transparency-dev/merkle/testonly"
	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/keys"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func (w *world) hash(text string) api.Hash {
	hash, err := api.ParseHash(text)
	must(w, err)
	return hash
}

func (w *world) key(file, name string) note.Signer {
	key, err := keys.Load(w.Context(), w.path(file), name)
	must(w, err)
	return key
}

func (w *world) host(handler http.Handler) string {
	server := httptest.NewServer(handler)
	w.Cleanup(server.Close)
	return server.URL
}

// hidingProxy returns the URL of a log whose look-ups find no seed.
func (w *world) hidingProxy() string {
	target, err := url.Parse(w.log.url)
	must(w, err)
	return w.host(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		if strings.HasPrefix(r.In.URL.Path, "/v1/seeds") {
			r.Out.Method, r.Out.URL.Path, r.Out.Body, r.Out.ContentLength = http.MethodGet, "/v1/head", nil, 0
		}
	}})
}

// logWith returns the URL of the log's tiles, with a statement added behind the ledger's back.
func (w *world) logWith(statement api.Statement) string {
	policyText, err := os.ReadFile(w.path("data/policy"))
	must(w, err)
	policy, err := trust.ParsePolicy(policyText)
	must(w, err)
	log, err := remote.New(remote.Config{Policy: policy, Transport: online.HTTP(nil)})
	must(w, err)
	checkpoint, err := log.Checkpoint(w.Context())
	must(w, err)
	tile := func(level string, size uint64) string { return fmt.Sprintf("tile/%s/000.p/%d", level, size) }
	entries, err := log.Fetch(w.Context(), tile("entries", checkpoint.Size), nil)
	must(w, err)
	signed, err := api.Sign(w.key("casino.key", casinoName), log.Origin(), statement)
	must(w, err)
	entry := api.MarshalEntry(time.Now(), signed)
	entries = append(binary.BigEndian.AppendUint16(entries, uint16(len(entry))), entry...)

	tree, hashes := testonly.New(rfc6962.DefaultHasher), []byte{}
	for rest := entries; len(rest) > 0; {
		end := 2 + int(binary.BigEndian.Uint16(rest))
		tree.AppendData(rest[2:end])
		hashes, rest = append(hashes, tree.LeafHash(tree.Size()-1)...), rest[end:]
	}
	text := fmt.Sprintf("%s\n%d\n%s\n", log.Origin(), tree.Size(), base64.StdEncoding.EncodeToString(tree.Hash()))
	signed, err = note.Sign(&note.Note{Text: text}, w.key("data/log.key", log.Origin()))
	must(w, err)
	return w.host(http.FileServerFS(fstest.MapFS{
		"checkpoint": {Data: signed}, tile("entries", tree.Size()): {Data: entries}, tile("0", tree.Size()): {Data: hashes},
	}))
}
