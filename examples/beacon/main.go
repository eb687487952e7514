// Command beacon stands in for a drand relay, so that the example casino's crash game needs no outside
// host. Its chain has a round every second, and a key that is no secret.
//
//	GET /public/ROUND   the round's signature, once it is due
//	GET /rules          the rules crash-beacon, on this chain
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/seedlog/seedlog/internal/beacon/beacontest"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8491", "the `address` to listen on")
	flag.Parse()
	fmt.Fprintln(os.Stderr, "beacon:", serve(*listen))
	os.Exit(2)
}

func serve(address string) error {
	chain, mux := beacontest.Local(), http.NewServeMux()
	rules := chain.Rules("crash-beacon").Document()
	mux.HandleFunc("GET /rules", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(rules) // the caller has gone
	})
	mux.HandleFunc("GET /public/{round}", func(w http.ResponseWriter, r *http.Request) {
		round, err := strconv.ParseUint(r.PathValue("round"), 10, 64)
		if err != nil || !chain.Has(round) || time.Now().Before(chain.Due(round)) {
			http.Error(w, "there is no such round yet", http.StatusNotFound)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"round": round, "signature": chain.Sign(round).String()}) // the caller has gone
	})
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	slog.Info("the test beacon is running", "url", "http://"+listener.Addr().String())
	return (&http.Server{Handler: mux, ReadTimeout: 10 * time.Second}).Serve(listener)
}
