package ledger

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

type list = []api.Statement

func TestRefusalsOfOperators(t *testing.T) {
	chain := list{commitOn(9, 0, link(0), chainRules), api.StartSalted(link(0), 1, "salt")}
	wrong := func(n int) api.Statement { return api.Reveal(hashOf(0), seedOf(100+n), 1) }
	asBytes, _ := derive.Bytes.Hash(seedOf(50))
	for name, c := range map[string]struct {
		before list
		bad    api.Statement
		code   api.Code
	}{
		"admit":                   {nil, api.Admit(api.Key{Name: "friend"}), api.CodeWrongSigner},
		"rules with white space":  {nil, api.Rules([]byte(strings.Replace(pairRules.Document, ":", ": ", 1))), api.CodeBadRules},
		"rules with no envelope":  {nil, api.Rules([]byte(`{}`)), api.CodeBadRules},
		"unknown rules":           {nil, commitOn(0, 0, hashOf(0), api.Rules([]byte("{}"))), api.CodeUnknownRules},
		"sequence number taken":   {list{commit(0)}, commitOn(0, 0, hashOf(1), pairRules), api.CodeSequenceTaken},
		"sequence number skips":   {list{commit(0)}, commit(2), api.CodeSequenceGap},
		"channel starts above 0":  {nil, commit(1), api.CodeSequenceGap},
		"hash on another channel": {list{commit(0)}, commitOn(1, 0, hashOf(0), pairRules), api.CodeHashTaken},
		"hash under other rules":  {list{commit(0)}, commitOn(0, 0, hashOf(0), bytesRules), api.CodeHashTaken},
		"start of no seed":        {nil, start(0, 0), api.CodeUnknownSeed},
		"seed of another shape":   {list{commit(0)}, api.Reveal(hashOf(0), "xyz", 1), api.CodeSeedShape},
		"off by one":              {list{commit(0), commit(1)}, api.Reveal(hashOf(0), seedOf(1), 1), api.CodeOpensAnother},
		"opens another as bytes":  {list{commit(0), commitOn(1, 0, asBytes, bytesRules)}, api.Reveal(hashOf(0), seedOf(50), 1), api.CodeOpensAnother},
		"a fourth mismatch":       {list{commit(0), wrong(1), wrong(2), wrong(3)}, wrong(4), api.CodeLimit},
		"another count of bets":   {list{commit(0), reveal(0)}, api.Reveal(hashOf(0), seedOf(0), 6), api.CodeClosed},
		"abandon after reveal":    {list{commit(0), reveal(0)}, api.Abandon(hashOf(0), api.Lost), api.CodeClosed},
		"abandon twice":           {list{commit(0), api.Abandon(hashOf(0), api.Unused)}, api.Abandon(hashOf(0), api.Lost), api.CodeClosed},
		"chain without salt":      {chain[:1], api.Start(link(0), 1, "tag", "client"), api.CodeSyntax},
		"a pair that is imported": {list{commit(0)}, api.Statement{Kind: api.KindStart, Hash: hashOf(0), Salt: "s", Imported: true}, api.CodeSyntax},
		"link before start":       {chain[:1], revealLink(1, 1), api.CodeOutOfOrder},
		"link goes back":          {append(chain[:2:2], revealLink(9, 9)), revealLink(8, 8), api.CodeOutOfOrder},
		"link with no position":   {chain, revealLink(8, api.Uncounted), api.CodeOutOfOrder},
		"link too far":            {chain, revealLink(8, MaxChainStep+1), api.CodeLimit},
		"link of a coming game":   {chain, revealLink(9, 8), api.CodeOpensAnother},
		"link of an earlier game": {chain, revealLink(7, 8), api.CodeOpensAnother},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			for _, s := range c.before {
				w.must(w.casino, s)
			}
			before := dump(w.State)
			_, err := w.try(w.casino, commitOn(200, 0, hashOf(200), pairRules), c.bad)
			refusal, _ := errors.AsType[*api.Error](err)
			if refusal == nil || len(refusal.Lines) != 1 || refusal.Lines[0].Line != 2 || refusal.Lines[0].Code != c.code {
				t.Fatalf("got %v, want %s on line 2", err, c.code)
			}
			if dump(w.State) != before || w.now().Find(hashOf(200)) != nil {
				t.Error("a part of the refused note was taken")
			}
			if c.bad.Seed != "" && strings.Contains(err.Error(), c.bad.Seed) {
				t.Error("the refusal quotes the seed")
			}
		})
	}
}

