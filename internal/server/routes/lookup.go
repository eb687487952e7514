package routes

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
)

// finder makes the bundle that answers a request.
type finder func(echo.Context, log.View) (*api.Bundle, error)

// lookup makes the handler for a route that answers with a bundle. Finding nothing
// is no error: the bundle then has no entries, and says under which checkpoint that was so.
func (s *server) lookup(find finder) echo.HandlerFunc {
	return func(c echo.Context) error {
		view, _, err := viewOf(c)
		if err != nil {
			return err
		}
		bundle, err := find(c, view)
		if err != nil {
			return err
		}
		return c.Blob(http.StatusOK, textType, bundle.Append(spaceFor(c, bundle.MaxSize())))
	}
}

// viewOf returns what a look-up asks of its checkpoint, and the size that a manifest is to cover first.
func viewOf(c echo.Context) (view log.View, covering uint64, _ error) {
	since, sinceErr := optionalNumber(c, "since", 0)
	covering, coveringErr := optionalNumber(c, "covering", 0)
	view = log.View{Witnessed: c.QueryParam("witnessed") == "true", Since: since, Complete: c.QueryParam("complete") == "true"}
	return view, covering, cmp.Or(sinceErr, coveringErr)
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
	body, err := httpapi.ReadBody(c, maxReadBody)
	if err != nil {
		return nil, err
	}
	words := strings.Fields(string(body))
	if len(words) > api.MaxLookupHashes {
		return nil, api.Errorf(api.CodeTooLarge, "a look-up takes at most %d hashes", api.MaxLookupHashes)
	}
	if err := expectSubjects(c, len(words)); err != nil {
		return nil, err
	}
	return s.seedsAmong(c, view, words)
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

func (s *server) entriesOf(c echo.Context, view log.View) (*api.Bundle, error) {
	before, err := optionalNumber(c, "before", api.MaxNumber)
	if err != nil {
		return nil, err
	}
	return s.Log.LookUpEntriesOf(c.Request().Context(), view, c.Param("name"), before)
}

func (s *server) channel(c echo.Context, view log.View) (*api.Bundle, error) {
	id, err := hash(c.Param("id"))
	if err != nil {
		return nil, err
	}
	from := uint64(log.LastSeed)
	if c.QueryParam("from") != "last" {
		from, err = optionalNumber(c, "from", 0)
		if err != nil {
			return nil, err
		}
	}
	count, err := optionalNumber(c, "limit", api.MaxPageSize)
	if err != nil || count < 1 || count > api.MaxPageSize {
		return nil, api.Errorf(api.CodeBadRequest, "limit must be 1 to %d", api.MaxPageSize)
	}
	if from != log.LastSeed {
		if err := expectSubjects(c, int(count)); err != nil {
			return nil, err
		}
	}
	return s.Log.LookUpChannel(c.Request().Context(), view, c.Param("name"), id, from, int(count))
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
