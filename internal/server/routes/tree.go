package routes

import (
	"bytes"
	"cmp"
	"net/http"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/server/limit"
	"github.com/seedlog/seedlog/internal/tree/tiles"
)

const immutable = "public, max-age=31536000, immutable"

// compressed uses gzip for a client that asks for it. The options are valid, so there is no error.
var compressed, _ = gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.EnableZstd(false))

func (s *server) checkpoint(c echo.Context) error {
	return c.Blob(http.StatusOK, textType, s.Log.Current(s.Policy.NeedsWitnesses()).Raw)
}

func (s *server) tile(c echo.Context) error {
	id, err := tiles.ParsePath("tile/" + c.Param("*"))
	if err != nil {
		return api.Errorf(api.CodeNotFound, "%v", err)
	}
	isBundle := id.Level == tiles.EntriesLevel
	if isBundle {
		if err := limit.BeforeRead(c.Request().Context(), id.Width); err != nil {
			return err
		}
	}
	tile, err := s.Log.Tile(c.Request().Context(), id)
	if err != nil {
		return err
	}
	var send http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(echo.HeaderCacheControl, immutable)
		w.Header().Set(echo.HeaderContentType, echo.MIMEOctetStream)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(tile))
	})
	if isBundle { // hashes do not compress
		send = compressed(send)
	}
	send.ServeHTTP(c.Response(), c.Request())
	return nil
}

func (s *server) inclusion(c echo.Context) error {
	index, indexErr := number("index", c.QueryParam("index"))
	size, sizeErr := number("size", c.QueryParam("size"))
	if err := cmp.Or(indexErr, sizeErr); err != nil {
		return err
	}
	proof, err := s.Log.ProveInclusion(c.Request().Context(), index, size)
	return sendProof(c, proof, err)
}

func (s *server) consistency(c echo.Context) error {
	from, fromErr := number("from", c.QueryParam("from"))
	to, toErr := number("to", c.QueryParam("to"))
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	proof, err := s.Log.ProveConsistency(c.Request().Context(), from, to)
	return sendProof(c, proof, err)
}

func sendProof(c echo.Context, proof any, err error) error {
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderCacheControl, immutable)
	return c.JSON(http.StatusOK, proof)
}
