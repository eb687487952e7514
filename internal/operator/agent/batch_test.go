package agent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
)

func (f *fixture) many(want []string, calls ...any) (answer batchAnswer) {
	f.Helper()
	body, _ := json.Marshal(calls)
	logtest.Must(f, json.Unmarshal(f.serve("POST", "/v1/calls", string(body)).Body.Bytes(), &answer))
	var got []string
	for _, a := range answer.Answers {
		if len(a.Lines) > 0 {
			a.Code = a.Lines[0].Code
		}
		got = append(got, strings.TrimSpace(fmt.Sprint(a.Status, " ", a.Code)))
	}
	if !slices.Equal(got, want) {
		f.Fatalf("the answers are %q, want %q", got, want)
	}
	return answer
}

func TestOneBadCallOfManyStopsNoOther(t *testing.T) {
	f := start(t)
	var seeds [6]string
	var hashes [6]api.Hash
	for i := range seeds {
		seeds[i], hashes[i] = logtest.NewSeed()
	}
	commit := func(i int, tag string, seq any) object {
		return object{"commit": object{"hash": hashes[i], "rules": "classic", "tag": tag, "seq": seq}}
	}
	rotate := object{"rotate": object{"hash": hashes[0], "seed": seeds[0], "bets": 0, "tag": "t", "client_seed": "c", "next": hashes[2]}}
	answer := f.many(
		[]string{"200", "400 bad_request", "200", "422 bad_tag", "422 sequence_taken", "422 mismatch", "400 bad_request", "413 too_large", "200"},
		commit(0, "t", 0), commit(3, "u", "zero"), commit(1, "t", 1), commit(3, "crash", 0), commit(3, "t", 0),
		object{"reveal": object{"hash": hashes[1], "seed": seeds[5]}}, object{"reveal": 7}, commit(4, strings.Repeat("x", maxBodySize), 0), rotate,
	)
	for place, committed := range map[int]api.Hash{0: hashes[0], 2: hashes[1], 8: hashes[2]} {
		own := answer.Answers[place]
		receipt := answer.Receipts[*own.Receipt]
		if _, err := f.log.Policy.OpenReceipt(receipt); err != nil || receipt.Index != *own.Index || !bytes.Contains(receipt.Entry, []byte("commit "+committed.String())) {
			t.Errorf("call %d has the receipt of %s (%v)", place, receipt.Entry, err)
		}
	}
	if *answer.Answers[0].Index == *answer.Answers[8].Index {
		t.Error("a seed was revealed in the entry of its commit")
	}
	if again := f.many([]string{"200"}, rotate); *again.Answers[0].Index != *answer.Answers[8].Index {
		t.Error("a repeat has another receipt")
	}
	f.call("/v1/calls", []object{rotate}, 200, `"receipt":0`)
	f.call("/v1/calls", "[]", 200, `{"answers":[],"receipts":[]}`)

	f.log.Stop()
	f.many([]string{"202", "422 mismatch"}, commit(3, "u", 0), object{"reveal": object{"hash": hashes[1], "seed": seeds[5]}})
	f.neverSaid(seeds[5])
}

func TestAMisshapenBatchIsRefusedWhole(t *testing.T) {
	f := start(t)
	_, hash := logtest.NewSeed()
	good := fmt.Sprintf(`{"commit":{"hash":"%s","rules":"classic","tag":"t"}}`, hash)
	for _, text := range []string{
		"", good, "[" + good, "[" + good + "]]", "[" + good + ",]", "[" + good + ",{}]", "[" + good + ",7]", "[" + good + `,{"extend":{}}]`,
		"[" + good + `,{"reveal":{},"abandon":{}}]`, "[" + good + `,{"reveal":{"hash":}}]`, "[" + good + ",\"\xe9\"]",
	} {
		f.call("/v1/calls", text, 400, "bad_request")
	}
	f.call("/v1/calls", "["+strings.Repeat(good+",", maxBatchCalls)+good+"]", 413, "none was taken")
	f.call("/v1/calls", strings.Repeat(" ", maxBatchSize+1), 413, "too_large")
	f.call("/v1/seed/"+hash.String(), "", 404, "no commitment")
}

func FuzzReadBatch(f *testing.F) {
	f.Add(`[{"commit":{"hash":"ab","seq":1}}, {"rotate":{"seed":"cd","client_seed":"\u00e9","bets":null}}, {"reveal":[1]}]`)
	f.Fuzz(func(t *testing.T, text string) {
		batch, err := new(agent).readBatch([]byte(text))
		var items []map[string]json.RawMessage
		if err == nil && (json.Unmarshal([]byte(text), &items) != nil || len(items) != len(batch)) {
			t.Errorf("%q gives %d calls", text, len(batch))
		}
	})
}
