package browser

import (
	"os"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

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

// BenchmarkFirstVerdict times a first visit on a slow phone, from asking for logd's page until the verdict on a dropped archive.
//
// Chromium slows the page's thread, and cannot slow the worker that runs the program. So worker-ms gives
// the time from the end of the download on, which is all that a slower worker would stretch.
func BenchmarkFirstVerdict(b *testing.B) {
	const slowdown, bytesASecond = 4, 10_000_000 / 8
	s := startSite(b)
	var worker float64
	for b.Loop() {
		b.StopTimer()
		page := openTab(b) // with an empty cache
		files := []string{page.write("archive.zip", stakeArchive(b)), page.write("seeds.txt", []byte(strings.Join(stakeSeeds, "\n")))}
		page.do(chromedp.EmulateViewport(390, 844))
		_, err := chromedp.Call(page.step(), emulation.SetCPUThrottlingRate, emulation.SetCPUThrottlingRateParams{Rate: slowdown})
		logtest.Must(b, err)
		_, err = chromedp.Call(page.step(), network.EmulateNetworkConditionsByRule, network.EmulateNetworkConditionsByRuleParams{
			MatchedNetworkConditions: []*network.Conditions{{DownloadThroughput: bytesASecond, UploadThroughput: bytesASecond}},
		})
		logtest.Must(b, err)
		b.StartTimer()

		page.do(chromedp.Navigate(s.Pages + "/verify"))
		page.add(files...)
		page.expect("unchecked", "200 of 200 bets agree")
		worker += call[float64](page, `() => performance.now() - performance.getEntriesByType("resource").find(e => e.name.endsWith("verifier.wasm.gzip")).responseEnd`)
	}
	b.ReportMetric(worker/float64(b.N), "worker-ms")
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
			b.Log(page.text(".verdict, .stats"))
			page.inspect("archive-" + name)
		})
	}
}
