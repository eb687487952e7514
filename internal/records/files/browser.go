//go:build js

package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/seedlog/seedlog/internal/records"
)

// maxInMemory bounds a zip archive within another, for which a browser has no disk.
const maxInMemory = 256 << 20

func withCopy(_, content io.Reader, use func(io.ReaderAt, int64) error) error {
	whole, err := io.ReadAll(io.LimitReader(content, maxInMemory+1))
	if err != nil {
		return err
	}
	if len(whole) > maxInMemory {
		return fmt.Errorf("it is an archive of over %d MiB within another: unpack the outer one first", maxInMemory>>20)
	}
	return use(bytes.NewReader(whole), int64(len(whole)))
}

func readDatabase(context.Context, io.Reader, io.Reader, records.Options, records.Sink) error {
	return errors.New("it is a database, which this page cannot read: use logcli audit")
}
