package player

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify"
)

// nowhere is a Storage that can only name a place.
type nowhere struct{ Storage }

func (nowhere) Where(Kind, string) string { return "nowhere" }

func FuzzStoredPin(f *testing.F) {
	receipt := &api.Receipt{Inclusion: api.Inclusion{Entry: []byte("time 1\n")}, Checkpoint: []byte("log\n1\nroot\n\n— log AAAA\n")}
	for _, stored := range []any{
		storedPin{pinFormat, verify.Pin{Operator: "casino", Hash: api.Hash{1}, Receipt: receipt, Added: []api.Hash{{2}}}},
		storedOfflinePin{offlinePinFormat, verify.OfflinePin{Hash: api.Hash{1}, RulesName: "classic"}},
	} {
		text, err := json.Marshal(stored)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
	}
	keeper, secret := Keeper{nowhere{}}, verify.NewSecret()
	f.Fuzz(func(t *testing.T, text []byte) {
		pin, err := keeper.parsePin(text, "")
		_, offlineErr := keeper.parseOfflinePin(text, "")
		switch {
		case err == nil && offlineErr == nil:
			t.Fatalf("%q is a pin of both kinds", text)
		case err != nil && !strings.Contains(err.Error(), "nowhere"):
			t.Fatalf("the error does not say where the pin is: %v", err)
		case err == nil && pin.ClientSeed(secret) != "" && !strings.Contains(string(pin.Receipt.Entry), pin.Hash.String()):
			t.Fatalf("%q gives a client seed, and its receipt is for another hash", text)
		}
	})
}
