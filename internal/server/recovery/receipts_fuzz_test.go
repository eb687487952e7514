//go:build unix

package recovery

import (
	"bytes"
	"testing"

	"github.com/seedlog/seedlog/internal/log/storetest"
)

// FuzzReceipt demands that no edit of a receipt gives a restore another entry or checkpoint.
func FuzzReceipt(f *testing.F) {
	_, w := storetest.Place{Dir: f.TempDir()}.Fill(f, 2)
	genuine := w.ReceiptsFrom(1)[0]
	whole := genuine.Marshal()
	f.Add(uint16(0), uint8(0), "")
	f.Add(uint16(len(whole)), uint8(0), "— stranger AAAAAAAAAAAA\n")
	f.Add(uint16(len(whole)), uint8(0), "\n— torn")
	f.Add(uint16(50), uint8(1), "A")
	f.Fuzz(func(t *testing.T, at uint16, removed uint8, inserted string) {
		start := min(int(at), len(whole))
		r := newReceipts(w.Key)
		if r.add([]byte(string(whole[:start])+inserted+string(whole[min(start+int(removed), len(whole)):]))) != nil || r.count == 0 {
			if removed == 0 && inserted == "" {
				t.Fatal("the genuine receipt is not taken")
			}
			return
		}
		if !bytes.Equal(r.entries[genuine.Index], genuine.Entry) || !bytes.Equal(r.largest.Raw, genuine.Checkpoint) {
			t.Fatalf("took %v under %q", r.entries, r.largest.Raw)
		}
	})
}
