//go:build js && wasm

package main

import (
	"context"
	"errors"
	"io"
	"syscall/js"

	"github.com/seedlog/seedlog/internal/verify/remote"
)

// host is the browser's network and storage.
type host struct{ object js.Value }

// await calls a method that returns a promise, and waits for that.
func (h host) await(method string, args ...any) (value js.Value, err error) {
	settled := make(chan struct{})
	keep := js.FuncOf(func(_ js.Value, results []js.Value) any {
		value = results[0]
		close(settled)
		return nil
	})
	defer keep.Release()
	fail := js.FuncOf(func(_ js.Value, reasons []js.Value) any {
		err = errors.New(reasons[0].Get("message").String())
		close(settled)
		return nil
	})
	defer fail.Release()
	h.object.Call(method, args...).Call("then", keep, fail)
	<-settled
	return value, err
}

func bytesOf(array js.Value) []byte {
	if !array.Truthy() {
		return nil
	}
	content := make([]byte, array.Length())
	js.CopyBytesToGo(content, array)
	return content
}

func arrayOf(content []byte) js.Value {
	if content == nil {
		return js.Null()
	}
	array := js.Global().Get("Uint8Array").New(len(content))
	js.CopyBytesToJS(array, content)
	return array
}

func (h host) fetch(_ context.Context, url string, body []byte) (remote.Answer, error) {
	response, err := h.await("fetch", url, arrayOf(body), remote.MaxAnswerSize)
	if err != nil {
		return remote.Answer{}, err
	}
	return remote.Answer{
		Status:     response.Get("status").Int(),
		RetryAfter: response.Get("retryAfter").String(),
		Body:       bytesOf(response.Get("body")),
	}, nil
}

// Each read is a round trip through the browser's event loop, so one that goes on from the last is
// long. One that jumps, as to the next small member of a zip archive, is short.
const longRead, shortRead = 1 << 20, 32 << 10

// fileReader reads the files of a request. They are read in turn, so it keeps only the last part of one.
type fileReader struct {
	host
	of     *file
	offset int64
	part   []byte
}

// file is a browser's File as an io.ReaderAt.
type file struct {
	reader *fileReader
	blob   js.Value
}

func (r *fileReader) open(blob js.Value) *io.SectionReader {
	return io.NewSectionReader(&file{r, blob}, 0, int64(blob.Get("size").Float()))
}

func (f *file) ReadAt(into []byte, offset int64) (n int, err error) {
	r := f.reader
	for n < len(into) {
		at := offset + int64(n)
		if end := r.offset + int64(len(r.part)); r.of != f || at < r.offset || at >= end {
			length := shortRead
			if r.of == f && at == end {
				length = longRead
			}
			part, err := r.await("read", f.blob, at, length)
			if err != nil {
				return n, err
			}
			r.of, r.offset, r.part = f, at, bytesOf(part)
		}
		if len(r.part) == 0 {
			return n, io.EOF
		}
		n += copy(into[n:], r.part[at-r.offset:])
	}
	return n, nil
}

func (h host) Get(key string) ([]byte, error) {
	value, err := h.await("get", key)
	return bytesOf(value), err
}

func (h host) Put(key string, value []byte) error {
	_, err := h.await("put", key, arrayOf(value))
	return err
}

func (h host) Add(key string, value []byte) error {
	_, err := h.await("add", key, arrayOf(value))
	return err
}

func (h host) Values(prefix string) (values [][]byte, err error) {
	list, err := h.await("values", prefix)
	for i := 0; err == nil && i < list.Length(); i++ {
		values = append(values, bytesOf(list.Index(i)))
	}
	return values, err
}
