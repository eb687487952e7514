package outbox

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
)

func TestTheNewestReceiptsAreKeptWithinTheBound(t *testing.T) {
	const first, count, room = 1000, 700, 600 // more than two pages
	path, ctx := filepath.Join(t.TempDir(), "outbox.db"), t.Context()
	receipt := func(index uint64) *api.Receipt {
		return &api.Receipt{Inclusion: api.Inclusion{Index: index, Entry: bytes.Repeat([]byte("e"), 300)}, Checkpoint: []byte("checkpoint\n")}
	}
	var want []uint64
	for _, half := range []uint64{first, first + count/2} { // a restart comes between
		s, err := openStore(ctx, path)
		logtest.Must(t, err)
		s.receipts.maxBytes = room * int64(len(receipt(first).Marshal()))
		for index := half; index < half+count/2; index++ {
			logtest.Must(t, s.KeepReceipts(ctx, []*api.Receipt{receipt(index), receipt(index)}))
			want = append(want, index)
		}
		logtest.Must(t, s.close())
	}
	for from, want := range map[uint64][]uint64{0: want[count-room:], first + count - 2: want[count-2:], 1 << 63: nil} {
		var got []uint64
		for receipt, err := range ReadReceipts(ctx, path, from) {
			logtest.Must(t, err)
			got = append(got, receipt.Index)
		}
		if !slices.Equal(got, want) {
			t.Errorf("from %d there are %d receipts, want %d: %v", from, len(got), len(want), got)
		}
	}
}

func TestAMistypedOutboxIsNotCreated(t *testing.T) {
	path := filepath.Join(t.TempDir(), "outbx.db")
	var failure error
	for _, err := range ReadReceipts(t.Context(), path, 0) {
		failure = err
	}
	if _, err := os.Stat(path); failure == nil || err == nil {
		t.Errorf("reading gives %v, and the file's state is %v", failure, err)
	}
}

// BenchmarkKeepReceipt gives what keeping receipts adds to an entry of one rotation, and to a full one.
func BenchmarkKeepReceipt(b *testing.B) {
	for name, size := range map[string]int{"rotation": 700, "full": 11_000} {
		b.Run(name, func(b *testing.B) {
			s, err := openStore(b.Context(), filepath.Join(b.TempDir(), "outbox.db"))
			logtest.Must(b, err)
			defer s.close()
			receipt := &api.Receipt{Inclusion: api.Inclusion{Entry: make([]byte, size)}, Checkpoint: make([]byte, 600)}
			for b.Loop() {
				receipt.Index++
				logtest.Must(b, s.keep(context.Background(), receipt))
			}
		})
	}
}
