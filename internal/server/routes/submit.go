package routes

import (
	"context"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
	"github.com/seedlog/seedlog/internal/server/limit"
)

func (s *server) submit(c echo.Context) error {
	since, err := optionalNumber(c, "since", 0)
	if err != nil {
		return err
	}
	return s.Guard.Sender(c.Request()).Submit(c.Request().Context(), limit.Submission{
		Read: func() ([]byte, error) { return httpapi.ReadBody(c, api.MaxNoteSize) },
		Log: func(ctx context.Context, note []byte) ([]byte, int, error) {
			answer, err := s.logNote(ctx, note, since)
			if err != nil {
				return nil, 0, err
			}
			if answer.Logged > 0 { // anyone can send a logged note again
				httpapi.Favour(c.Request())
			}
			return answer.Marshal(), answer.Logged, nil
		},
		Send: func(answer []byte) error {
			c.Response().Header().Set(echo.HeaderContentLength, strconv.Itoa(len(answer)))
			return c.JSONBlob(http.StatusOK, answer)
		},
	})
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
