package server

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/httpapi"
)

func (s *server) submit(c echo.Context) error {
	since, err := optionalNumber(c, "since", 0)
	if err != nil {
		return err
	}
	body, err := httpapi.ReadBody(c, api.MaxNoteSize)
	if err != nil {
		return err
	}
	ctx := c.Request().Context()
	batch, err := s.Log.Authenticate(ctx, body)
	if err != nil {
		return err
	}
	answer, err := s.Log.Submit(ctx, batch, since)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, answer)
}
