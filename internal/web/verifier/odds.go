package verifier

import (
	"context"
	"fmt"

	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/verify"
)

// odds is logcli rules odds.
func (v *Verifier) odds(_ context.Context, request Request) (*Answer, error) {
	at, err := v.venueOf(request.Fields)
	if err != nil {
		return nil, err
	}
	if at == (venue{}) {
		return nil, errNoVenue
	}
	game := at.game(request.Fields.word("game"))
	if game == nil {
		return nil, &verify.MissingError{Input: verify.InputGame}
	}
	odds, err := casino.OddsOf(game, at.payTable(game), request.Fields.params())
	if err != nil {
		return nil, err
	}
	answer := &Answer{
		State: Note, Headline: "This bet pays back " + odds.Percent(),
		Detail: fmt.Sprintf("In the long run, you get back %.2f of every 100 that you stake.", 100*odds.Return),
	}
	if odds.Comparison == derive.BelowAdvertised {
		answer.Detail += " That is less than the casino advertises."
	}
	odds.Describe(func(label, text string) { answer.Facts = append(answer.Facts, Value{label, text}) })
	return answer, nil
}
