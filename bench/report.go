package main

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/present/chart"
)

// The measures.
const (
	rotationsRate = "seedlog, one rotation a note, 1,000 operators (statements/s)"
	rotationsLong = "seedlog, one rotation a note, sustained (statements/s)"
	batchesEmpty  = "seedlog, full batches, empty log (statements/s)"
	batchesLarge  = "seedlog, full batches, large log (statements/s)"
	batchesLong   = "seedlog, full batches, large log, sustained (statements/s)"
	fillRate      = "seedlog, filling the large log (statements/s)"
	singlesRate   = "seedlog, one statement a request (requests/s)"
	tesseraRate   = "Tessera (entries/s)"
	rekorRate     = "Rekor (entries/s)"
	proofOurs     = "seedlog, median time to a proof (ms)"
	proofTessera  = "Tessera, median time to a proof (ms)"

	verifiedOurs      = "seedlog, a seed's whole history, verified and proven complete (look-ups/s)"
	verifiedSumdb     = "sumdb, one record, verified (look-ups/s)"
	verifiedSumdbSeed = "sumdb, a seed's three records, verified (seeds/s)"
	lookupRate        = "seedlog, look-ups in the large log (requests/s)"
	tailLookups       = "seedlog, 99th percentile of look-ups during writes (ms)"
	tailCold          = "seedlog, the same from a cold file cache (ms)"
	proofSize         = "seedlog, most that the proof of completeness adds to a seed's answer (bytes)"
	coverTime         = "seedlog, longest wait for a manifest while filling the large log (s)"

	residentTenth   = "seedlog, peak memory at a tenth of the large log (MB)"
	residentLarge   = "seedlog, peak memory while filling the large log (MB)"
	residentEnd     = "seedlog, peak memory after sustained full batches (MB)"
	residentRotated = "seedlog, peak memory after sustained rotations (MB)"
	restartTime     = "seedlog, restart of the large log after a kill (s)"
	diskOurs        = "seedlog, disk (bytes a statement)"
	diskIndex       = "seedlog, the index's share of that disk (bytes a statement)"
	diskTessera     = "Tessera, disk (bytes an entry)"

	monitorRate          = "logcli monitor, replay of the large log (statements/s)"
	monitorResident      = "logcli monitor, peak memory (MB)"
	monitorResidentTenth = "logcli monitor, peak memory at a tenth of the large log (MB)"
	monitorRestart       = "logcli monitor, a second run with nothing new (s)"
	fsckRate             = "logd fsck of the large log (statements/s)"
	gamesRate            = "seedlog, filling a log with one seed a game (statements/s)"
	gamesResident        = "seedlog, peak memory with one seed a game (MB)"
	gamesMonitorResident = "logcli monitor, peak memory with one seed a game (MB)"
)

func withClients(measure string, clients int) string {
	return strings.Replace(measure, " (", fmt.Sprintf(", clients: %d (", clients), 1)
}

