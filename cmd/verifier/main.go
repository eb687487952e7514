//go:build js && wasm

// Command verifier is the browser's verifier. It runs in a Web Worker, whose script
// (internal/web/static/worker.js) provides the host object that it is wired to here.
package main

import (
	"context"
	"encoding/json"
	"runtime/debug"
	"syscall/js"

	"github.com/seedlog/seedlog/internal/web/verifier"
)

func main() {
	debug.SetGCPercent(200) // the collector shares the one thread
	h := host{js.Global().Get("seedlogHost")}
	v, err := verifier.New(verifier.Config{
		Policy:    []byte(h.object.Get("policy").String()),
		LogURL:    h.object.Get("logURL").String(),
		Transport: h.fetch,
		Store:     h,
		Beacons:   h,
		Progress:  func(done, total uint64) { h.object.Call("progress", done, total) },
	})
	for err == nil {
		err = serve(h, v)
	}
	h.object.Call("fail", err.Error())
}

// serve waits for the page's next request, and answers it.
func serve(h host, v *verifier.Verifier) error {
	message, err := h.await("next")
	if err != nil {
		return err
	}
	var request verifier.Request
	reader := &fileReader{host: h}
	for files, i := message.Get("files"), 0; i < files.Length(); i++ {
		chosen := files.Index(i)
		request.Files = append(request.Files, verifier.File{Name: chosen.Get("path").String(), Content: reader.open(chosen.Get("file"))})
	}
	if err := json.Unmarshal([]byte(message.Get("request").String()), &request); err != nil {
		return err
	}
	answer, err := json.Marshal(v.Do(context.Background(), request))
	if err == nil {
		h.object.Call("answer", string(answer))
	}
	return err
}
