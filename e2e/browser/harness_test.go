// Package browser tests the pages in headless Chromium, against the real logd.
package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// patience is how long one step may take. It is generous, for a loaded machine. Nothing waits that long when all is well.
const patience = 2 * time.Minute

var (
	chromium struct {
		sync.Once
		context.Context
		stop func()
	}
	generated struct {
		sync.Once
		output []byte
		err    error
	}
)

func TestMain(m *testing.M) {
	m.Run()
	if chromium.stop != nil {
		chromium.stop()
	}
}

func buildWasm(t testing.TB) {
	t.Helper()
	generated.Do(func() {
		generate := exec.Command("go", "generate", "./internal/web/...")
		generate.Dir = testenv.Root(t)
		generated.output, generated.err = generate.CombinedOutput()
	})
	if generated.err != nil {
		t.Fatalf("building the WebAssembly: %v\n%s", generated.err, generated.output)
	}
}

// site is logd behind a proxy that keeps every request, whole.
type site struct {
	*logtest.Log
	Pages string // the proxy's URL

	mu       sync.Mutex
	requests []string
}

// startSite lists any earlier logs in the policy, below its own.
func startSite(t testing.TB, earlier ...*logtest.Log) *site {
	t.Helper()
	log := logtest.Start(t)
	if earlier != nil {
		policy := logtest.PolicyOf(append([]*logtest.Log{log}, earlier...)...)
		logtest.Must(t, os.WriteFile(filepath.Join(log.Folder.Dir, "policy"), policy, 0o600))
	}
	return siteOf(t, log)
}

// siteOf hands a log's folder over to logd, as this process was compiled before the WebAssembly.
func siteOf(t testing.TB, log *logtest.Log) *site {
	t.Helper()
	testenv.Program(t, "chromium")
	buildWasm(t)
	s := &site{Log: log}
	s.Stop()
	target, err := url.Parse(s.URL)
	logtest.Must(t, err)
	logd := exec.Command(testenv.Build(t, "./cmd/logd"), "serve", "--data", s.Folder.Dir, "--listen", target.Host)
	logtest.Must(t, logd.Start())
	s.Stop = sync.OnceFunc(func() { _, _ = logd.Process.Kill(), logd.Wait() })
	t.Cleanup(s.Stop)
	testenv.Eventually(t, "logd answers", func() bool {
		_, err := s.Client.Checkpoint(t.Context())
		return err == nil
	})

	forward := &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(target) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	// The prefix holds every link to being relative.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		dump, _ := httputil.DumpRequest(r, true)
		s.mu.Lock()
		s.requests = append(s.requests, string(dump))
		s.mu.Unlock()
		http.StripPrefix("/log", forward).ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	s.Pages = proxy.URL + "/log"
	return s
}

// saw reports whether any request held the text.
func (s *site) saw(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.requests, func(request string) bool {
		return strings.Contains(request, text) || strings.Contains(request, url.QueryEscape(text))
	})
}

// tab is a page with storage of its own. A script's error or a breach of the page's
// Content-Security-Policy fails the test, unless its message has one of the texts that are expected.
type tab struct {
	t   testing.TB
	ctx context.Context
}

func openTab(t testing.TB, expected ...string) *tab {
	t.Helper()
	program := testenv.Program(t, "chromium")
	chromium.Do(func() {
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.NoSandbox,
			chromedp.WSURLReadTimeout(patience), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
		allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
		chromium.Context, _ = chromedp.NewContext(allocator)
		chromium.stop = func() { _ = chromedp.Cancel(chromium.Context); release() }
	})
	logtest.Must(t, chromedp.Do(chromium.Context))
	ctx, closeTab := chromedp.NewContext(chromium.Context, chromedp.WithNewBrowserContext())
	messages := chromedp.Console(ctx)
	var reading sync.WaitGroup
	reading.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if slices.ContainsFunc(expected, func(text string) bool { return strings.Contains(message.Text, text) }) {
				continue
			}
			if message.IsException() || message.Source == "security" || strings.Contains(message.Text, "Content Security Policy") {
				t.Errorf("the browser says: %s", message)
			}
		}
	})
	t.Cleanup(func() { closeTab(); reading.Wait() })
	return &tab{t, ctx}
}

// step returns the context for one step.
func (b *tab) step() context.Context {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	b.t.Cleanup(cancel)
	return ctx
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	logtest.Must(b.t, chromedp.Do(b.step(), steps...))
}

