package agent

import (
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/logtest"
)

func TestAFilterThatWasLeftEmptyDropsNothing(t *testing.T) {
	f := start(t)
	f.log.Stop()
	_, hash := logtest.NewSeed()
	f.call("/v1/commit", object{"hash": hash, "rules": "classic", "tag": "t"}, 202, "")
	for _, body := range []object{
		{}, {"all": false}, {"call": "commit", "hash": ""}, {"all": true, "channel": strings.Repeat("0", 64)},
		{"call": "commit", "before": "0001-01-01T00:00:00Z"}, {"state": "stuck"}, {"id": 1},
		{"call": "commit", "hash": nil}, {"state": "queued", "ids": nil},
	} {
		f.call("/v1/pending/drop", body, 400, "bad_request")
	}
	f.call("/v1/pending/drop", object{"id": 1}, 400, "it takes all, ids, state,")
	f.call("/v1/pending/drop", object{"ids": 1}, 400, "must be an array")
	f.call("/v1/pending?hash=", "", 400, "is empty")
	f.call("/v1/pending?tag=t", "", 400, "picked by")
	f.call("/v1/pending/drop", object{"ids": []int{}}, 200, `{"dropped":0,"busy":0}`)
	f.call("/v1/pending/retry", object{"all": true}, 200, `{"retried":0}`)
	f.call("/v1/status", "", 200, `"pending":1`)
}
