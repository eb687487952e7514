package index

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/transparency-dev/merkle/rfc6962"
	"github.com/transparency-dev/merkle/testonly"

	"github.com/seedlog/seedlog/api"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// randomPairs has few subjects, which differ only in their last bits as ground ones would.
func randomPairs(random *rand.Rand, count int, entries, subjects uint64) []Pair {
	set := map[Pair]bool{}
	for len(set) < count {
		subject := 1 + random.Uint64N(subjects)
		if subject%2 == 0 {
			subject *= 0x9e3779b97f4a7c15
		}
		set[Key{subject, random.Uint32N(4)}.At(random.Uint64N(entries))] = true
	}
	var pairs []Pair
	for p := range set {
		pairs = append(pairs, p)
	}
	slices.SortFunc(pairs, Pair.Compare)
	return pairs
}

func within(pairs []Pair, span Span) []Pair {
	return slices.DeleteFunc(slices.Clone(pairs), func(p Pair) bool { return !span.Holds(uint64(p.Entry)) })
}

// stored writes a run as a file would hold it.
func stored(t testing.TB, span Span, parts ...Part) (*Run, []byte) {
	var file memoryFile
	if err := WriteRun(t.Context(), &file, span, parts); err != nil {
		t.Fatal(err)
	}
	return must(OpenRun(bytes.NewReader(file), int64(len(file)))), file
}

func editionOf(t testing.TB, pairs []Pair, size uint64) Edition {
	edition := Edition{must(NewRun(t.Context(), Span{0, size}, []Part{{Pairs: []Pair{Name(api.Registrar).At(0)}}}))}
	for _, span := range Tiling(size) {
		run, _ := stored(t, span, Part{Pairs: within(pairs, span)})
		edition = append(edition, run)
	}
	return edition
}

func throughText(t testing.TB, proof *api.IndexProof) *api.IndexProof {
	bundle, err := api.ParseBundle((&api.Bundle{Index: proof}).Marshal())
	if err != nil {
		t.Fatal(err)
	}
	return bundle.Index
}

func TestRootIsThatOfRFC6962AtEverySize(t *testing.T) {
	all := randomPairs(rand.New(rand.NewPCG(1, 1)), 17_000, 1000, 5000)
	sizes := []int{16383, 16384, 16385, 16384 + 1024, 17_000}
	for size := range 1100 {
		sizes = append(sizes, size)
	}
	for _, size := range sizes {
		tree := testonly.New(rfc6962.DefaultHasher)
		for page := range slices.Chunk(all[:size], PagePairs) {
			var content []byte
			for _, p := range page {
				content = p.append(content)
			}
			tree.AppendData(content)
		}
		run, _ := stored(t, Span{0, 1000}, Part{Pairs: all[:size]})
		head := run.Head()
		if !bytes.Equal(head.Root[:], tree.Hash()) || head.Pairs != uint64(size) || run.Check(t.Context()) != nil {
			t.Fatalf("%d pairs: the head is %+v", size, head)
		}
		pages := tree.Size()
		for page := uint64(0); page < pages; page += 1 + (pages-page)/4 {
			var proof api.RunProof
			if err := prove(&proof, &walker{Run: run}, []uint64{page}, 0, pages); err != nil {
				t.Fatal(err)
			}
			if _, err := openPages(head, proof); err != nil {
				t.Fatalf("%d pairs, page %d: %v", size, page, err)
			}
		}
	}
}

func TestMergingAnyPartsGivesTheSameRun(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 60 {
		pairs := randomPairs(random, random.IntN(6000), 500, 900)
		span := Span{random.Uint64N(100), 400 + random.Uint64N(100)}
		var parts []Part
		for first := span.First; first < span.End; {
			piece := Span{first, min(span.End, first+1+random.Uint64N(200))}
			wider := Span{piece.First - random.Uint64N(piece.First+1), piece.End + random.Uint64N(50)}
			run, _ := stored(t, wider, Part{Pairs: within(pairs, wider)})
			choices := []Part{{Run: run, Entries: piece}, {Pairs: within(pairs, piece)}}
			parts, first = append(parts, choices[random.IntN(2)]), piece.End
		}
		want, _ := stored(t, span, Part{Pairs: within(pairs, span)})
		if got := must(NewRun(t.Context(), span, parts)); got.Head() != want.Head() || got.Check(t.Context()) != nil {
			t.Fatalf("got %+v, want %+v", got.Head(), want.Head())
		}
	}
}

func TestAnswersAndTheirProofsAgreeWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for size := uint64(1); size < 30_000; size += 1 + size/6 {
		pairs := randomPairs(random, int(size), size, size)
		model := map[Key][]uint64{}
		for _, p := range pairs {
			model[p.Key] = append(model[p.Key], uint64(p.Entry))
		}
		edition := editionOf(t, pairs, size)
		for range 30 {
			key := pairs[random.IntN(len(pairs))].Key
			key.Subject += random.Uint64N(2)
			prover := edition.Reader()
			served := must(prover.Between(key.All()))
			verifier := must(Open(edition.Manifest(), throughText(t, must(prover.Prove()))))
			var found []uint64
			from, to := key.All()
			for _, p := range must(must(Find(key.Subject, edition[1:], nil)).Append(nil, from, to)) {
				found = append(found, uint64(p.Entry))
			}
			for _, got := range [][]uint64{served, must(verifier.Between(key.All())), found} {
				if !slices.Equal(got, model[key]) {
					t.Fatalf("size %d, key %v: got %v, want %v", size, key, got, model[key])
				}
			}
			// Whatever else a proof answers is right too.
			other := pairs[random.IntN(len(pairs))].Key
			if got, err := verifier.Between(other.All()); !errors.Is(err, ErrIncomplete) && !slices.Equal(got, model[other]) {
				t.Fatalf("size %d: the proof of %v gives %v for %v", size, key, got, other)
			}
		}
	}
}

// changes returns a list with each item removed, doubled, or swapped with the next.
func changes[T any](list []T) (all [][]T) {
	for i := range list {
		all = append(all, slices.Delete(slices.Clone(list), i, i+1), slices.Insert(slices.Clone(list), i, list[i]))
		if i > 0 {
			swapped := slices.Clone(list)
			swapped[i], swapped[i-1] = list[i-1], list[i]
			all = append(all, swapped)
		}
	}
	return all
}

func TestEveryChangeToAProofIsRefused(t *testing.T) {
	const size = 6000
	random := rand.New(rand.NewPCG(4, 4))
	pairs := randomPairs(random, 20_000, size, 100)
	edition := editionOf(t, pairs, size)
	for range 5 {
		key := pairs[random.IntN(len(pairs))].Key
		prover := edition.Reader()
		must(prover.Between(key.All()))
		must(prover.Name("casino"))
		good := must(prover.Prove())
		refuse := func(what string, proof *api.IndexProof) {
			r, err := Open(edition.Manifest(), proof)
			if err == nil {
				_, first := r.Between(key.All())
				_, second := r.Name("casino")
				err = errors.Join(first, second)
			}
			if err == nil {
				t.Fatalf("a proof passes with a change of %s", what)
			}
		}
		refuseRun := func(what string, i int, run api.RunProof) {
			refuse(what, &api.IndexProof{Manifest: size, Runs: slices.Replace(slices.Clone(good.Runs), i, i+1, run)})
		}
		refuse("its manifest", &api.IndexProof{Manifest: size + 1, Runs: good.Runs})
		for _, runs := range changes(good.Runs) {
			refuse("runs", &api.IndexProof{Manifest: size, Runs: runs})
		}
		for i, run := range good.Runs {
			refuseRun("a run to nothing", i, api.RunProof{})
			for _, hashes := range changes(run.Hashes) {
				refuseRun("hashes", i, api.RunProof{Pages: run.Pages, Hashes: hashes})
			}
			for _, pages := range changes(run.Pages) {
				refuseRun("pages", i, api.RunProof{Pages: pages, Hashes: run.Hashes})
			}
			for j, page := range run.Pages {
				altered := []api.Page{{Number: page.Number + 1, Pairs: page.Pairs}, {Number: page.Number - 1, Pairs: page.Pairs}}
				for _, records := range changes(slices.Collect(slices.Chunk(page.Pairs, pairSize))) {
					altered = append(altered, api.Page{Number: page.Number, Pairs: slices.Concat(records...)})
				}
				for _, other := range altered {
					refuseRun("a page", i, api.RunProof{Pages: slices.Replace(slices.Clone(run.Pages), j, j+1, other), Hashes: run.Hashes})
				}
				// The cleverest cut: a true proof of all the other pages.
				var fewer api.RunProof
				wanted := slices.Delete(slices.Clone(prover.runs[i].pages), j, j+1)
				if err := prove(&fewer, prover.runs[i].paged, wanted, 0, ceilDiv(edition[i].Pairs, PagePairs)); err != nil {
					t.Fatal(err)
				}
				refuseRun("a page to its hash", i, fewer)
			}
		}
	}
}

