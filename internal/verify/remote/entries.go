package remote

import (
	"context"
	"crypto/sha256"
	"errors"
	"iter"
	"net/url"
	"slices"
	"strconv"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// entriesOf visits the entries about an operator's seeds that lie below an index, the newest first,
// while visit returns true. That they are all is proven for a Thorough view, and is the log's word for any other.
func (l *Log) entriesOf(ctx context.Context, name string, before uint64, visit func(uint64, *api.Entry) bool) error {
	if err := api.CheckName(name); err != nil {
		return err
	}
	for before > 0 {
		x, err := l.pageOfEntries(ctx, name, before)
		if err != nil {
			return err
		}
		for _, included := range slices.Backward(x.Bundle.Entries) {
			isOnPage := included.Index >= x.Bundle.More && included.Index < before // others are there for their keys, or to mislead
			if entry := x.Entry(included.Index); isOnPage && entry.Signer == name && !visit(included.Index, entry) {
				return nil
			}
		}
		before = x.Bundle.More
	}
	return nil
}

func (l *Log) pageOfEntries(ctx context.Context, name string, before uint64) (page *trust.Excerpt, _ error) {
	var complete trust.Completeness
	query := url.Values{"before": {strconv.FormatUint(before, 10)}}
	err := l.inquire(ctx, "v1/operators/"+name+"/entries", query, func(q *inquiry, x *trust.Excerpt) error {
		if x.Bundle.More >= before {
			return badAnswer(errors.New("its pages of entries do not move on"))
		}
		page, complete = x, x.Completeness()
		if complete.Entries < before { // what lies below the manifest can never change, however old the proof is
			q.weigh(&complete, true)
		}
		_, err := x.Demand(trust.AboutSigner(name, x.Bundle.More, before))
		return err
	})
	if err == nil && l.isThorough && !complete.IsProven() {
		err = trust.ErrBadAnswer.Errorf("the log does not prove that it lists all the entries of %s: try again once its index has caught up", name)
	}
	return page, err
}

// OpenSeeds counts the seeds that an operator has committed in its newest entries, and has neither opened nor abandoned.
// A chain counts until it is abandoned. Complete is false if there are older entries.
func (l *Log) OpenSeeds(ctx context.Context, name string, entries int) (open int, complete bool, err error) {
	isOpen := map[api.Hash]bool{} // false for one that is closed
	err = l.entriesOf(ctx, name, api.MaxNumber, func(_ uint64, entry *api.Entry) bool {
		entries--
		if entries < 0 {
			return false
		}
		for _, s := range entry.Statements {
			if _, seen := isOpen[s.Hash]; s.Kind == api.KindCommit && !seen {
				isOpen[s.Hash] = true
			} else if s.Kind == api.KindAbandon || (s.Kind == api.KindReveal && opensAsPair(&s)) {
				isOpen[s.Hash] = false
			}
		}
		return true
	})
	for _, is := range isOpen {
		if is {
			open++
		}
	}
	return open, entries >= 0, err
}

func opensAsPair(reveal *api.Statement) bool {
	asBytes, ok := derive.Bytes.Hash(reveal.Seed)
	return sha256.Sum256([]byte(reveal.Seed)) == reveal.Hash || (ok && asBytes == reveal.Hash)
}

// DisputedSeeds lists the seeds of an operator that have a disputed statement. The log must prove that it
// leaves out no entry of a disputed key. An error ends the list.
func (l *Log) DisputedSeeds(ctx context.Context, name string) iter.Seq2[*trust.Seed, error] {
	return func(yield func(*trust.Seed, error) bool) {
		hashes, err := l.Thorough().touchedSeeds(ctx, name)
		if err != nil {
			yield(nil, err)
			return
		}
		for batch := range slices.Chunk(hashes, api.MaxLookupHashes) {
			var found []*trust.Seed
			if err := l.Thorough().EachSeed(ctx, name, batch, func(hash api.Hash, seeds []*trust.Seed) error {
				if len(seeds) == 0 {
					return trust.ErrBadAnswer.Errorf("the log lists a statement about %s, and does not show that seed", hash.Short())
				}
				found = append(found, seeds...)
				return nil
			}); err != nil {
				yield(nil, err)
				return
			}
			for _, seed := range found {
				if len(Affirmable(seed.History)) > 0 && !yield(seed, nil) {
					return
				}
			}
		}
	}
}

// Affirmable returns the seed's disputed statements, without the right reveals of keys that were already revoked.
func Affirmable(seed *ledger.History) []ledger.Logged {
	return slices.DeleteFunc(seed.Disputed(), func(l ledger.Logged) bool { return l.Revoked })
}

// touchedSeeds returns the hashes that disputed keys have signed for, in the order of their last such entries.
func (l *Log) touchedSeeds(ctx context.Context, name string) (hashes []api.Hash, err error) {
	operator, err := l.Operator(ctx, name)
	if err != nil {
		return nil, err
	}
	from, before := uint64(api.MaxNumber), uint64(0)
	for _, key := range operator.Keys {
		if key.Revoked != nil && key.Disputes(key.Revoked.Entry) {
			from, before = min(from, max(key.DisputedFrom, key.Admitted.Entry)), max(before, key.Revoked.Entry)
		}
	}
	seen := map[api.Hash]bool{}
	err = l.entriesOf(ctx, name, before, func(index uint64, entry *api.Entry) bool {
		if !operator.Disputes(entry.KeyID, index) {
			return index > from
		}
		for _, s := range slices.Backward(entry.Statements) {
			if s.IsAboutSeed() && !seen[s.Hash] {
				seen[s.Hash], hashes = true, append(hashes, s.Hash)
			}
		}
		return true
	})
	slices.Reverse(hashes)
	return hashes, err
}
