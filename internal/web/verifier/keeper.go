package verifier

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify"
)

// Store is the browser's storage, which all of its tabs share.
type Store interface {
	// Get returns nil for a key that is not there.
	Get(key string) ([]byte, error)
	Put(key string, value []byte) error
	// Add is Put unless the key is there, in one step.
	Add(key string, value []byte) error
	// Values returns what is kept under every key with the prefix.
	Values(prefix string) ([][]byte, error)
}

// The store's keys, and their prefixes.
const (
	secretKey        = "secret"
	formerSecretKeys = "former-secret/"
	pinKeys          = "pin/"
	checkpointKeys   = "checkpoint/"
	evidenceKeys     = "evidence/"
)

// keeper is the browser's counterpart of logcli's folder, and a remote.Memory.
type keeper struct {
	store    Store
	evidence []Download // found during this request
}

// secret returns nil if there is none.
func (k *keeper) secret() (*verify.Secret, error) {
	text, err := k.store.Get(secretKey)
	if err != nil || text == nil {
		return nil, err
	}
	return verify.ParseSecret(string(text))
}

// offerSecret keeps a secret unless there is one, and returns the one that is there afterwards.
func (k *keeper) offerSecret(offered *verify.Secret) (*verify.Secret, error) {
	if err := k.store.Add(secretKey, []byte(offered.Export())); err != nil {
		return nil, err
	}
	return k.secret()
}

// replaceSecret sets the old secret aside first: a player's earlier tags hang on it.
func (k *keeper) replaceSecret(old, fresh *verify.Secret) error {
	if err := k.store.Put(formerSecretKeys+old.Export(), []byte(old.Export())); err != nil {
		return err
	}
	return k.store.Put(secretKey, []byte(fresh.Export()))
}

func parsePin(text []byte) (*verify.Pin, error) {
	var pin verify.Pin
	if err := json.Unmarshal(text, &pin); err != nil || pin.Receipt == nil {
		return nil, errors.New("a pin in this browser's storage is damaged: save your secret, then clear this site's data")
	}
	return &pin, nil
}

// pin returns nil if the hash has none.
func (k *keeper) pin(hash api.Hash) (*verify.Pin, error) {
	text, err := k.store.Get(pinKeys + hash.String())
	if err != nil || text == nil {
		return nil, err
	}
	return parsePin(text)
}

func (k *keeper) pins() ([]*verify.Pin, error) {
	texts, err := k.store.Values(pinKeys)
	pins := make([]*verify.Pin, len(texts))
	for i := 0; err == nil && i < len(texts); i++ {
		pins[i], err = parsePin(texts[i])
	}
	return pins, err
}

// savePin keeps an earlier pin of the same seed, as that proves more.
func (k *keeper) savePin(pin, earlier *verify.Pin) error {
	if earlier != nil && earlier.Operator == pin.Operator && bytes.Equal(earlier.Receipt.Entry, pin.Receipt.Entry) {
		return nil
	}
	text, err := json.Marshal(pin)
	if err != nil {
		return err
	}
	return k.store.Put(pinKeys+pin.Hash.String(), text)
}

func (k *keeper) LoadCheckpoint(key string) ([]byte, error) { return k.store.Get(checkpointKeys + key) }

func (k *keeper) SaveCheckpoint(key string, checkpoint []byte) error {
	return k.store.Put(checkpointKeys+key, checkpoint)
}

func (k *keeper) SaveEvidence(key string, evidence []byte) (string, error) {
	k.evidence = []Download{{Label: "Save both checkpoints", Name: "fork-" + key + ".json", Text: string(evidence)}}
	return "the file below", k.store.Add(evidenceKeys+key, evidence)
}
