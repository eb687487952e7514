// Package pause waits without outlasting a context. The browser's verifier imports it.
package pause

import (
	"context"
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
