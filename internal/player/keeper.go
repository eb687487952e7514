// Package player keeps what a player must not lose, their secret and their pins, and takes the
// steps that use them. The command line and the browser differ only in their Storage.
package player

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify"
)

// Kind is a kind of thing that is kept.
type Kind uint8

// The kinds.
const (
	Secret       Kind = iota // there is one, with no name
	FormerSecret             // named by the time at which it was replaced
	Pin                      // named by its hash
	OfflinePin               // likewise
)

// Storage keeps bytes durably. Several programs, or tabs, may use it at once.
type Storage interface {
	// Get returns nil for a thing that is not there.
	Get(kind Kind, name string) ([]byte, error)
	Put(kind Kind, name string, value []byte) error
	// Add is Put unless the thing is there, in one step.
	Add(kind Kind, name string, value []byte) error
	All(kind Kind) ([]Item, error)
	// Where tells a person where to find a thing.
	Where(kind Kind, name string) string
}

// Item is a thing that is kept. Its name is only for messages, and may be empty.
type Item struct {
	Name  string
	Value []byte
}

// Keeper is one player's secret and pins. It is a verify.Pins.
type Keeper struct{ Storage Storage }

// Secret returns nil if there is none.
func (k Keeper) Secret() (*verify.Secret, error) {
	text, err := k.Storage.Get(Secret, "")
	if err != nil || text == nil {
		return nil, err
	}
	secret, err := verify.ParseSecret(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", k.Storage.Where(Secret, ""), err)
	}
	return secret, nil
}

// offer saves a secret unless there is one, and returns the one that is there afterwards. Not even
// two programs at once replace a secret: the player's tags hang on it.
func (k Keeper) offer(offered *verify.Secret) (*verify.Secret, error) {
	if secret, err := k.Secret(); secret != nil || err != nil {
		return secret, err
	}
	if err := k.Storage.Add(Secret, "", []byte(offered.Export()+"\n")); err != nil {
		return nil, err
	}
	secret, err := k.Secret()
	if secret == nil && err == nil {
		return nil, fmt.Errorf("%s can be neither read nor made: if it is a link, restore what it leads to", k.Storage.Where(Secret, ""))
	}
	return secret, err
}

// EnsureSecret returns the secret, and makes it on first use.
func (k Keeper) EnsureSecret() (secret *verify.Secret, isNew bool, err error) {
	fresh := verify.NewSecret()
	secret, err = k.offer(fresh)
	return secret, err == nil && *secret == *fresh, err
}

// ErrOtherSecret means that a secret was not imported, because another is there.
var ErrOtherSecret = errors.New("another secret is here, and your tags may hang on it, so nothing was changed")

// ImportSecret makes a secret the player's, unless another is there.
func (k Keeper) ImportSecret(secret *verify.Secret) error {
	present, err := k.offer(secret)
	if err == nil && *present != *secret {
		return ErrOtherSecret
	}
	return err
}

// ReplaceSecret is ImportSecret that sets another secret aside, damaged or not, and says where.
func (k Keeper) ReplaceSecret(secret *verify.Secret) (former string, err error) {
	refusal := k.ImportSecret(secret)
	if refusal == nil {
		return "", nil
	}
	old, err := k.Storage.Get(Secret, "")
	if err != nil || old == nil { // then no other secret was in the way
		return "", refusal
	}
	name := time.Now().UTC().Format("20060102-150405.000000")
	if err := k.Storage.Add(FormerSecret, name, old); err != nil {
		return "", err
	}
	return k.Storage.Where(FormerSecret, name), k.Storage.Put(Secret, "", []byte(secret.Export()+"\n"))
}

// FormerSecrets returns those that were replaced, as they were exported.
func (k Keeper) FormerSecrets() (secrets []string, err error) {
	items, err := k.Storage.All(FormerSecret)
	for _, item := range items {
		secrets = append(secrets, string(bytes.TrimSpace(item.Value)))
	}
	return secrets, err
}

const pinFormat = "seedlog-pin/v1"

type storedPin struct {
	Format string `json:"format"` // a browser's pin of this version may lack it
	verify.Pin
}

