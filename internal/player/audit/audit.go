// Package audit takes a player's whole betting history before the judge, with a log or without.
//
// Make an [Audit], [Audit.Read] each file into it, and [Audit.Run] it for a [Report]. The package
// gathers facts, and package verify says what they come to. It builds for WebAssembly, so it takes
// readers and not paths.
//
// Its terms:
//
//   - A bet is one record, packed small. Its play is what the record says of its seeds, and its
//     kind what it says of its game. Many bets share both.
//   - A house is the casino that some bets are taken to be from. A reading is how one kind of bet
//     is understood there: its game, its parameters and its pay table.
//   - A seed is one hash, of a server seed or a chain, with the bets under it.
//   - A run is those of a seed's bets that share their checks.
//     Its ceiling is the best status that those checks leave to its bets.
//   - A setup is a game that is ready to roll one play and kind of bet. Its footing says how sure
//     its inputs are, and so whether a result that differs can fail the casino.
//
// Run puts each bet under its seed (group.go), and looks the hashes up in batches. An examiner on each
// core takes a seed as its answer arrives (seed.go): it rolls and settles each bet, drops repeats, forms
// the runs and follows the nonces. Only the statuses are kept, so whatever prints a bet rolls it again. When all seeds are done, the
// results of each game are weighed together, and the report is added up (tally.go).
package audit

import (
	"errors"
	"io"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/remote"
)

// Options says what to audit against. With no Log, Rules or Casino, the files must show which casino they are from.
type Options struct {
	Log *remote.Log
	// Rules are what an audit without a log derives by. With a log they are the rules that the
	// player expects and accepts, and a seed that was committed under others fails.
	Rules *derive.Rules
	// Casino gives the names of the games and the pay tables, and without a log the rules too.
	Casino *casino.Profile
	// AbsentFrom is, without a Log, the name of one that was asked before and shows none of the seeds.
	AbsentFrom string

	Operator string
	Tag      string
	Secret   *verify.Secret
	Pins     []*verify.Pin

	OfflinePins []*verify.OfflinePin

	Reading records.Options
	Beacons beacon.Verifier
	Adviser verify.Adviser
	// Progress, if set, hears how many of the bets have been checked, from one goroutine at a time.
	Progress func(done, total int)
}

// Audit is a history that is being read. It is not safe for concurrent use.
type Audit struct {
	options      Options
	judge        *verify.Judge
	lookUp       lookUp // nil without a log
	isExcerpt    bool   // its bets were picked from a history, for evidence
	doubtsRounds bool   // see verify.ShownRound

	givenHash api.Hash // the user's, for records that have none

	bets     store
	sources  []source
	plays    table[playKey, play]
	kinds    table[kind, kind]
	joined   joinedKinds
	houses   map[house]*house
	seeds    []*seed
	byHash   map[api.Hash]*seed
	byGame   map[string]*seed // chains that the records do not name
	seedless []uint32
	omitted  []*verify.Omitted

	revealed    []string            // seeds from anywhere, to be joined to hashes by hashing
	seedLists   []string            // text that holds more of them
	linkNumbers map[api.Hash]uint64 // of those that stood beside a game's number
	strays      []string            // those that open no hash
	later       []verify.ShownLink  // and may be hashes of later games

	readings     readings
	units        table[unitKey, unit]
	borneOut     map[*derive.PayTable]bool // the tables that are not sure, and that the wins fit
	excerptTable func(*derive.Game) *derive.PayTable

	flaws    [verify.FlawCount]int
	problems []Problem
	tooLarge bool
}

// source is a file.
type source struct {
	name  string
	usage records.Usage

	hasPayouts  bool // so a win without one went unpaid
	secondsLead int  // how many more of its times have seconds than lack them
}

// New returns an empty audit.
func New(options Options) *Audit {
	a := &Audit{
		options: options, byHash: map[api.Hash]*seed{}, byGame: map[string]*seed{}, houses: map[house]*house{},
		linkNumbers: map[api.Hash]uint64{},
	}
	a.givenHash, _ = api.ParseHash(options.Reading.Defaults[records.Hash]) // a bad one makes bad rows
	a.judge = &verify.Judge{
		Log: options.Log, Secret: options.Secret, Pins: verify.NewPinMap(options.Pins...), Adviser: options.Adviser,
		Beacons: options.Beacons, OfflinePins: options.OfflinePins, AbsentFrom: options.AbsentFrom,
		HasBets: func(hash api.Hash) bool { return a.byHash[hash] != nil },
	}
	if options.Log != nil {
		a.lookUp = a.judge.Logs().FindEach
	}
	return a
}

// Read adds a CSV, TSV, JSON or JSON Lines file. What is wrong with it goes into the report.
func (a *Audit) Read(name string, file io.Reader) {
	a.ReadWith(name, func(options records.Options, sink records.Sink) error { return records.Read(file, options, sink) })
}

// ReadWith is Read for a file of another kind, which the function reads.
func (a *Audit) ReadWith(name string, read func(records.Options, records.Sink) error) {
	a.sources = append(a.sources, source{name: name})
	if err := read(a.options.Reading, intake{a}); err != nil {
		a.Skip(name, err)
	}
}

// Skip notes a file that could not be read.
func (a *Audit) Skip(name string, err error) {
	if errors.Is(err, records.ErrNotHistory) || errors.Is(err, records.ErrOwnOutput) {
		a.addProblem(Problem{File: name, Cause: "passed over: " + err.Error()})
		return
	}
	a.flaws[verify.UnreadFile]++
	problem := Problem{File: name, Cause: err.Error()}
	if rivals, found := errors.AsType[*records.RivalColumnsError](err); found {
		problem.Next = a.judge.Word(verify.Advice{Step: verify.NameColumn, About: rivals.Field.String()})
	} else if errors.Is(err, records.ErrNoResult) {
		problem.Next = a.judge.Word(verify.Advice{Step: verify.NameColumn, About: records.Result.String()})
	} else if errors.Is(err, records.ErrNoHeader) {
		problem.Next = a.judge.Word(verify.Advice{Step: verify.NameColumn})
	}
	a.addProblem(problem)
}

func (a *Audit) addProblem(problem Problem) {
	if len(a.problems) < maxListed {
		a.problems = append(a.problems, problem)
	}
}
