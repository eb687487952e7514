package verifier

import (
	"context"

	"github.com/seedlog/seedlog/internal/verify/trust"
)

// offer compares the page's policy with the one that its log offers now. It has a list only if that holds news.
func (v *Verifier) offer(ctx context.Context, _ Request) (*Answer, error) {
	log, err := v.connect()
	if err != nil {
		return nil, err
	}
	text, err := log.Offer(ctx)
	if err != nil {
		return nil, err
	}
	var changes []trust.Change
	if offer, err := trust.ParsePolicy(text); err == nil {
		changes = v.policy.Changes(offer)
	}
	if !trust.HasNews(changes) {
		return &Answer{State: Note, Headline: "The log offers no newer policy"}, nil
	}
	list := List{Title: "What it changes"}
	for _, change := range changes {
		list.Lines = append(list.Lines, change.Text)
	}
	return &Answer{
		State: Note, Headline: "The log offers a newer policy", Lists: []List{list},
		Detail: "This page keeps to its own. To take the newer one, ask whoever hosts the page to build it again, or use logcli trust.",
	}, nil
}
