package records

import "github.com/seedlog/seedlog/internal/beacon"

// readRound is false if the row names a beacon's round that cannot be read.
func (b *builder) readRound(r *row) bool {
	text := r.text(Round)
	if text == "" || (r.roundIsPresumed && len(r.text(Salt)) != 2*len(beacon.Signature{})) {
		return true
	}
	round, ok := b.readWhole(text)
	if ok && round != 0 {
		b.record.Round, b.record.RoundIsPresumed = round, r.roundIsPresumed
	}
	return ok || r.roundIsPresumed || r.text(Salt) == ""
}
