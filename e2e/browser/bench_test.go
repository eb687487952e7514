package browser

import "testing"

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
