package client_test

import (
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// crowd is many channels that have been rotated once in a log that is now frozen.
type crowd struct {
	key       *logtest.Operator
	rules     *client.Rules
	moved     *client.Client
	wire      *wire
	rotations []client.Call // the next of each channel
}

func newCrowd(t testing.TB, channels int) crowd {
	old, next := logtest.Start(t), logtest.Start(t)
	rules, err := client.LoadRules("classic")
	must(t, err)
	m := crowd{key: old.Admit("casino"), rules: rules, wire: &wire{}}
	var commits, rotations []client.Call
	for range channels {
		var line [4]seed
		for i := range line {
			line[i].secret, line[i].hash = client.NewSeed(rules)
		}
		tag := newTag()
		for _, s := range line[:2] {
			commits = append(commits, client.Commitment{Hash: s.hash, Rules: rules, Tag: tag})
		}
		rotations = append(rotations, rotation(line[0], line[2], tag))
		m.rotations = append(m.rotations, rotation(line[1], line[3], tag))
	}
	operator := client.NewOperator(old.Client, m.key)
	for _, calls := range [][]client.Call{commits, rotations} {
		for _, result := range operator.Do(t.Context(), calls...) {
			must(t, result.Err)
		}
	}
	next.Readmit(m.key)
	old.Freeze(next)
	m.moved, err = client.New(logtest.PolicyOf(next, old), client.Options{Transport: m.wire})
	must(t, err)
	return m
}

func (m crowd) channel(at int) api.Hash {
	return api.Channel("casino", m.rotations[at].(client.Rotation).Tag)
}

// expectRotated demands that a channel has its four seeds, and that the third is in play.
func (m crowd) expectRotated(t *testing.T, at int) {
	t.Helper()
	var phases []client.Phase
	for s, err := range m.moved.Channel(t.Context(), "casino", m.channel(at), 0) {
		must(t, err)
		phases = append(phases, s.Phase)
	}
	if want := []client.Phase{client.Revealed, client.Revealed, client.Active, client.Next}; !slices.Equal(phases, want) {
		t.Errorf("channel %d is %v", at, phases)
	}
}

func TestCarriedChannelsShareLookUpsAndNotes(t *testing.T) {
	t.Parallel()
	const channels = 200
	m := newCrowd(t, channels)
	for _, result := range client.NewOperator(m.moved, m.key).Do(t.Context(), m.rotations...) {
		must(t, result.Err)
	}
	if requests, notes := m.wire.count("/v1/"), m.wire.count("/v1/entries"); requests > 3*channels || notes > channels/4 {
		t.Errorf("%d channels took %d requests, of which %d were notes", channels, requests, notes)
	}
	m.expectRotated(t, 0)
	m.expectRotated(t, channels-1)
}

func TestACarryHoldsUpOnlyItsOwnBatch(t *testing.T) {
	t.Parallel()
	const channels = 700
	m, ctx := newCrowd(t, channels), t.Context()
	ofCrowd := map[string]bool{}
	for at := range channels {
		ofCrowd[m.channel(at).String()] = true
	}
	var held atomic.Int64
	first, rest := make(chan struct{}), make(chan struct{})
	m.wire.set(func(r *http.Request) (*http.Response, error) {
		if channel := path.Base(r.URL.Path); ofCrowd[channel] {
			gate := rest
			if channel == m.channel(0).String() {
				gate = first
			}
			held.Add(1)
			select {
			case <-gate:
			case <-ctx.Done():
			}
		}
		return http.DefaultTransport.RoundTrip(r)
	})
	operator, results := client.NewOperator(m.moved, m.key), make(chan []client.Result)
	go func() { results <- operator.Do(ctx, m.rotations...) }()
	testenv.Eventually(t, "carrying begins", func() bool { return held.Load() > 0 })

	_, hash := client.NewSeed(m.rules)
	_, err := operator.Commit(ctx, client.Commitment{Hash: hash, Rules: m.rules, Tag: newTag()})
	must(t, err)

	close(rest)
	last := m.rotations[channels-1].(client.Rotation).Next
	testenv.Eventually(t, "the last rotation is logged before the first", func() bool {
		_, err := m.moved.Seeds(ctx, "casino", last)
		return err == nil
	})
	close(first)
	for _, result := range <-results {
		must(t, result.Err)
	}
}

func TestARefusedCarryFailsNoOtherChannelOfItsNote(t *testing.T) {
	t.Parallel()
	m := newCrowd(t, 10)
	m.wire.set(func(r *http.Request) (*http.Response, error) {
		if r.URL.Path == "/v1/entries" {
			body, _ := r.GetBody()
			if note, _ := io.ReadAll(body); strings.Contains(string(note), m.channel(3).String()) {
				return refuseNote()
			}
		}
		return http.DefaultTransport.RoundTrip(r)
	})
	for at, result := range client.NewOperator(m.moved, m.key).Do(t.Context(), m.rotations...) {
		if (result.Err != nil) != (at == 3) {
			t.Errorf("rotation %d gives %v", at, result.Err)
		} else if at != 3 {
			m.expectRotated(t, at)
		}
	}
}
