//go:build js && wasm

// Command beacon checks beacons' signatures for the browser's verifier. It is a program of its own, so
// that only a verdict that needs the arithmetic downloads it. internal/web/static/worker.js starts it.
package main

import (
	"encoding/binary"
	"syscall/js"

	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/beacon/bls"
)

func main() {
	js.Global().Set("seedlogBeacon", js.FuncOf(func(_ js.Value, args []js.Value) any {
		signed, err := verify(args[0], args[1])
		if err != nil {
			return js.Global().Get("Error").New(err.Error())
		}
		return signed
	}))
	select {}
}

// verify takes a chain as an object and rounds in their binary form, and returns a boolean for each.
func verify(chain, array js.Value) (answers []any, err error) {
	encoded := make([]byte, array.Length())
	js.CopyBytesToGo(encoded, array)
	rounds := make([]beacon.Round, len(encoded)/binary.Size(beacon.Round{}))
	if _, err := binary.Decode(encoded, binary.BigEndian, rounds); err != nil {
		return nil, err
	}
	signed, err := bls.Verifier{}.Verify(beacon.Chain{
		Scheme: chain.Get("scheme").String(), Key: chain.Get("key").String(),
		Genesis: int64(chain.Get("genesis").Int()), Period: int64(chain.Get("period").Int()),
	}, rounds)
	for _, is := range signed {
		answers = append(answers, is)
	}
	return answers, err
}
