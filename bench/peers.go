package main

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/transparency-dev/tessera"
	"github.com/transparency-dev/tessera/storage/posix"
	antispam "github.com/transparency-dev/tessera/storage/posix/antispam"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/keys"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// The peers' tuning: POSIX storage, lasting de-duplication on, pushback off, the shortest checkpoint
// interval that Tessera allows, and a batch for each round of the clients.
const (
	checkpointInterval = 100 * time.Millisecond
	batchAge           = 10 * time.Millisecond
	noPushback         = math.MaxInt32
)

// servePeer is the body of this program when it runs as "peer sumdb ADDRESS FILE" or as
// "peer tessera ADDRESS FOLDER BATCH".
func servePeer(args []string) error {
	if args[0] == "sumdb" {
		return serveSumdb(args[1], args[2])
	}
	ctx, dir := context.Background(), args[2]
	duplicates := must(antispam.NewAntispam(ctx, filepath.Join(dir, ".state", "antispam"),
		antispam.AntispamOpts{PushbackThreshold: noPushback}))
	appender, _, _, err := tessera.NewAppender(ctx, must(posix.New(ctx, posix.Config{Path: dir})), tessera.NewAppendOptions().
		WithCheckpointSigner(casinos[0]).WithCheckpointInterval(checkpointInterval).
		WithBatching(uint(must(strconv.Atoi(args[3]))), batchAge).WithPushback(noPushback).
		WithAntispam(tessera.DefaultAntispamInMemorySize, duplicates))
	if err != nil {
		return err
	}
	http.Handle("GET /checkpoint", http.FileServer(http.Dir(dir)))
	http.HandleFunc("POST /add", func(w http.ResponseWriter, r *http.Request) {
		index, err := appender.Add(r.Context(), tessera.NewEntry(must(io.ReadAll(r.Body))))()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		fmt.Fprint(w, index.Index)
	})
	return http.ListenAndServe(args[1], nil)
}

func (b *bench) startTessera(clients int) (p *process, dir string) {
	address, dir := freeAddress(), must(os.MkdirTemp(b.scratch, "tessera-"))
	return b.start(address, "/checkpoint", must(os.Executable()), "peer", "tessera", address, dir, strconv.Itoa(clients)), dir
}

// untilProvable runs a load on Tessera, and returns for each entry the time from sending it to
// seeing a checkpoint that covers it. The clients do not wait for that.
func untilProvable(p *process, writes load) (latencies []time.Duration) {
	var mu sync.Mutex
	waiting := map[uint64]time.Time{}
	writes.answered = func(sent time.Time, body []byte) {
		mu.Lock()
		defer mu.Unlock()
		waiting[must(strconv.ParseUint(string(body), 10, 64))] = sent
	}
	ended := make(chan int)
	go func() { ended <- writes.run().requests }()
	var answer bytes.Buffer
	for total := math.MaxInt; len(latencies) < total; {
		select {
		case total = <-ended:
		case <-time.After(time.Millisecond):
		}
		check(exchange(http.DefaultTransport, p.url+"/checkpoint", nil, &answer))
		size := must(trust.ParseCheckpoint(answer.Bytes())).Size
		mu.Lock()
		for index := uint64(len(latencies)); index < size && !waiting[index].IsZero(); index++ {
			latencies = append(latencies, time.Since(waiting[index]))
		}
		mu.Unlock()
	}
	return latencies
}

// rekorProgram builds Rekor's own POSIX server, a tool of this module.
var rekorProgram = sync.OnceValue(func() string {
	const tool = "github.com/sigstore/rekor-tiles/v2/cmd/rekor-server/posix"
	return strings.TrimSpace(string(must(exec.Command("go", "tool", "-n", tool).Output())))
})

func (b *bench) startRekor(clients int) (p *process, dir string) {
	address, dir := freeAddress(), must(os.MkdirTemp(b.scratch, "rekor-"))
	port := func(address string) string { _, port, _ := net.SplitHostPort(address); return port }
	must(keys.Generate(filepath.Join(dir, "key"), origin, false))
	return b.start(address, "/healthz", rekorProgram(), "serve", "--hostname", origin, "--log-level", "error",
		"--storage-dir", filepath.Join(dir, "log"), "--signer-filepath", filepath.Join(dir, "key"),
		"--http-address", "127.0.0.1", "--http-port", port(address), "--http-metrics-port", port(freeAddress()),
		"--grpc-address", "127.0.0.1", "--grpc-port", port(freeAddress()),
		"--persistent-antispam", "--antispam-pushback-threshold", fmt.Sprint(noPushback), "--pushback-max-outstanding", fmt.Sprint(noPushback),
		"--batch-max-size", strconv.Itoa(clients), "--batch-max-age", batchAge.String(),
		"--checkpoint-interval", checkpointInterval.String()), dir
}

// sealForRekor returns the function that signs a statement as a hashedrekord, with ECDSA P-256.
func sealForRekor() func(operator, []api.Statement) []byte {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	encode := base64.StdEncoding.EncodeToString
	public := encode(must(x509.MarshalPKIXPublicKey(key.Public())))
	return func(_ operator, statements []api.Statement) []byte {
		digest := sha256.Sum256([]byte(statements[0].String()))
		return fmt.Appendf(nil, `{"hashedRekordRequestV002":{"digest":%q,"signature":{"content":%q,`+
			`"verifier":{"publicKey":{"rawBytes":%q},"keyDetails":"PKIX_ECDSA_P256_SHA_256"}}}}`,
			encode(digest[:]), encode(must(ecdsa.SignASN1(rand.Reader, key, digest[:]))), public)
	}
}