func (k Keeper) parsePin(text []byte, name string) (*verify.Pin, error) {
	stored := storedPin{Format: pinFormat}
	if err := json.Unmarshal(text, &stored); err != nil || stored.Format != pinFormat || stored.Receipt == nil {
		return nil, k.damaged(Pin, name)
	}
	return &stored.Pin, nil
}

func (k Keeper) damaged(kind Kind, name string) error {
	return fmt.Errorf("a pin in %s is damaged, or from a later version: upgrade, or remove it", k.Storage.Where(kind, name))
}

// Pin returns nil if the hash has none.
func (k Keeper) Pin(hash api.Hash) (*verify.Pin, error) {
	text, err := k.Storage.Get(Pin, hash.String())
	if err != nil || text == nil {
		return nil, err
	}
	return k.parsePin(text, hash.String())
}

// Pins returns every pin.
func (k Keeper) Pins() ([]*verify.Pin, error) { return parseAll(k.Storage, Pin, k.parsePin) }

func parseAll[T any](storage Storage, kind Kind, parse func(text []byte, name string) (T, error)) ([]T, error) {
	items, err := storage.All(kind)
	if err != nil {
		return nil, err
	}
	parsed := make([]T, len(items))
	for i, item := range items {
		parsed[i], err = parse(item.Value, item.Name)
		if err != nil {
			return nil, err
		}
	}
	return parsed, nil
}

// keepFirst saves a pin of either kind unless its hash has one, and returns the text that is kept.
// No pin is ever replaced, not even by two programs at once: it shows what the casino offered, and when.
func (k Keeper) keepFirst(kind Kind, hash api.Hash, stored any) ([]byte, error) {
	text, err := json.MarshalIndent(stored, "", "  ")
	if err != nil {
		return nil, err
	}
	if err := k.Storage.Add(kind, hash.String(), append(text, '\n')); err != nil {
		return nil, err
	}
	return k.Storage.Get(kind, hash.String())
}

// keep returns the pin that is kept.
func (k Keeper) keep(pin *verify.Pin) (*verify.Pin, error) {
	text, err := k.keepFirst(Pin, pin.Hash, storedPin{pinFormat, *pin})
	if err != nil {
		return nil, err
	}
	return k.parsePin(text, pin.Hash.String())
}

// Brief tells a judge what the player keeps.
func (k Keeper) Brief(judge *verify.Judge) error {
	judge.Pins = k
	return k.BriefOffline(judge)
}

// BriefOffline is Brief without the pins that a log has given.
func (k Keeper) BriefOffline(judge *verify.Judge) (err error) {
	judge.Secret, err = k.Secret()
	if err != nil {
		return err
	}
	judge.OfflinePins, err = k.OfflinePins()
	return err
}

// Pinned is what came of pinning a seed.
type Pinned struct {
	Verdict    *verify.Verdict
	Pin        *verify.Pin    // nil if the judge refused the seed
	ClientSeed string         // "" where none would have an effect
	NewSecret  *verify.Secret // set if it was made just now

	// Without a log, these take the place of Pin.
	OfflinePin *verify.OfflinePin
	Digits     string // a client seed for a casino that takes only digits
}

// secretFor is EnsureSecret that notes a new one.
func (k Keeper) secretFor(pinned *Pinned) (*verify.Secret, error) {
	secret, isNew, err := k.EnsureSecret()
	if isNew {
		pinned.NewSecret = secret
	}
	return secret, err
}

// PinSeed has the judge check a seed before play, and keeps its pin.
func (k Keeper) PinSeed(ctx context.Context, judge *verify.Judge, claim verify.Claim) (pinned Pinned, err error) {
	verdict, pin, err := judge.BeforePlay(ctx, claim)
	pinned.Verdict = verdict
	if err != nil || pin == nil {
		return pinned, err
	}
	var secret *verify.Secret
	if verdict.TakesClientSeed {
		secret, err = k.secretFor(&pinned)
		if err != nil {
			return pinned, err
		}
	}
	pinned.Pin, err = k.keep(pin)
	if err == nil && secret != nil {
		pinned.ClientSeed = pinned.Pin.ClientSeed(secret) // the kept pin's, so that a hash never has two
	}
	return pinned, err
}
