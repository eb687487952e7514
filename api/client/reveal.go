package client

import (
	"context"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
)

var everyEncoding = []derive.Encoding{derive.Text, derive.Bytes}

// addReveal checks the seed with no help from the log: what was given as the hash may be a live
// seed, and must not go out in a look-up.
func (o *Operator) addReveal(ctx context.Context, j *job, opening Opening) (err error) {
	j.Seed, j.Bets, j.Force = opening.Seed, opening.Bets, opening.Force
	if opening.Bets == 0 && !opening.Counted {
		j.Bets = api.Uncounted
	}
	seed := o.recollect(j.Hash)
	encodings := everyEncoding
	if seed.rules != nil {
		encodings = []derive.Encoding{seed.rules.envelope.Commit}
	}
	opens := slices.ContainsFunc(encodings, j.opens)
	if !opens && slices.ContainsFunc(encodings, j.isSwapped) {
		return ErrSwapped
	}
	// A chain's first link opens its hash just as a seed does. A later one has to be walked back to it.
	mayBeChain := j.Call == callReveal && (seed.rules == nil || seed.rules.envelope.Kind == derive.Chain)
	if mayBeChain && (!opens || j.Bets == 1) {
		j.chain, err = findChain(ctx, encodings, opening, seed.link)
		if err != nil {
			return err
		}
	}
	if !opens && j.chain == nil && !j.Force {
		return j.mismatch(encodings[0], mayBeChain && len(j.Seed) == hex.EncodedLen(len(j.Hash)))
	}
	return checkSyntax(api.Reveal(j.Hash, j.Seed, j.Bets))
}

// isSwapped reports whether a hash was given as the seed.
func (r *request) isSwapped(encoding derive.Encoding) bool {
	return derive.IsHashAsSeed(derive.Envelope{Commit: encoding}, r.Hash, r.Seed)
}

func (r *request) opens(encoding derive.Encoding) bool { return encoding.Opens(r.Hash, r.Seed) }

func (r *request) mismatch(encoding derive.Encoding, mayBeChain bool) error {
	if slip := derive.CommitmentSlip(derive.Envelope{Commit: encoding}, r.Hash, r.Seed); slip != "" {
		return errors.Join(ErrMismatch, errors.New(slip))
	}
	if mayBeChain && r.Bets == 0 {
		return errors.Join(ErrMismatch, errors.New("a chain has no link for 0 bets: if no game was played, abandon it as unused"))
	}
	if mayBeChain {
		return errors.Join(ErrMismatch, errors.New("if it is a chain's link, check its position, which is given as the count of bets"))
	}
	return ErrMismatch
}

// link is a chain's link at a position. The terminating hash is at 0.
type link struct {
	Hash     api.Hash `json:"hash"`
	Position int64    `json:"position"`
}

// chainPath shows that a link belongs to its chain.
type chainPath struct {
	Encoding derive.Encoding `json:"encoding"`
	// Links starts with the one to reveal, and falls by the longest step that the log takes.
	Links []link `json:"links"`
}

// findChain is walkChain in the first of the encodings that fits.
func findChain(ctx context.Context, encodings []derive.Encoding, opening Opening, anchor link) (*chainPath, error) {
	for _, encoding := range encodings {
		path, err := walkChain(ctx, encoding, opening, anchor)
		if path != nil || err != nil {
			return path, err
		}
	}
	return nil, nil
}

// walkChain returns nil unless the opening is a link that leads to the last revealed one, or else
// to the terminating hash.
func walkChain(ctx context.Context, encoding derive.Encoding, opening Opening, anchor link) (*chainPath, error) {
	at := link{Position: opening.Bets}
	at.Hash, _ = api.ParseHash(opening.Seed)
	if at.Hash.String() != opening.Seed || at.Position < 1 || at.Position > ledger.MaxChainLength {
		return nil, nil
	}
	if anchor.Position == 0 || anchor.Position >= at.Position {
		anchor = link{Hash: opening.Hash}
	}
	path := &chainPath{Encoding: encoding}
	for at.Position > anchor.Position && ctx.Err() == nil {
		path.Links = append(path.Links, at)
		step := min(at.Position-anchor.Position, ledger.MaxChainStep)
		at = link{encoding.Walk(at.Hash, uint64(step)), at.Position - step}
	}
	if at != anchor {
		return nil, ctx.Err()
	}
	return path, nil
}
