package serve

import (
	"net/http"
	"strconv"
	"testing"
)

func TestAPageMaySendAnyHeaderToAPublicRoute(t *testing.T) {
	t.Parallel()
	l := start(t)
	for path, isPublic := range map[string]bool{"/v1/seeds": true, "/v1/head": true, "/tile/0/000": true, "/v1/entries": false} {
		request, err := http.NewRequest(http.MethodOptions, l.url+path, nil)
		must(t, err)
		request.Header.Set("Origin", "https://casino.example")
		request.Header.Set("Access-Control-Request-Headers", "content-type")
		response, err := plain.Do(request)
		must(t, err)
		response.Body.Close()
		allowed := response.Header.Get("Access-Control-Allow-Origin") == "*" && response.Header.Get("Access-Control-Allow-Headers") == "*"
		if response.StatusCode != http.StatusNoContent || allowed != isPublic {
			t.Errorf("%s: status %d, %v", path, response.StatusCode, response.Header)
		}
	}
}

func TestTilesHaveALengthAndComeInRanges(t *testing.T) {
	t.Parallel()
	l := start(t)
	c := l.admit("casino.example")
	for range 256 {
		c.post(c.sign(c.commits(1)...)).want(t, http.StatusOK)
	}
	for _, path := range []string{"/tile/0/000", "/tile/entries/000"} {
		whole := fetch(l.url+path, nil).want(t, http.StatusOK)
		if whole.header.Get("Content-Length") != strconv.Itoa(len(whole.body)) {
			t.Errorf("%s has %d bytes, and the headers %v", path, len(whole.body), whole.header)
		}
		part := fetch(l.url+path, nil, "Range", "bytes=32-4095", "Accept-Encoding", "gzip").want(t, http.StatusPartialContent)
		if part.body != whole.body[32:4096] {
			t.Errorf("%s gave other bytes than those of the range: %v", path, part.header)
		}
		beyond := fetch(l.url+path, nil, "Range", "bytes=9999999-").want(t, http.StatusRequestedRangeNotSatisfiable)
		if beyond.header.Get("Cache-Control") == whole.header.Get("Cache-Control") {
			t.Errorf("%s lets a cache keep a refusal", path)
		}
	}
}
