package server

import (
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/httpapi"
	"github.com/seedlog/seedlog/internal/log"
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// lookup makes the handler for a route that answers with a bundle. Finding nothing is no error:
// the bundle then has no entries, and says under which checkpoint that was so.
func lookup(find func(echo.Context, log.View) (*api.Bundle, error)) echo.HandlerFunc {
	return func(c echo.Context) error {
		since, err := optionalNumber(c, "since", 0)
		if err != nil {
			return err
		}
		bundle, err := find(c, log.View{Witnessed: c.QueryParam("witnessed") == "true", Since: since})
		if err != nil {
			return err
		}
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		*buffer = bundle.Append((*buffer)[:0])
		c.Response().Header().Set(echo.HeaderContentLength, strconv.Itoa(len(*buffer)))
		return c.Blob(http.StatusOK, textType, *buffer)
	}
}

func (s *server) head(c echo.Context, view log.View) (*api.Bundle, error) {
	return s.Log.LookUpHead(c.Request().Context(), view)
}

func (s *server) entry(c echo.Context, view log.View) (*api.Bundle, error) {
	index, err := number("index", c.Param("index"))
	if err != nil {
		return nil, err
	}
	return s.Log.LookUpEntry(c.Request().Context(), view, index)
}

func (s *server) seed(c echo.Context, view log.View) (*api.Bundle, error) {
	return s.seedsAmong(c, view, []string{c.Param("hash")})
}

func (s *server) seeds(c echo.Context, view log.View) (*api.Bundle, error) {
	body, err := httpapi.ReadBody(c, api.MaxLookupHashes*128)
	if err != nil {
		return nil, err
	}
	words := strings.Fields(string(body))
	if len(words) > api.MaxLookupHashes {
		return nil, api.Errorf(api.CodeTooLarge, "a look-up takes at most %d hashes", api.MaxLookupHashes)
	}
	return s.seedsAmong(c, view, words)
}

func (s *server) seedsAmong(c echo.Context, view log.View, words []string) (_ *api.Bundle, err error) {
	hashes := make([]api.Hash, len(words))
	for i, word := range words {
		if hashes[i], err = hash(word); err != nil {
			return nil, err
		}
	}
	return s.Log.LookUpSeeds(c.Request().Context(), view, c.QueryParam("operator"), hashes)
}

func (s *server) rules(c echo.Context, view log.View) (*api.Bundle, error) {
	id, err := hash(c.Param("id"))
	if err != nil {
		return nil, err
	}
	return s.Log.LookUpRules(c.Request().Context(), view, id)
}

func (s *server) operators(c echo.Context, view log.View) (*api.Bundle, error) {
	from, err := optionalNumber(c, "from", 0)
	if err != nil {
		return nil, err
	}
	return s.Log.LookUpOperators(c.Request().Context(), view, from)
}

func (s *server) operator(c echo.Context, view log.View) (*api.Bundle, error) {
	return s.Log.LookUpOperator(c.Request().Context(), view, c.Param("name"))
}

func (s *server) channel(c echo.Context, view log.View) (*api.Bundle, error) {
	id, err := hash(c.Param("id"))
	if err != nil {
		return nil, err
	}
	from := uint64(log.LastSeed)
	if c.QueryParam("from") != "last" {
		if from, err = optionalNumber(c, "from", 0); err != nil {
			return nil, err
		}
	}
	limit, err := optionalNumber(c, "limit", api.MaxPageSize)
	if err != nil || limit < 1 || limit > api.MaxPageSize {
		return nil, api.Errorf(api.CodeBadRequest, "limit must be 1 to %d", api.MaxPageSize)
	}
	return s.Log.LookUpChannel(c.Request().Context(), view, c.Param("name"), id, from, int(limit))
}

func hash(text string) (api.Hash, error) {
	parsed, err := api.ParseHash(text)
	if err != nil {
		return parsed, api.Errorf(api.CodeBadRequest, "%v", err)
	}
	return parsed, nil
}

func number(name, text string) (uint64, error) {
	n, ok := api.ParseNumber(text)
	if !ok {
		return 0, api.Errorf(api.CodeBadRequest, "%s must be a whole number below 2^53, with no sign or leading zero", name)
	}
	return n, nil
}

func optionalNumber(c echo.Context, name string, otherwise uint64) (uint64, error) {
	if text := c.QueryParam(name); text != "" {
		return number(name, text)
	}
	return otherwise, nil
}
