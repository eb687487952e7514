package routes

import (
	"context"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
	"github.com/seedlog/seedlog/internal/server/limit"
)

const submitTimeout = 30 * time.Second

func (s *server) submit(c echo.Context) error {
	since, err := optionalNumber(c, "since", 0)
	if err != nil {
		return err
	}
	body, err := httpapi.ReadBody(c, api.MaxNoteSize)
	if err != nil {
		return err
	}
	// A client that hangs up must not escape its charge, nor free its connection for more work.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.Request().Context()), submitTimeout)
	defer cancel()
	answer, err := s.Guard.Sender(c.Request()).Submit(ctx, len(body), func() (*api.Submitted, error) {
		return s.logNote(ctx, body, since)
	})
	if err != nil {
		return err
	}
	send := func() error { return c.JSON(http.StatusOK, answer) }
	if len(answer.Receipts) == 1 { // slow readers must not keep an operator from its receipt
		return send()
	}
	return s.Guard.Send(limit.Answer{Size: 3 * limit.ReceiptsSize(answer), Send: send}) // the entries, and their JSON
}

func (s *server) logNote(ctx context.Context, signedNote []byte, since uint64) (answer *api.Submitted, err error) {
	batch, err := s.Log.Authenticate(ctx, signedNote)
	if err != nil {
		return nil, err
	}
	logged := 0
	answer, err = s.logBatch(ctx, batch, since)
	if err == nil {
		logged = answer.Logged
	}
	if s.OnNote != nil {
		s.OnNote(batch.Note.Signer, logged, err)
	}
	return answer, err
}

func (s *server) logBatch(ctx context.Context, batch *ledger.Batch, since uint64) (answer *api.Submitted, err error) {
	operator := s.accountFor(batch.Note)
	if err := operator.Admit(); err != nil {
		return nil, err
	}
	published := func() map[api.Hash]bool { return s.rulesOf(batch.Note.Signer) }
	err = operator.WithinQuota(ctx, batch.Note, published, func() (err error) {
		answer, err = s.Log.Submit(ctx, batch, since, func(walk func() uint64) error { return operator.Walk(ctx, walk) })
		return err
	})
	if err != nil {
		return nil, err
	}
	operator.Charge(answer.Logged)
	return answer, nil
}

// accountFor keeps whoever holds a revoked key from spending the rate of the operator that it belonged to.
func (s *server) accountFor(note *api.Note) *limit.Operator {
	revoked := false
	if first := note.Statements[0].Kind; first == api.KindReveal || first == api.KindVouch {
		revoked = s.Log.Ledger().HasRevokedKey(note)
	}
	if revoked {
		return s.Guard.RevokedKey(note.Signer, note.KeyID)
	}
	return s.Guard.Operator(note.Signer)
}

func (s *server) rulesOf(name string) map[api.Hash]bool {
	ids := map[api.Hash]bool{}
	operator, _ := s.Log.Ledger().Operator(name)
	for _, rules := range operator.Rules {
		ids[rules.ID] = true
	}
	return ids
}
