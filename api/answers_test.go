package api_test

import (
	"encoding/json"
	"testing"

	"github.com/seedlog/seedlog/api"
)

func TestAnAnswerMarshalsAsEncodingJSONDoes(t *testing.T) {
	t.Parallel()
	path := api.Path{make([]byte, 32), []byte("a hash of just thirty-two bytes?")}
	first := &api.Receipt{Inclusion: api.Inclusion{Entry: []byte("time 1\n")}, Checkpoint: []byte("<a&\"b\\>\n1\n\n— a +/=\n")}
	second := &api.Receipt{Inclusion: api.Inclusion{Index: api.MaxNumber, Entry: []byte{0xff, 0xfe}, Path: path}}
	for _, answer := range []*api.Submitted{
		{Receipts: []*api.Receipt{first}, ReceiptOf: []int{0}, Logged: 1},
		{Receipts: []*api.Receipt{first, second}, ReceiptOf: []int{1, 0}, Disputed: []int{2}, Consistency: &api.Consistency{From: 3, Path: path}},
	} {
		want, err := json.Marshal(answer)
		if got := string(answer.Marshal()); err != nil || got != string(want)+"\n" {
			t.Errorf("got %s, want %s (%v)", got, want, err)
		}
	}
}
