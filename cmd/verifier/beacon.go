//go:build js && wasm

package main

import (
	"encoding/binary"
	"slices"

	"github.com/seedlog/seedlog/internal/beacon"
)

// Verify hands the rounds to the program in the folder beacon, which the host loads at the first call.
func (h host) Verify(chain beacon.Chain, rounds []beacon.Round) (signed []bool, err error) {
	const betweenReports = 256
	described := map[string]any{"scheme": chain.Scheme, "key": chain.Key, "genesis": chain.Genesis, "period": chain.Period}
	for part := range slices.Chunk(rounds, betweenReports) {
		var encoded []byte
		for _, round := range part {
			encoded = append(binary.BigEndian.AppendUint64(encoded, round.Number), round.Signature[:]...)
		}
		answers, err := h.await("beacon", described, arrayOf(encoded))
		if err != nil {
			return nil, err
		}
		for i := range part {
			signed = append(signed, answers.Index(i).Bool())
		}
		h.object.Call("progress", len(signed), len(rounds))
	}
	return signed, nil
}
