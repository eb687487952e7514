package records

import "github.com/seedlog/seedlog/internal/beacon"

// senses is what the names of a row's fields say of their values.
type senses struct {
	timeIsPlacing   bool
	roundIsPresumed bool
}

// take notes the name under which a field was read.
func (s *senses) take(name meaning) {
	switch name.field {
	case Time:
		s.timeIsPlacing = name.rank == 1
	case Round:
		s.roundIsPresumed = name.rank == len(spellings[Round])-1
	}
}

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
