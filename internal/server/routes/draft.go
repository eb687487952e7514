package routes

import (
	"bytes"
	"maps"
	"net/http"
	"strconv"
	"sync"

	"github.com/labstack/echo/v4"
)

const maxPooledDraft = 256 << 10

var drafts = sync.Pool{New: func() any { return &draft{header: http.Header{}} }}

// draft is an answer in memory. It is an http.ResponseWriter.
type draft struct {
	header http.Header
	status int
	body   bytes.Buffer
}

func newDraft() *draft {
	d := drafts.Get().(*draft)
	d.status = http.StatusOK
	return d
}

// recycle ends the use of a draft, which may be nil.
func (d *draft) recycle() {
	if d != nil && d.size() <= maxPooledDraft {
		clear(d.header)
		d.body.Reset()
		drafts.Put(d)
	}
}

func (d *draft) Header() http.Header { return d.header }

func (d *draft) WriteHeader(status int) {
	d.status = status
	if length, err := strconv.Atoi(d.header.Get(echo.HeaderContentLength)); err == nil {
		d.body.Grow(length)
	}
}

func (d *draft) Write(p []byte) (int, error) { return d.body.Write(p) }

// size returns the memory that the draft holds.
func (d *draft) size() int { return d.body.Cap() }

func (d *draft) sendTo(response *echo.Response) error {
	maps.Copy(response.Header(), d.header)
	if d.body.Len() > 0 {
		response.Header().Set(echo.HeaderContentLength, strconv.Itoa(d.body.Len()))
	}
	response.WriteHeader(d.status)
	_, err := response.Write(d.body.Bytes())
	return err
}

// spaceFor returns an empty slice in which a read can build its answer, which is then not copied.
func spaceFor(c echo.Context, size int) []byte {
	body := &c.Response().Writer.(*draft).body
	body.Grow(size)
	return body.AvailableBuffer()
}
