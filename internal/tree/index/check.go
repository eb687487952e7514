package index

import "context"

// Check reads all of a stored run. It gives ErrDamaged unless the pairs lead to the run's root and
// the filter has every subject.
func (r *Run) Check(ctx context.Context) error {
	whole := []Part{{Run: r, Entries: r.Span}}
	w, pairs := newWriter(discard{}, r.Span, whole), merge(whole)
	for {
		batch, err := pairs.next()
		if err != nil {
			return err
		}
		if len(batch) == 0 {
			break
		}
		if err := r.checkFilter(ctx, batch); err != nil {
			return err
		}
		w.add(batch)
	}
	if err := w.finish(); err != nil {
		return err
	}
	if w.Pairs != r.Pairs || w.Top.hash() != r.Top.hash() {
		return ErrDamaged
	}
	return nil
}

func (r *Run) checkFilter(ctx context.Context, pairs []Pair) error {
	for i, p := range pairs {
		if i > 0 && p.Subject == pairs[i-1].Subject {
			continue
		}
		switch mayHold, err := r.MayHold(p.Subject); {
		case err != nil:
			return err
		case !mayHold:
			return ErrDamaged
		}
	}
	return ctx.Err()
}

type discard struct{}

func (discard) WriteAt(p []byte, _ int64) (int, error) { return len(p), nil }
