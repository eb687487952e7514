// Package pause waits without outlasting a context. The browser's verifier imports it.
package pause

import (
	"context"
	"errors"
	"strconv"
	"time"
)

// For waits that long. It reports false if the context ends first.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// httpDates are the forms of a date in HTTP. net/http has them too, and is too large for the browser.
var httpDates = []string{"Mon, 02 Jan 2006 15:04:05 GMT", time.RFC850, time.ANSIC}

// Asked returns the pause that a Retry-After header asks for, in seconds or until a date. It is 0 for any other text.
func Asked(retryAfter string) time.Duration {
	if seconds, err := strconv.ParseUint(retryAfter, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	for _, layout := range httpDates {
		if date, err := time.Parse(layout, retryAfter); err == nil {
			return max(time.Until(date), 0)
		}
	}
	return 0
}
