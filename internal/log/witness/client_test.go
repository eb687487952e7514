package witness

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"testing"

	cosign "github.com/transparency-dev/formats/note"
	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// FuzzAnswer demands that clients accept whatever line the log takes from a witness's answer.
func FuzzAnswer(f *testing.F) {
	must := func(err error) {
		if err != nil {
			f.Fatal(err)
		}
	}
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	vkey, err := cosign.VKeyToCosignatureV1(api.Key{Name: "w", Public: [32]byte(private.Public().(ed25519.PublicKey))}.String())
	must(err)
	logPrivate, logPublic, err := note.GenerateKey(nil, "log.example")
	must(err)
	logSigner, err := note.NewSigner(logPrivate)
	must(err)
	policy, err := trust.ParsePolicy(fmt.Appendf(nil, "log %s\nwitness w %s\nquorum w\n", logPublic, vkey))
	must(err)
	checkpoint := trust.Checkpoint{Origin: "log.example", Size: 7, Root: api.Hash{1}}
	checkpoint.Raw, err = note.Sign(&note.Note{Text: checkpoint.Text()}, logSigner)
	must(err)
	lineOn := func(text string) string {
		signature := binary.BigEndian.AppendUint32(nil, policy.Witnesses[0].Verifier.KeyHash())
		signature = binary.BigEndian.AppendUint64(signature, 5)
		signature = append(signature, ed25519.Sign(private, []byte("cosignature/v1\ntime 5\n"+text))...)
		return "— w " + base64.StdEncoding.EncodeToString(signature) + "\n"
	}
	e := exchange{witness: policy.Witnesses[0]}
	_, err = e.takeSignature(checkpoint, lineOn(checkpoint.Text()))
	must(err)

	f.Add("— other AAAAAAAAAAAA\n" + lineOn(checkpoint.Text()))
	f.Add("\n" + lineOn(string(checkpoint.Raw)))
	f.Fuzz(func(t *testing.T, answer string) {
		taken, err := e.takeSignature(checkpoint, answer)
		if err != nil {
			return
		}
		if _, err := policy.OpenCheckpoint([]byte(string(checkpoint.Raw) + taken.line)); err != nil || taken.size != checkpoint.Size {
			t.Fatalf("the log took %+v, of which clients say: %v", taken, err)
		}
	})
}
