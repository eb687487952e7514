package agent

import (
	"bytes"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/api/client/outbox"
	"github.com/seedlog/seedlog/internal/logtest"
)

func TestANewVersionOfTheRulesLaunchesAGame(t *testing.T) {
	f := start(t)
	classic, err := client.LoadRules("classic")
	logtest.Must(t, err)
	first, err := client.ParseRules(bytes.Replace(classic.Document(), []byte("classic"), []byte("house"), 1))
	logtest.Must(t, err)
	second, err := client.ParseRules(bytes.Replace(first.Document(), []byte(`"games":{`), []byte(`"games":{"coin":{"result":{"block":"draw","of":2}},`), 1))
	logtest.Must(t, err)
	key := f.log.Admit("other")
	restart := func(rules ...*client.Rules) {
		box, err := outbox.Open(t.Context(), filepath.Join(t.TempDir(), "outbox"), f.log.Client, key, client.DurableOptions{Wait: time.Minute})
		logtest.Must(t, err)
		t.Cleanup(func() { box.Close() })
		f.routes, err = New(Config{Outbox: box, Token: f.token, Rules: rules, Logger: slog.New(slog.DiscardHandler)})
		logtest.Must(t, err)
	}
	var seeds [4]string
	var hashes [4]api.Hash
	for i := range seeds {
		seeds[i], hashes[i] = logtest.NewSeed()
	}
	commit := func(seq int, rules string) object {
		return object{"hash": hashes[seq], "rules": rules, "tag": "t", "seq": seq}
	}
	rotation := object{"hash": hashes[0], "seed": seeds[0], "bets": 3, "next": hashes[2], "seq": 2, "rules": "house"}

	restart(first)
	f.call("/v1/commit", commit(0, "house"), 200, "")
	f.call("/v1/commit", commit(1, "house"), 200, "")
	f.call("/v1/rotate", rotation, 200, "")

	restart(second)
	f.call("/v1/extend", object{"rules": "house"}, 400, "--rules OLD --rules NEW")
	f.call("/v1/rotate", rotation, 200, "")
	restart(first, second)
	f.call("/v1/commit", commit(1, "house"), 200, "")
	f.call("/v1/commit", commit(1, second.ID().String()), 422, "hash_taken")
	f.call("/v1/commit", commit(1, "classic"), 422, "hash_taken")
	f.call("/v1/commit", commit(3, "house"), 200, "")
	f.call("/v1/seed/"+hashes[2].String(), "", 200, first.ID().String())
	f.call("/v1/seed/"+hashes[3].String(), "", 200, second.ID().String())

	f.call("/v1/extend", object{"rules": "house"}, 200, `"logged":true`)
	f.call("/v1/extend", object{"rules": "house", "live": []string{"classic"}}, 200, `"logged":true`)
	f.call("/v1/extend", object{"rules": "house", "live": []string{"stake-crash"}}, 400, "bad_rules")
	_, pin, err := f.log.Client.Pin(t.Context(), client.Claim{Hash: hashes[2]})
	if err != nil || len(pin.Added) != 1 || pin.Added[0] != second.ID() {
		t.Errorf("a live seed's pin is %+v, %v", pin, err)
	}
}
