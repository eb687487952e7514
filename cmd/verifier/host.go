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

// file reads a browser's File.
type file struct {
	host
	blob   js.Value
	offset int
}

func (f *file) Read(into []byte) (int, error) {
	if f.offset >= f.blob.Get("size").Int() {
		return 0, io.EOF
	}
	part, err := f.await("read", f.blob, f.offset, len(into))
	if err != nil {
		return 0, err
	}
	n := js.CopyBytesToGo(into, part)
	f.offset += n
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
