package verifier

import "github.com/seedlog/seedlog/internal/player"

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
	checkpointKeys = "checkpoint/"
	evidenceKeys   = "evidence/"
)

var playerKeys = map[player.Kind]string{
	player.Secret: "secret", player.FormerSecret: "former-secret/", player.Pin: "pin/", player.OfflinePin: "offline-pin/",
}

// storage is the store as a player.Storage and a remote.Memory.
type storage struct {
	store    Store
	evidence []Download // found during this request
}

func (s *storage) Get(kind player.Kind, name string) ([]byte, error) {
	return s.store.Get(playerKeys[kind] + name)
}

func (s *storage) Put(kind player.Kind, name string, value []byte) error {
	return s.store.Put(playerKeys[kind]+name, value)
}

func (s *storage) Add(kind player.Kind, name string, value []byte) error {
	return s.store.Add(playerKeys[kind]+name, value)
}

func (s *storage) All(kind player.Kind) (items []player.Item, err error) {
	values, err := s.store.Values(playerKeys[kind])
	for _, value := range values {
		items = append(items, player.Item{Value: value})
	}
	return items, err
}

func (s *storage) Where(player.Kind, string) string { return "this site's data in your browser" }

func (s *storage) LoadCheckpoint(key string) ([]byte, error) {
	return s.store.Get(checkpointKeys + key)
}

func (s *storage) SaveCheckpoint(key string, checkpoint []byte) error {
	return s.store.Put(checkpointKeys+key, checkpoint)
}

func (s *storage) SaveEvidence(key string, evidence []byte) (string, error) {
	s.evidence = []Download{{Label: "Save both checkpoints", Name: "fork-" + key + ".json", Text: string(evidence)}}
	return "the file below", s.store.Add(evidenceKeys+key, evidence)
}