// Admission refuses a key of small order. 1.0 did not, and its entries must replay.
func TestAKeyOfSmallOrderReplays(t *testing.T) {
	w := newWorld(t)
	w.must(w.registrar, api.Admit(api.Key{Name: "weak", Public: [32]byte{1}}))
}

func TestRefusalsOfKeys(t *testing.T) {
	w := newWorld(t)
	stranger, second := testenv.Signer(t, "casino"), testenv.Signer(t, "casino")
	forged := w.note(w.casino, origin, commit(0))
	forged.Raw[len("seedlog/v1 "+origin+" casino\ncommit ")] ^= 1
	w.must(w.registrar, api.Admit(second.Key), api.Revoke(second.Key, 3))
	w.must(w.casino, commit(0))
	for name, c := range map[string]struct {
		note *api.Note
		code api.Code
	}{
		"another origin":       {w.note(w.casino, "other.example", commit(1)), api.CodeWrongOrigin},
		"bad signature":        {forged, api.CodeBadSignature},
		"unknown key":          {w.note(stranger, origin, commit(1)), api.CodeUnknownKey},
		"revoked key":          {w.note(second, origin, commit(1)), api.CodeRevokedKey},
		"another's seed":       {w.note(w.rival, origin, reveal(0)), api.CodeUnknownSeed},
		"another's rules":      {w.note(w.rival, origin, commitOn(0, 0, hashOf(9), chainRules)), api.CodeUnknownRules},
		"registrar commits":    {w.note(w.registrar, origin, commit(1)), api.CodeWrongSigner},
		"one key, two names":   {w.note(w.registrar, origin, api.Admit(api.Key{Name: "twin", Public: w.casino.Key.Public})), api.CodeKeyTaken},
		"revoke a stranger":    {w.note(w.registrar, origin, api.Revoke(stranger.Key, 0)), api.CodeUnknownKey},
		"revoke twice":         {w.note(w.registrar, origin, api.Revoke(second.Key, 4)), api.CodeRevokedKey},
		"revoke the registrar": {w.note(w.registrar, origin, api.Revoke(w.registrar.Key, 0)), api.CodeLimit},
	} {
		if _, err := w.apply(c.note); !api.HasCode(err, c.code) {
			t.Errorf("%s: got %v, want %s", name, err, c.code)
		}
	}
	usurper := testenv.Signer(t, api.Registrar)
	if _, err := w.try(usurper, api.Admit(usurper.Key)); !api.HasCode(err, api.CodeUnknownKey) {
		t.Errorf("a key admits itself after the first entry: %v", err)
	}
}

func TestEveryBadLineIsNamed(t *testing.T) {
	w := newWorld(t)
	_, err := w.try(w.casino, commit(3), commit(0), reveal(7), start(0, 0))
	if got := lineCodes(err); !slices.Equal(got, []api.Code{api.CodeSequenceGap, api.CodeUnknownSeed}) {
		t.Errorf("got %v", err)
	}
}

func TestRepeatsKeepTheirFirstPlace(t *testing.T) {
	w := newWorld(t)
	first := w.size
	w.must(w.casino, commit(0), start(0, 0), start(0, 9))
	w.must(w.casino, commit(1), reveal(0))
	result := w.must(w.casino, reveal(0), commit(2), start(0, 9), commit(0), commit(2), pairRules)
	var got []Position
	for _, line := range result.Lines {
		got = append(got, line.First)
	}
	want := []Position{{first + 1, 1}, {first + 2, 1}, {first, 2}, {first, 0}, {first + 2, 1}, {1, 0}}
	if !slices.Equal(got, want) || result.Logged != 1 {
		t.Errorf("got %v with %d new, want %v with 1", got, result.Logged, want)
	}
}

func TestMismatchStaysBesideTheGoodReveal(t *testing.T) {
	w := newWorld(t)
	result := w.must(w.casino, commit(0), api.Reveal(hashOf(0), seedOf(99), 1))
	if !result.Lines[1].Mismatch || w.view(0).Reveal != nil {
		t.Fatalf("the wrong seed gives %+v", result.Lines[1])
	}
	w.must(w.casino, reveal(0))
	if view := w.view(0); view.Phase != Revealed || len(view.Mismatches) != 1 {
		t.Errorf("after the right seed: %+v", view)
	}
}

func TestCopycatNeitherBlocksNorSmears(t *testing.T) {
	w := newWorld(t)
	original := w.must(w.casino, commit(0)).Lines[0]
	w.Settle()
	copied := w.must(w.rival, commit(0), api.Reveal(hashOf(0), seedOf(99), 1)).Lines[0]
	w.must(w.casino, reveal(0), commit(1))
	if original.CopyOf != 0 || copied.CopyOf != original.Seed || !slices.Equal(w.now().Find(hashOf(0)), []SeedID{original.Seed, copied.Seed}) {
		t.Errorf("got %+v and %+v", original, copied)
	}
	if view := w.view(0); view.Operator != "casino" || view.Phase != Revealed || view.Mismatches != nil {
		t.Errorf("the first operator's seed is %+v", view)
	}
}