func median(samples []float64) float64 {
	if len(samples) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// goal is a figure that should be at least, or below, a bound.
type goal struct {
	name    string
	value   float64
	atLeast float64
	below   float64
	label   string // in the chart, if it is there
}

func (b *bench) goals() []goal {
	of := func(measure string) float64 { return median(b.samples[measure]) }
	across := func(measure string, counts []int) (medians []float64) {
		for _, clients := range counts {
			medians = append(medians, of(withClients(measure, clients)))
		}
		return medians
	}
	tessera, rekor := slices.Max(across(tesseraRate, tesseraClients)), slices.Max(across(rekorRate, rekorClients))
	return slices.DeleteFunc(append([]goal{
		{name: "One rotation a note, 1,000 operators, to Tessera's best", value: of(rotationsRate) / tessera, atLeast: 3, label: "Rotations"},
		{name: "The same, sustained", value: of(rotationsLong) / tessera, atLeast: 3},
		{name: "Full batches at the large size, to Tessera's best", value: of(batchesLarge) / tessera, atLeast: 15, label: "Batches"},
		{name: "The same, sustained", value: of(batchesLong) / tessera, atLeast: 15},
		{name: "One signed statement a request, to Rekor's best", value: of(singlesRate) / rekor, atLeast: 6, label: "Rekor"},
		{name: "Verified look-ups of a seed, to sumdb's of one record", value: of(verifiedOurs) / of(verifiedSumdb), atLeast: 2, label: "sumdb"},
		{name: "The same, to sumdb's of that seed's three records", value: of(verifiedOurs) / of(verifiedSumdbSeed), atLeast: 2},
		{name: "99th percentile of look-ups during writes (ms)", value: of(tailLookups), below: 10},
		{name: "The same from a cold file cache (ms)", value: of(tailCold), below: 50},
		{name: "Proof sooner than Tessera", value: of(proofTessera) / of(proofOurs), atLeast: 80, label: "Proof"},
		{name: "Full batches at the large size, to those on an empty log", value: of(batchesLarge) / of(batchesEmpty), atLeast: 0.8},
		{name: "Peak memory of `logd` (MB)", value: b.highest(residentLarge, residentEnd, residentRotated, gamesResident), below: 512},
		{name: "Ready after a restart (s)", value: of(restartTime), below: 5},
		{name: "Monitor's memory (MB)", value: of(monitorResident), below: 512},
		{name: "Monitor's restart (s)", value: of(monitorRestart), below: 5},
		{name: "Longest wait for a manifest (s)", value: of(coverTime), below: 2},
		{name: "Proof of completeness for a seed (bytes)", value: of(proofSize), below: 16_000},
	}, b.overloadGoals()...), func(g goal) bool { return math.IsNaN(g.value) })
}

// highest returns the largest sample of any of the measures, or NaN if none was taken.
func (b *bench) highest(measures ...string) float64 {
	var all []float64
	for _, measure := range measures {
		all = append(all, b.samples[measure]...)
	}
	if all == nil {
		return math.NaN()
	}
	return slices.Max(all)
}

// figure prints three significant digits, with commas between thousands.
func figure(value float64) string {
	if value < 1000 {
		return fmt.Sprintf("%.3g", value)
	}
	unit := math.Pow(10, math.Floor(math.Log10(value))-2)
	text := fmt.Sprintf("%.0f", math.Round(value/unit)*unit)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func (b *bench) report(out io.Writer) {
	fmt.Fprintf(out, "%d cores, %s, %d rounds of %s, a large log of %s statements.\n",
		runtime.NumCPU(), runtime.Version(), b.rounds, b.duration, figure(float64(b.statements)))
	fmt.Fprintln(out, "A rotation is 3 statements under one signature, and a full batch 64. The peers take one statement a request, "+
		"and Tessera checks no signature.")
	fmt.Fprint(out, "\n| Goal | Measured | Target | |\n|---|--:|--:|---|\n")
	for _, g := range b.goals() {
		target, met := fmt.Sprint("≥ ", g.atLeast), g.value >= g.atLeast
		if g.below > 0 {
			target, met = fmt.Sprint("< ", g.below), g.value < g.below
		}
		fmt.Fprintf(out, "| %s | %s | %s | %s |\n", g.name, figure(g.value), target, map[bool]string{true: "met", false: "**missed**"}[met])
	}
	fmt.Fprint(out, "\n| Measure | Median | Lowest | Highest |\n|---|--:|--:|--:|\n")
	for _, measure := range b.order {
		samples := b.samples[measure]
		fmt.Fprintf(out, "| %s | %s | %s | %s |\n", measure, figure(median(samples)), figure(slices.Min(samples)), figure(slices.Max(samples)))
	}
}

// chart returns a standalone SVG of the ratios to the peers.
func (b *bench) chart() string {
	c := chart.Chart{
		Title:       "seedlog to its peers",
		Description: "Measured ratios beside their goals. The peer is Tessera unless another is named.", Unit: "x",
		Series: []chart.Series{{Name: "measured"}, {Name: "goal"}},
	}
	for _, g := range b.goals() {
		if g.label != "" {
			c.Labels = append(c.Labels, g.label)
			c.Series[0].Values, c.Series[1].Values = append(c.Series[0].Values, math.Round(g.value*10)/10), append(c.Series[1].Values, g.atLeast)
		}
	}
	return strings.Replace(c.Bars(), "</svg>", "<style>svg{background:#fff;color:#222;font-family:sans-serif}"+chart.CSS+"</style></svg>\n", 1)
}