func proofSize(r *Reader) int { return len((&api.Bundle{Index: must(r.Prove())}).Marshal()) }

func TestNeighboursAndLinksDoNotSwellAnAnswer(t *testing.T) {
	const size = 100_002
	hash := api.Hash{1}
	victim := Seed("casino", hash).Key()
	pairs := []Pair{victim.At(1)}
	for entry := uint64(2); entry < size; entry++ {
		ground := Key{victim.Subject ^ entry, victim.Detail}
		pairs = append(pairs, victim.Links().At(entry), ground.At(entry), Seed(fmt.Sprint("copycat", entry%3), hash).Key().Links().At(entry))
	}
	slices.SortFunc(pairs, Pair.Compare)
	edition := editionOf(t, pairs, size)

	prover := edition.Reader()
	owed := must(prover.Seed(victim, 2, size-1))
	if !slices.Equal(owed, []uint64{1, 2, size - 1}) || proofSize(prover) > 16<<10 {
		t.Fatalf("the answer owes %d entries, and its proof has %d bytes", len(owed), proofSize(prover))
	}
	verifier := must(Open(edition.Manifest(), must(prover.Prove())))
	if owed, err := verifier.Seed(victim, 2, size-2); err == nil && !slices.Contains(owed, size-1) {
		t.Errorf("an answer that ends on an earlier link owes only %v", owed)
	}
	if _, err := verifier.Seed(victim, 0, 0); !errors.Is(err, ErrIncomplete) {
		t.Errorf("an answer without links gives %v", err)
	}
	if owed := must(edition.Reader().Hash(hash)); !slices.Equal(owed, []uint64{1}) {
		t.Errorf("for all operators it owes %d entries", len(owed))
	}
}

func TestAProofCanBeCutDownToOneSubject(t *testing.T) {
	pairs := randomPairs(rand.New(rand.NewPCG(5, 5)), 20_000, 3000, 9000)
	edition := editionOf(t, pairs, 3000)
	batch := edition.Reader()
	for i := 0; i < len(pairs); i += 500 {
		must(batch.Between(pairs[i].All()))
	}
	part, direct := must(Open(edition.Manifest(), must(batch.Prove()))).Fresh(), edition.Reader()
	must(part.Between(pairs[1500].All()))
	must(direct.Between(pairs[1500].All()))
	if !bytes.Equal((&api.Bundle{Index: must(part.Prove())}).Marshal(), (&api.Bundle{Index: must(direct.Prove())}).Marshal()) {
		t.Fatal("the two proofs differ")
	}
}

