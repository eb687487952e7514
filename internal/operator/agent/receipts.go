package agent

import (
	"archive/tar"
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
)

// ReceiptFile names a receipt's file. Names sort by entry, and differ for two entries at one index.
func ReceiptFile(receipt *api.Receipt) string {
	digest := sha256.Sum256(receipt.Entry)
	return fmt.Sprintf("%012d-%x.tlog-proof", receipt.Index, digest[:4])
}

// receipts answers with a tar archive of the outbox's receipts.
func (a *agent) receipts(c echo.Context) error {
	from, ok := api.ParseNumber(cmp.Or(c.QueryParam("from"), "0"))
	if !ok {
		return api.Errorf(api.CodeBadRequest, "from must be the index of an entry")
	}
	c.Response().Header().Set(echo.HeaderContentType, "application/x-tar")
	archive, now := tar.NewWriter(c.Response()), time.Now()
	for receipt, err := range a.Outbox.Receipts(c.Request().Context(), from) {
		if err == nil {
			err = addReceipt(archive, receipt, now)
		}
		if err != nil {
			return a.breakOff(c, err)
		}
	}
	return archive.Close()
}

// breakOff ends the connection of an answer that has begun, so that a part does not pass for the whole.
func (a *agent) breakOff(c echo.Context, err error) error {
	if !c.Response().Committed {
		c.Response().Header().Del(echo.HeaderContentType)
		return err
	}
	a.Logger.Error("an answer was broken off", "route", c.Path(), "error", err)
	return http.NewResponseController(c.Response()).SetWriteDeadline(time.Now())
}

func addReceipt(archive *tar.Writer, receipt *api.Receipt, now time.Time) error {
	text := receipt.Marshal()
	if err := archive.WriteHeader(&tar.Header{Name: ReceiptFile(receipt), Size: int64(len(text)), Mode: 0o644, ModTime: now}); err != nil {
		return err
	}
	_, err := archive.Write(text)
	return err
}
