// Package vaulttest is a mock of the three calls of Vault's API that a signer makes: reading a
// transit key, signing with it, and renewing a token.
package vaulttest

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// State is what a test may change. Every name has an Ed25519 key, and all are rotated together.
type State struct {
	Token      string
	Lease      int // in seconds; a token with none cannot be renewed
	Latest     int // version
	MinVersion int // min_encryption_version

	Replaced bool             // it signs with other keys than it shows
	Mute     string           // the name of a key for which a proxy answers 200 with no body
	Answer   http.HandlerFunc // if set, takes Vault's place

	Renewals int // how many were asked for
}

// Vault is a running mock.
type Vault struct {
	URL string

	mu    sync.Mutex
	state State
}

type object = map[string]any

// Start runs a mock that takes the token, until the test ends.
func Start(t testing.TB, token string) *Vault {
	v := &Vault{state: State{Token: token, Latest: 1}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/transit/keys/{name}", v.handle(v.readKey))
	mux.HandleFunc("PUT /v1/transit/sign/{name}", v.handle(v.sign))
	mux.HandleFunc("PUT /v1/auth/token/renew-self", v.handle(v.renew))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	v.URL = server.URL
	return v
}

// With lets a function read or change the state.
func (v *Vault) With(use func(*State)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	use(&v.state)
}

// Rotate adds a version to every key.
func (v *Vault) Rotate() { v.With(func(s *State) { s.Latest++ }) }

func refusal(status int, cause string) (int, object) {
	return status, object{"errors": []string{cause}}
}

func (v *Vault) handle(call func(*http.Request) (int, object)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v.mu.Lock()
		defer v.mu.Unlock()
		if v.state.Answer != nil {
			v.state.Answer(w, r)
			return
		}
		if name := r.PathValue("name"); name != "" && name == v.state.Mute {
			return
		}
		status, body := refusal(http.StatusForbidden, "permission denied")
		if r.Header.Get("X-Vault-Token") == v.state.Token {
			status, body = call(r)
		}
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body) // the client may have gone
	}
}

func privateKey(name string, version int) ed25519.PrivateKey {
	seed := sha256.Sum256(fmt.Append(nil, name, " ", version))
	return ed25519.NewKeyFromSeed(seed[:])
}

func (v *Vault) readKey(r *http.Request) (int, object) {
	versions := map[int]object{}
	for version := 1; version <= v.state.Latest; version++ {
		versions[version] = object{"name": "ed25519", "public_key": privateKey(r.PathValue("name"), version).Public()}
	}
	return http.StatusOK, object{"data": object{
		"type": "ed25519", "keys": versions, "latest_version": v.state.Latest, "min_encryption_version": v.state.MinVersion,
	}}
}

func (v *Vault) sign(r *http.Request) (int, object) {
	var body struct {
		Input     []byte
		Prehashed bool
		Version   int `json:"key_version,string"` // as sigstore sends it
	}
	if json.NewDecoder(r.Body).Decode(&body) != nil || body.Prehashed {
		return refusal(http.StatusBadRequest, "invalid request")
	}
	name, version := r.PathValue("name"), cmp.Or(body.Version, v.state.Latest)
	switch {
	case version > v.state.Latest:
		return refusal(http.StatusInternalServerError, "requested version for signing is higher than the latest key version")
	case version < v.state.MinVersion:
		return refusal(http.StatusInternalServerError, "requested version for signing is less than the minimum encryption key version")
	case v.state.Replaced:
		name += " replaced"
	}
	signature := base64.StdEncoding.EncodeToString(ed25519.Sign(privateKey(name, version), body.Input))
	return http.StatusOK, object{"data": object{"signature": fmt.Sprintf("vault:v%d:%s", version, signature), "key_version": version}}
}

func (v *Vault) renew(*http.Request) (int, object) {
	v.state.Renewals++
	if v.state.Lease == 0 {
		return refusal(http.StatusBadRequest, "lease is not renewable")
	}
	return http.StatusOK, object{"auth": object{"client_token": v.state.Token, "lease_duration": v.state.Lease, "renewable": true}}
}
