package routes

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
	"github.com/seedlog/seedlog/internal/server/limit"
)

const (
	maxPooledBuffer = 256 << 10
	fewSeeds        = 4 // a look-up of more may have a large answer
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// finder makes the bundle that answers a request.
type finder func(echo.Context, log.View) (*api.Bundle, error)

// lookup makes the handler for a route that answers with a bundle of a few entries. Finding nothing
// is no error: the bundle then has no entries, and says under which checkpoint that was so.
func (s *server) lookup(find finder) echo.HandlerFunc {
	return func(c echo.Context) error { return s.sendBundle(c, false, find) }
}

func (s *server) sendBundle(c echo.Context, large bool, find finder) error {
	since, sinceErr := optionalNumber(c, "since", 0)
	covering, coveringErr := optionalNumber(c, "covering", 0)
	if err := cmp.Or(sinceErr, coveringErr); err != nil {
		return err
	}
	view := log.View{Witnessed: c.QueryParam("witnessed") == "true", Since: since, Complete: c.QueryParam("complete") == "true"}
	if covering > 0 { // the wait takes no turn from other answers
		s.Log.Cover(c.Request().Context(), view, covering)
	}
	return s.answer(c, large, func() (limit.Answer, error) {
		bundle, err := find(c, view)
		if err != nil {
			return limit.Answer{}, err
		}
		size := bundle.MaxSize()
		return limit.Answer{Size: size, Send: func() error { return writeBundle(c, bundle, size) }}, nil
	})
}

func writeBundle(c echo.Context, bundle *api.Bundle, size int) error {
	buffer := new([]byte)
	if size <= maxPooledBuffer {
		buffer = buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
	}
	*buffer = bundle.Append(slices.Grow((*buffer)[:0], size))
	bundle.Entries, bundle.Index = nil, nil // a slow reader holds the text alone
	c.Response().Header().Set(echo.HeaderContentLength, strconv.Itoa(len(*buffer)))
	return c.Blob(http.StatusOK, textType, *buffer)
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

func (s *server) seeds(c echo.Context) error {
	body, err := httpapi.ReadBody(c, api.MaxLookupHashes*128)
	if err != nil {
		return err
	}
	words := strings.Fields(string(body))
	if len(words) > api.MaxLookupHashes {
		return api.Errorf(api.CodeTooLarge, "a look-up takes at most %d hashes", api.MaxLookupHashes)
	}
	return s.sendBundle(c, len(words) > fewSeeds, func(c echo.Context, view log.View) (*api.Bundle, error) {
		return s.seedsAmong(c, view, words)
	})
}

func (s *server) seedsAmong(c echo.Context, view log.View, words []string) (_ *api.Bundle, err error) {
	hashes := make([]api.Hash, len(words))
	for i, word := range words {
		hashes[i], err = hash(word)
		if err != nil {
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

func (s *server) page(c echo.Context, view log.View) (*api.Bundle, error) {
	manifest, manifestErr := number("manifest", c.Param("manifest"))
	run, runErr := number("run", c.Param("run"))
	page, pageErr := number("page", c.Param("page"))
	if err := cmp.Or(manifestErr, runErr, pageErr); err != nil {
		return nil, err
	}
	return s.Log.LookUpPage(c.Request().Context(), view, manifest, int(min(run, api.MaxRuns)), page)
}

func (s *server) operators(c echo.Context) error {
	from, err := optionalNumber(c, "from", 0)
	if err != nil {
		return err
	}
	return s.sendBundle(c, true, func(c echo.Context, view log.View) (*api.Bundle, error) {
		return s.Log.LookUpOperators(c.Request().Context(), view, from)
	})
}

func (s *server) operator(c echo.Context, view log.View) (*api.Bundle, error) {
	return s.Log.LookUpOperator(c.Request().Context(), view, c.Param("name"))
}

func (s *server) entriesOf(c echo.Context) error {
	before, err := optionalNumber(c, "before", api.MaxNumber)
	if err != nil {
		return err
	}
	return s.sendBundle(c, true, func(c echo.Context, view log.View) (*api.Bundle, error) {
		return s.Log.LookUpEntriesOf(c.Request().Context(), view, c.Param("name"), before)
	})
}

func (s *server) channel(c echo.Context) error {
	id, err := hash(c.Param("id"))
	if err != nil {
		return err
	}
	from := uint64(log.LastSeed)
	if c.QueryParam("from") != "last" {
		from, err = optionalNumber(c, "from", 0)
		if err != nil {
			return err
		}
	}
	count, err := optionalNumber(c, "limit", api.MaxPageSize)
	if err != nil || count < 1 || count > api.MaxPageSize {
		return api.Errorf(api.CodeBadRequest, "limit must be 1 to %d", api.MaxPageSize)
	}
	return s.sendBundle(c, from != log.LastSeed && count > fewSeeds, func(c echo.Context, view log.View) (*api.Bundle, error) {
		return s.Log.LookUpChannel(c.Request().Context(), view, c.Param("name"), id, from, int(count))
	})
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