// firstSeed is the one that a new world's next entry commits first.
var firstSeed = Position{Entry: 3}.SeedID()

func TestPhases(t *testing.T) {
	for _, c := range []struct {
		statements list
		phases     string
		retired    []SeedID
	}{
		{list{commit(0), commit(1)}, "next next", nil},
		{list{commit(0), commit(1), start(0, 0)}, "active next", nil},
		{list{commit(0), commit(1), start(0, 0), reveal(0), start(1, 0), commit(2)}, "revealed active next", nil},
		{list{commit(0), commit(1), start(0, 0), start(1, 0), commit(2), reveal(0)}, "revealed active next", nil},
		{list{commit(0), commit(1), reveal(0)}, "revealed active", nil},
		{list{commit(0), commit(1), commit(2)}, "retired next next", []SeedID{firstSeed}},
		{list{commit(0), commit(1), start(0, 0), reveal(1)}, "retired revealed", []SeedID{firstSeed}},
		{list{commit(0), commit(1), start(1, 0)}, "retired(skipped) active", []SeedID{firstSeed}},
		{list{commit(0), commit(1), api.Reveal(hashOf(1), seedOf(99), 1)}, "next next", nil},
		{list{commit(0), api.Reveal(hashOf(0), seedOf(0), 0)}, "revealed(skipped)", nil},
		{list{commit(0), api.Abandon(hashOf(0), api.Unused)}, "abandoned(skipped)", nil},
		{list{commit(0), api.Abandon(hashOf(0), api.Lost), reveal(0), start(0, 0)}, "revealed", nil},
	} {
		w := newWorld(t)
		result := w.must(w.casino, c.statements...)
		var phases []string
		for n := range int(w.now().SeedCount()) {
			phases = append(phases, string(w.view(n).Phase)+map[bool]string{true: "(skipped)"}[w.view(n).Skipped])
		}
		if got := strings.Join(phases, " "); got != c.phases || !slices.Equal(result.Retired, c.retired) {
			t.Errorf("got %s and retired %v, want %s and %v", got, result.Retired, c.phases, c.retired)
		}
	}
}

func TestChainsAreWalkedOutsideApply(t *testing.T) {
	w := newWorld(t)
	batch := w.Prepare(w.note(w.casino, origin,
		commitOn(0, 0, link(0), chainRules), api.StartSalted(link(0), 1, "salt"), revealLink(10, 10), revealLink(2900, 20), revealLink(30, 30)))
	if _, err := w.Apply(batch, w.size); !errors.Is(err, ErrWalk) || w.now().SeedCount() != 0 {
		t.Fatalf("got %v with %d seeds", err, w.now().SeedCount())
	}
	result, err := w.ApplyWalking(batch, w.size, derive.Encoding.Distance)
	view, _ := w.now().Seed(firstSeed)
	if err != nil || !result.Lines[3].Mismatch || view.Reveal.Line != 4 || view.Phase != Active {
		t.Errorf("got %+v, %v", view, err)
	}
}

func TestLongChannelPages(t *testing.T) {
	w := newWorld(t)
	const length = 1500
	for n := range length {
		w.must(w.casino, commit(n), commitOn(1, uint64(n), hashOf(length+n), pairRules))
	}
	for _, from := range []int{0, 1, 62, 63, 64, 1400, length - 1, length} {
		ids, next := w.now().Channel("casino", api.Hash{}, uint64(from), 130)
		var want []SeedID
		for n := from; n < min(from+130, length); n++ {
			want = append(want, Position{Entry: uint64(3 + n)}.SeedID())
		}
		if !slices.Equal(ids, want) || next != length {
			t.Errorf("from %d: got %v and next %d", from, ids, next)
		}
	}
	if ids, _ := w.now().Channel("rival", api.Hash{}, 0, 10); ids != nil {
		t.Error("another operator shares the channel")
	}
}

func TestStartsAreLimited(t *testing.T) {
	w := newWorld(t)
	w.must(w.casino, commit(0))
	for n := range uint64(MaxStarts) {
		w.must(w.casino, start(0, n<<33+1<<40))
	}
	if _, err := w.try(w.casino, start(0, 1<<50)); !api.HasCode(err, api.CodeLimit) || len(w.view(0).Starts) != MaxStarts {
		t.Error(err)
	}
}
