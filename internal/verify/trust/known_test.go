package trust_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// A policy that has verified an answer must judge every altered copy as a new policy would.
func TestWhatIsRememberedVouchesForNothingElse(t *testing.T) {
	t.Parallel()
	log := logtest.Start(t)
	casino := log.Admit("casino")
	_, hash := logtest.NewSeed()
	casino.Send(casino.Commit(hash, "table", 0, casino.Publish("classic")))
	text, err := log.Remote.Fetch(t.Context(), "v1/seeds/"+hash.String()+"?complete=true&covering=1000", nil)
	logtest.Must(t, err)

	lookUp := func(policy *trust.Policy, alter func(*api.Bundle)) error {
		bundle, err := api.ParseBundle(bytes.Clone(text))
		logtest.Must(t, err)
		alter(bundle)
		x, err := policy.OpenBundle(bundle)
		if err == nil {
			_, err = x.Seeds("", []api.Hash{hash}, nil)
		}
		return err
	}
	placeOf := func(b *api.Bundle, text string) int {
		return slices.IndexFunc(b.Entries, func(e api.Inclusion) bool { return bytes.Contains(e.Entry, []byte(text)) })
	}
	for name, c := range map[string]struct {
		alter func(*api.Bundle)
		want  error
	}{
		"the checkpoint's signature": {func(b *api.Bundle) { b.Checkpoint[len(b.Checkpoint)-10] ^= 1 }, trust.ErrForged},
		"the stamp's signature":      {func(b *api.Bundle) { b.Stamp.Signature[0] ^= 1 }, trust.ErrBadAnswer},
		"the stamp's time":           {func(b *api.Bundle) { b.Stamp.Time = b.Stamp.Time.AddDate(0, 0, 1) }, trust.ErrBadAnswer},
		"the rules' path":            {func(b *api.Bundle) { b.Entries[placeOf(b, "\nrules ")].Path[0][0] ^= 1 }, trust.ErrForged},
		"the rules' index":           {func(b *api.Bundle) { b.Entries[placeOf(b, "\nrules ")].Index ^= 1 }, trust.ErrForged},
		"the rules' text":            {func(b *api.Bundle) { b.Entries[placeOf(b, "\nrules ")].Entry[6] ^= 1 }, trust.ErrForged},
		"no admission": {func(b *api.Bundle) {
			at := placeOf(b, "\nadmit casino")
			b.Entries, b.Index = slices.Delete(b.Entries, at, at+1), nil
		}, trust.ErrBadAnswer},
	} {
		logtest.Must(t, lookUp(log.Policy, func(*api.Bundle) {}))
		if err := lookUp(log.Policy, c.alter); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}
