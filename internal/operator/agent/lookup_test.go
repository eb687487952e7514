package agent

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
)

func TestLookupsFollowAChannel(t *testing.T) {
	f := start(t)
	var seeds [4]string
	var hashes [4]api.Hash
	for i := range seeds {
		seeds[i], hashes[i] = logtest.NewSeed()
	}
	f.call("/v1/channel", object{"tag": "t"}, 200, `"next_seq":0,"seeds":[]`)
	f.call("/v1/seed/"+hashes[0].String(), "", 404, "no commitment")
	f.call("/v1/commit", object{"hash": hashes[0], "rules": "classic", "tag": "t"}, 200, "")
	f.call("/v1/commit", object{"hash": hashes[1], "rules": "classic", "tag": "t"}, 200, "")
	f.call("/v1/rotate", object{"hash": hashes[0], "seed": seeds[0], "bets": 9, "tag": "t", "client_seed": "c", "next": hashes[2]}, 200, "")
	f.call("/v1/seed/"+hashes[0].String(), "", 200, fmt.Sprintf(`"server_seed":%q,"bets":9`, seeds[0]))
	f.call("/v1/seed/"+hashes[1].String(), "", 200, `"seq":1,"state":"active"`)

	// Another process moves the channel on, and leaves a seed behind.
	other := f.log.Admit("casino")
	other.Send(other.Commit(hashes[3], "t", 3, other.Publish("classic")))
	f.call("/v1/seed/"+hashes[1].String(), "", 200, `"state":"retired"`)
	for _, c := range []struct {
		body object
		want []string
	}{
		{object{"tag": "t"}, []string{"0 revealed", "1 retired", "2 next", "3 next"}},
		{object{"tag": "t", "limit": 2}, []string{"2 next", "3 next"}},
		{object{"tag": "t", "from": 1, "limit": 1}, []string{"1 retired"}},
		{object{"tag": "t", "from": 4}, nil},
	} {
		var channel channelState
		logtest.Must(t, json.Unmarshal(f.call("/v1/channel", c.body, 200, `"next_seq":4`), &channel))
		var got []string
		for _, seed := range channel.Seeds {
			got = append(got, fmt.Sprint(seed.Seq, " ", seed.State))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%v lists %v, want %v", c.body, got, c.want)
		}
	}

	f.call("/v1/seed/"+seeds[2], "", 422, "mixed up")
	f.call("/v1/seed/"+seeds[3], "", 422, "mixed up")
	f.call("/v1/seed/abc", "", 400, "64 hex digits")
	f.call("/v1/channel", object{"tag": "t", "limit": 101}, 400, "1 to 100")
	f.call("/v1/receipts/3", "", 200, `"index":3`)
	f.call("/v1/receipts/300", "", 404, "no entry 300")
	f.call("/v1/receipts/3?log=other", "", 400, "no log of that name")

	f.log.Stop()
	_, stored := logtest.NewSeed()
	f.call("/v1/commit", object{"hash": stored, "rules": "classic", "tag": "u"}, 202, "")
	f.call("/v1/seed/"+stored.String(), "", 202, `"logged":false`)
	f.call("/v1/seed/"+hashes[0].String(), "", 503, "cannot reach the log")
	f.call("/v1/channel", object{"tag": "t"}, 503, "cannot reach the log")
	f.neverSaid(seeds[2], seeds[3])
}