func TestTiling(t *testing.T) {
	for size := uint64(1); size < math.MaxUint32; size += 1 + size/300 {
		spans, end := Tiling(size), uint64(0)
		for _, span := range spans {
			if span.First != end || span.Size() == 0 {
				t.Fatalf("size %d: %v", size, spans)
			}
			end = span.End
		}
		if end != size || len(spans) > 13 || spans[len(spans)-1].Size() > 320 {
			t.Fatalf("size %d: %v", size, spans)
		}
	}
	// Every run but the last is announced before it comes in, and no other is.
	announced := map[Span]bool{}
	for size := uint64(1); size < 70_000; size++ {
		spans := Tiling(size)
		for _, span := range spans[:len(spans)-1] {
			if _, known := announced[span]; !known {
				t.Fatalf("size %d: %v was not announced", size, span)
			}
			announced[span] = true
		}
		for _, span := range Upcoming(size) {
			announced[span] = announced[span] || span.End > 60_000
		}
	}
	for span, used := range announced {
		if !used {
			t.Errorf("%v was announced in vain", span)
		}
	}
}

func TestAnyFlippedBitOfAStoredRunIsNoticed(t *testing.T) {
	_, file := stored(t, Span{0, 50}, Part{Pairs: randomPairs(rand.New(rand.NewPCG(6, 6)), 1100, 50, 300)})
	for i := 0; i < len(file); i += 7 {
		damaged := bytes.Clone(file)
		damaged[i] ^= 1 << (i % 8)
		run, err := OpenRun(bytes.NewReader(damaged), int64(len(damaged)))
		if err == nil {
			err = run.Check(t.Context())
		}
		if !errors.Is(err, ErrDamaged) {
			t.Fatalf("byte %d: %v", i, err)
		}
	}
}

func FuzzOpen(f *testing.F) {
	pairs := randomPairs(rand.New(rand.NewPCG(7, 7)), 900, 400, 60)
	edition, key := editionOf(f, pairs, 400), pairs[450].Key
	prover := edition.Reader()
	want := must(prover.Between(key.All()))
	f.Add((&api.Bundle{Index: must(prover.Prove())}).Marshal())
	f.Fuzz(func(t *testing.T, text []byte) {
		bundle, err := api.ParseBundle(text)
		if err != nil || bundle.Index == nil {
			return
		}
		r, err := Open(edition.Manifest(), bundle.Index)
		if err != nil {
			return
		}
		if got, err := r.Between(key.All()); err == nil && !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func FuzzOpenRun(f *testing.F) {
	_, file := stored(f, Span{0, 9}, Part{Pairs: randomPairs(rand.New(rand.NewPCG(8, 8)), 70, 9, 20)})
	f.Add(file)
	f.Fuzz(func(t *testing.T, file []byte) {
		run, err := OpenRun(bytes.NewReader(file), int64(len(file)))
		if err == nil {
			err = run.Check(t.Context())
		}
		if err != nil && !errors.Is(err, ErrDamaged) {
			t.Fatal(err)
		}
	})
}

// An entry may repeat an old link beside something new. Shown alone, it looks like the chain's last.
func TestARepeatedLinkCannotPassForTheLast(t *testing.T) {
	const first, last, repeat = 2, 7, 9
	chain := Seed("casino", api.Hash{1}).Key()
	edition := editionOf(t, []Pair{chain.At(1), chain.Links().At(first), chain.Links().At(5), chain.Links().At(last)}, 20)
	if owed := must(edition.Reader().Seed(chain, first, repeat)); !slices.Contains(owed, last) {
		t.Errorf("an answer that ends on a repeat owes only %v", owed)
	}
	if owed := must(edition.Reader().Seed(chain, first, 20)); !slices.Equal(owed, []uint64{1, first}) {
		t.Errorf("an answer whose last link follows the manifest owes %v", owed)
	}
}

// Two equal subjects of one's own take only 2^32 hashes to find. A commit must not then have to read a whole channel.
func TestSubjectsOfDifferentKindsAreNeverEqual(t *testing.T) {
	kinds := map[uint64]int{}
	for n := range byte(20) {
		id, name := api.Hash{n}, fmt.Sprint("casino", n)
		for kind, key := range []Key{Seed(name, id).Key(), Channel(name, id).Seq(0), Rules(id), Signer(name)} {
			if other, seen := kinds[key.Subject%4]; seen && other != kind {
				t.Fatalf("subjects of the kinds %d and %d end in the same bits", kind, other)
			}
			kinds[key.Subject%4] = kind
		}
	}
}
