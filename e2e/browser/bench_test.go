package browser

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"golang.org/x/time/rate"

	"github.com/seedlog/seedlog/internal/logtest"
)

// BenchmarkAudit times a player's wait, from opening the page and dropping a CSV of 100,000 bets
// until the report is drawn. It also reports the longest time for which the page could not react.
func BenchmarkAudit(b *testing.B) {
	s, page := startSite(b), openTab(b)
	history := s.admit(b, "casino.example").history(exampleClient, 100, 1000)
	var stall float64
	for b.Loop() {
		page.visit(s.Pages + "/verify")
		call[bool](page, `() => {
			let last = performance.now();
			window.stall = 0;
			setInterval(() => { stall = Math.max(stall, performance.now() - last); last = performance.now(); }, 5);
			return true;
		}`)
		page.drop("bets.csv", history)
		page.expect("ok", "matching\n100,000")
		stall = max(stall, call[float64](page, `() => stall`))
	}
	b.ReportMetric(stall, "max-stall-ms")
}

// slowLink returns another address for a site, at which all answers share that many bytes a second.
// Chromium's own emulation of a network would leave out the worker's download.
func slowLink(t testing.TB, site string, bytesASecond rate.Limit) string {
	target, err := url.Parse(site)
	logtest.Must(t, err)
	link := rate.NewLimiter(bytesASecond, 32<<10) // as much as the proxy writes at once
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		forward.ServeHTTP(slowWriter{w, r.Context(), link}, r)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

type slowWriter struct {
	http.ResponseWriter
	ctx  context.Context
	link *rate.Limiter
}

func (w slowWriter) Write(part []byte) (int, error) {
	if err := w.link.WaitN(w.ctx, len(part)); err != nil {
		return 0, err
	}
	return w.ResponseWriter.Write(part)
}

// noteLoaded is JavaScript that notes when a worker first speaks, which it does once it has the program.
const noteLoaded = `Worker = class extends Worker {
	constructor(...args) {
		super(...args);
		this.addEventListener("message", () => { window.loadedAt ??= performance.now(); });
	}
}`

// BenchmarkFirstVerdict times a first visit on a slow phone, from asking for logd's page until the verdict on a dropped archive.
//
// Chromium slows the page's thread, and cannot slow the worker that runs the program. So the time is also
// given in two parts: load-ms is mostly the download, and work-ms is what a slower worker would stretch.
func BenchmarkFirstVerdict(b *testing.B) {
	const slowdown, bytesASecond = 4, 10_000_000 / 8
	pages := slowLink(b, startSite(b).Pages, bytesASecond)
	var load, work float64
	for b.Loop() {
		b.StopTimer()
		page := openTab(b) // with an empty cache
		files := []string{page.write("archive.zip", stakeArchive(b)), page.write("seeds.txt", []byte(strings.Join(stakeSeeds, "\n")))}
		page.do(chromedp.EmulateViewport(390, 844))
		_, err := chromedp.Call(page.step(), emulation.SetCPUThrottlingRate, emulation.SetCPUThrottlingRateParams{Rate: slowdown})
		logtest.Must(b, err)
		_, err = chromedp.Call(page.step(), cdppage.AddScriptToEvaluateOnNewDocument, cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: noteLoaded})
		logtest.Must(b, err)
		b.StartTimer()

		page.do(chromedp.Navigate(pages + "/verify"))
		page.add(files...)
		page.expect("unchecked", "200 of 200 bets agree")
		times := call[[2]float64](page, `() => [loadedAt, performance.now() - loadedAt]`)
		load, work = load+times[0], work+times[1]
	}
	b.ReportMetric(load/float64(b.N), "load-ms")
	b.ReportMetric(work/float64(b.N), "work-ms")
}

// archiveVariable names a player's own export, as a file or a folder.
const archiveVariable = "SEEDLOG_BENCH_ARCHIVE"

// BenchmarkArchive times the verdict on a real export, from opening the page.
func BenchmarkArchive(b *testing.B) {
	path := os.Getenv(archiveVariable)
	if path == "" {
		b.Skip(archiveVariable + " is not set")
	}
	for name, address := range map[string]string{"logd": startSite(b).Pages + "/verify", "one-file": oneFile(b)} {
		b.Run(name, func(b *testing.B) {
			page := openTab(b)
			for b.Loop() {
				page.visit(address)
				page.add(path)
				call[bool](page, `async s => Boolean(await (`+waitFor+`)(s))`, answered+"[data-grade]")
			}
			b.Log(strings.Fields(page.text(".verdict, .stats")))
			page.inspect("archive-" + name)
		})
	}
}
