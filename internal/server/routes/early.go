package routes

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
)

func (s *server) earlyOfOne(c echo.Context) error { return s.early(c, []string{c.Param("index")}) }

func (s *server) earlyOfMany(c echo.Context) error {
	body, err := httpapi.ReadBody(c, maxReadBody)
	if err != nil {
		return err
	}
	words := strings.Fields(string(body))
	if len(words) > api.MaxEarlyEntries {
		return api.Errorf(api.CodeTooLarge, "a look-up takes at most %d indexes", api.MaxEarlyEntries)
	}
	return s.early(c, words)
}

func (s *server) early(c echo.Context, words []string) error {
	since, err := optionalNumber(c, "since", 0)
	if err != nil {
		return err
	}
	if err := expectSubjects(c, len(words)); err != nil {
		return err
	}
	indexes := make([]uint64, len(words))
	for i, word := range words {
		indexes[i], err = number("index", word)
		if err != nil {
			return err
		}
	}
	found, err := s.Log.LookUpEarly(c.Request().Context(), indexes, since)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, found)
}
