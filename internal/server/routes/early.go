package routes

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
	"github.com/seedlog/seedlog/internal/server/limit"
)

func (s *server) earlyOfOne(c echo.Context) error { return s.early(c, []string{c.Param("index")}) }

func (s *server) earlyOfMany(c echo.Context) error {
	body, err := httpapi.ReadBody(c, api.MaxEarlyEntries*32)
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
	indexes := make([]uint64, len(words))
	for i, word := range words {
		indexes[i], err = number("index", word)
		if err != nil {
			return err
		}
	}
	return s.answer(c, len(indexes) > fewSeeds, func() (limit.Answer, error) {
		found, err := s.Log.LookUpEarly(c.Request().Context(), indexes, since)
		if err != nil {
			return limit.Answer{}, err
		}
		text, err := json.Marshal(found)
		return limit.Answer{Size: len(text), Send: func() error { return c.JSONBlob(http.StatusOK, text) }}, err
	})
}