// visit loads a page afresh, also where only the fragment differs.
func (b *tab) visit(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
}

// call runs a JavaScript function in the page, and waits for its result.
func call[T any](b *tab, function string, args ...any) T {
	b.t.Helper()
	encoded, err := json.Marshal(append([]any{}, args...))
	logtest.Must(b.t, err)
	result, err := chromedp.Run(b.step(), chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, encoded), chromedp.EvalAwaitPromise))
	logtest.Must(b.t, err)
	return result
}

func (b *tab) text(selector string) string {
	b.t.Helper()
	return call[string](b, `s => [...document.querySelectorAll(s)].map(e => e.innerText).join("\n")`, selector)
}

func (b *tab) count(selector string) int {
	b.t.Helper()
	return call[int](b, `s => document.querySelectorAll(s).length`, selector)
}

// waitFor is JavaScript that resolves to an element once it is there.
const waitFor = `selector => new Promise(resolve => {
	const observer = new MutationObserver(look);
	function look() {
		const found = document.querySelector(selector);
		if (found) { observer.disconnect(); resolve(found); }
	}
	observer.observe(document, {subtree: true, childList: true, attributes: true});
	look();
})`

const answered = `.answer[data-state]:not([hidden] *)`

// expect waits for the answer on show, and demands its state and some of its text.
func (b *tab) expect(state string, texts ...string) {
	b.t.Helper()
	got := call[string](b, `async s => (await (`+waitFor+`)(s)).dataset.state`, answered)
	shown := b.text(answered)
	if got != state || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(shown, text) }) {
		b.t.Fatalf("want the state %s and %q, got %s:\n%s", state, texts, got, shown)
	}
}

// enter types over a field of a form, as a keyboard would.
func (b *tab) enter(action, name, text string) {
	b.t.Helper()
	field := fmt.Sprintf(`form[data-action=%q] [name=%q]`, action, name)
	call[bool](b, `s => { const e = document.querySelector(s); e.closest("details")?.setAttribute("open", ""); e.select(); return true }`, field)
	b.do(chromedp.Focus(chromedp.CSS(field)))
	_, err := chromedp.Call(b.step(), input.InsertText, input.InsertTextParams{Text: text})
	logtest.Must(b.t, err)
}

func (b *tab) choose(action, name, option string) {
	b.t.Helper()
	call[bool](b, `async (s, v) => { const e = (await (`+waitFor+`)(s)).closest("select"); e.value = v; return e.dispatchEvent(new Event("input", {bubbles: true})) }`,
		fmt.Sprintf(`form[data-action=%q] [name=%q] [value=%q]`, action, name, option), option)
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.do(chromedp.WaitEnabled(chromedp.CSS(selector)), chromedp.Click(chromedp.CSS(selector)))
}

// send fills in a form from pairs of name and text, and presses its button.
func (b *tab) send(action string, pairs ...string) {
	b.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		b.enter(action, pair[0], pair[1])
	}
	b.click(fmt.Sprintf(`form[data-action=%q] button`, action))
}

// write puts a file into a folder of its own, and returns its path.
func (b *tab) write(name string, content []byte) string {
	path := filepath.Join(b.t.TempDir(), name)
	logtest.Must(b.t, os.WriteFile(path, content, 0o600))
	return path
}

func (b *tab) forgetAnswer() {
	call[bool](b, `() => { document.querySelectorAll(".answer").forEach(e => e.removeAttribute("data-state")); return true }`)
}

// clearFiles is JavaScript that presses the last button of the list of files, which removes them all.
const clearFiles = `document.querySelector("#held li:last-child button")?.click()`

// drop is add for one file, in place of all others.
func (b *tab) drop(name string, content []byte) {
	b.t.Helper()
	call[bool](b, `() => { `+clearFiles+`; return true }`)
	b.add(b.write(name, content))
}

// add drags files or folders from the desktop onto the page.
func (b *tab) add(paths ...string) {
	b.t.Helper()
	b.forgetAnswer()
	data := &input.DragData{Items: []*input.DragDataItem{}, Files: paths, DragOperationsMask: 1}
	for _, kind := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		_, err := chromedp.Call(b.step(), input.DispatchDragEvent, input.DispatchDragEventParams{Type: kind, X: 100, Y: 100, Data: data})
		logtest.Must(b.t, err)
	}
}

// link makes a fragment from pairs of name and value.
func link(pairs ...string) string {
	values := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		values.Set(pair[0], pair[1])
	}
	return "#" + values.Encode()
}
