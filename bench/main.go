// Command bench measures seedlog beside Tessera, Rekor and Go's checksum database. It runs each system
// as a process on loopback, in turn, under one load generator, for several rounds, and prints medians,
// spread and ratios. docs/performance.md describes the method. It runs on Linux.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"time"
)

// bench is one run.
type bench struct {
	bin, scratch string
	rounds       int
	duration     time.Duration // of one measurement
	sustained    time.Duration
	statements   int // in the large log
	only, skip   *regexp.Regexp
	floodNames   *regexp.Regexp
	coreShare    float64 // of an overloaded log
	logdFlags    string

	samples map[string][]float64
	order   []string
	large   *seedlog
	rotated *seedlog
	sumdb   *checksumDatabase
}

func main() {
	log.SetFlags(log.Ltime)
	if len(os.Args) > 1 && os.Args[1] == "peer" {
		log.Fatal(servePeer(os.Args[2:]))
	}
	if len(os.Args) > 1 && os.Args[1] == "flood" {
		runFlood(os.Stdin)
		return
	}
	b := &bench{samples: map[string][]float64{}}
	flag.StringVar(&b.bin, "bin", "../bin", "the `folder` with logd and logcli")
	flag.IntVar(&b.rounds, "rounds", 5, "how often to take each measure")
	flag.DurationVar(&b.duration, "duration", 3*time.Second, "the length of one measurement")
	flag.DurationVar(&b.sustained, "sustained", time.Minute, "the length of a sustained run")
	flag.IntVar(&firstPort, "port", 0, "the first of 90 ports to listen on (default: any that are free)")
	flag.IntVar(&b.statements, "statements", 10_000_000, "the size of the large log")
	flag.StringVar(&b.logdFlags, "logd", "", "further `flags` for logd serve, as for profiling")
	quick := flag.Bool("quick", false, "3 short rounds and 1 million statements, in under 5 minutes")
	only := flag.String("only", "", "run only the scenarios that match this `pattern`")
	skip := flag.String("skip", "^$", "leave out the scenarios that match this `pattern`")
	floods := flag.String("floods", "", "of the floods, run only those that match this `pattern`")
	flag.Float64Var(&b.coreShare, "share", 1, "the `part` of its core that an overloaded log gets")
	chart := flag.String("chart", "", "write the ratios as SVG to this `file`")
	flag.Parse()
	if *quick {
		b.rounds, b.duration, b.sustained, b.statements = 3, 1500*time.Millisecond, 5*time.Second, 1_000_000
	}
	b.only, b.skip = must(regexp.Compile(*only)), must(regexp.Compile(*skip))
	b.floodNames = must(regexp.Compile(*floods))
	b.bin = must(filepath.Abs(b.bin))
	b.scratch = must(os.MkdirTemp("", "seedlog-bench-"))
	atExit(func() { os.RemoveAll(b.scratch) })
	debug.SetGCPercent(400)       // the generator shares its cores with the system under test
	debug.SetMemoryLimit(8 << 30) // a sustained run of full batches is gigabytes, signed beforehand

	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt, syscall.SIGTERM)
	go func() { check(fmt.Errorf("%v", <-interrupted)) }()

	b.run()
	b.report(os.Stdout)
	if *chart != "" {
		check(os.WriteFile(*chart, []byte(b.chart()), 0o666))
	}
	exit(0)
}

func (b *bench) record(measure string, value float64) {
	if b.samples[measure] == nil {
		b.order = append(b.order, measure)
	}
	b.samples[measure] = append(b.samples[measure], value)
	log.Printf("  %s: %s", measure, figure(value))
}

var (
	exiting  sync.Mutex
	cleanups []func()
)

func atExit(cleanup func()) {
	exiting.Lock()
	defer exiting.Unlock()
	cleanups = append(cleanups, cleanup)
}

func exit(status int) {
	exiting.Lock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
	os.Exit(status)
}

// check ends the run at any error: a figure that is taken past one would mean nothing.
func check(err error) {
	if err != nil {
		log.Print(err)
		exit(1)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
