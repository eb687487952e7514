package player

import (
	"context"
	"encoding/json"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify"
)

// Pins without a log are a kind and a format of their own, so none can replace a logged pin or be read as one.
const offlinePinFormat = "seedlog-offline-pin/v1"

type storedOfflinePin struct {
	Format string `json:"format"`
	verify.OfflinePin
}

func (k Keeper) parseOfflinePin(text []byte, name string) (*verify.OfflinePin, error) {
	var stored storedOfflinePin
	if err := json.Unmarshal(text, &stored); err != nil || stored.Format != offlinePinFormat || stored.Hash == (api.Hash{}) {
		return nil, k.damaged(OfflinePin, name)
	}
	return &stored.OfflinePin, nil
}

// OfflinePins returns every pin that was made without a log.
func (k Keeper) OfflinePins() ([]*verify.OfflinePin, error) {
	return parseAll(k.Storage, OfflinePin, k.parseOfflinePin)
}

// keepOffline returns the pin that is kept.
func (k Keeper) keepOffline(pin *verify.OfflinePin) (*verify.OfflinePin, error) {
	text, err := k.keepFirst(OfflinePin, pin.Hash, storedOfflinePin{offlinePinFormat, *pin})
	if err != nil {
		return nil, err
	}
	return k.parseOfflinePin(text, pin.Hash.String())
}

// PinOffline is PinSeed for a casino that is in no log.
func (k Keeper) PinOffline(ctx context.Context, judge *verify.Judge, claim verify.Claim) (pinned Pinned, err error) {
	verdict, pin, err := judge.BeforeUnloggedPlay(ctx, claim)
	if err != nil {
		return pinned, err
	}
	pinned.Verdict = verdict
	if verdict.TakesClientSeed {
		secret, err := k.secretFor(&pinned)
		if err != nil {
			return pinned, err
		}
		seeds := secret.OfflineClientSeeds(pin.Hash)
		pinned.ClientSeed, pinned.Digits = seeds.Usual, seeds.Digits
	}
	pinned.OfflinePin, err = k.keepOffline(pin)
	return pinned, err
}
