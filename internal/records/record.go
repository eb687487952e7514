// Package records reads bets from the files that players have: CSV, TSV, JSON and JSON Lines, in
// any usual spelling, and the exports of particular casinos.
//
// It takes only the fields that it knows and numbers that may be a game's parameters, and no message
// of its own quotes a record, so addresses and account ids reach no output.
package records

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
)

// Record is one bet. Its strings are parts of a large piece of the file: clone one to keep it without the rest.
type Record struct {
	Line int
	ID   string

	Hash        string // the commitment; for a chain, the terminating hash
	HashIsLoose bool   // its name does not say that, so in a table of crash games it may be the game's own
	SecretSalt  string
	ServerSeed  string // for a chain, the game's own hash
	ClientSeed  string
	// BlankClientSeed is a word such as "null" in the place of a ClientSeed. It may mean none, or be one.
	BlankClientSeed string
	Salt            string
	Nonce           uint64 // for a chain, the game's number
	HasNonce        bool
	HasNumber       bool // it has no nonce, and Nonce holds an id that may be the number of a shared game

	// Guessed are the fields that were taken by a loose name, or against a rival with another value.
	Guessed Fields

	Round           uint64 // the beacon's, whose signature the salt is said to be; 0 for none
	RoundIsPresumed bool   // its name does not say that it is a beacon's

	Site        string          // the casino, as the record names it
	Layout      *casino.Profile // the one whose layout it has, if any
	LayoutIsOwn bool            // no other casino's records look like it

	Game      string
	Params    string // as a URL query
	Others    Others
	Result    string // for a chain also "<2" (it ended before 2) or ">=2"
	Certainty Certainty

	Stake, Payout, Target float64 // NaN where the record has none
	Profit, Multiplier    float64 // the same. They are kept as written, since another record may have the stake
	Payment               Payment
	Places                int  // the most decimals that its stake or payout is written with
	BadAmount             bool // one of them was there, and could not be read
	Direction             derive.Direction
	Picks                 string // tiles, numbers, cards or chips, as written; or else the number of Steps
	PicksAreSteps         bool
	CashedOut             bool // Target is where a crash bet was cashed out, and not just where it was set to be
	IsOpen                bool // the round is not over, so nothing is due yet
	IsUnsettled           bool // some cell says that it was called off or is not over, so its Result may be a filler
	IsCalledOff           bool // some cell says the former
	Currency              string
	StakedIn, PaidIn      string // the units of those amounts, where the record states them

	Time          int64 // Unix seconds; 0 if the record has none that can be read
	TimeHasZone   bool  // if not, Time is read as if it were UTC, and may be 14 hours off
	TimeDays      uint8 // further days by which Time may be off: it is only a date, or could be read two ways
	TimeIsPlacing bool  // its name says that it is when the bet was placed
	BadTime       bool  // a time was there, but it is unreadable or could be read two ways
}

// Payment says what a record's Payout rests on.
type Payment uint8

// The payments.
const (
	Stated       Payment = iota
	ByMultiplier         // it is the stake times a multiplier, which may be rounded
	OnOffer              // it is a multiplier that may not have been paid: no sum of money
)

// Certainty says how sure it is that a record's Result means what the rules' outcome means.
type Certainty uint8

// The certainties.
const (
	Certain  Certainty = iota
	Presumed           // pieced together in an order that no published source confirms, or under a vague name
	AnyBase            // Presumed, and its tiles may count from 0 or from 1
	Paid               // it is the multiplier that the bet paid
	Opaque             // the result is in a form that this package does not know
)

// Sink takes what a file holds. Bet is given the same Record each time, filled anew.
type Sink interface {
	Bet(*Record)
	Seed(serverSeed string)          // a revealed seed that stands apart from any bet
	Link(number uint64, hash string) // one of those again, if it may be the hash of a shared game with that number
	BadRow(line int, cause string)
	Columns(Usage) // once, when the file ends
}

// Options fills in what a file does not say.
type Options struct {
	Columns  Columns
	Defaults map[Field]string // for records that lack the field
	Layouts  *Layouts         // nil for the built-in ones
}

// ErrNotHistory marks a file that is passed over without putting the audit in doubt.
var ErrNotHistory = errors.New("it is not a betting history")

// ErrOwnOutput marks a file that an audit wrote. Reading it would count its bets twice.
var ErrOwnOutput = errors.New("it is the output of an audit")

// ErrNoHeader marks text in which no line names the columns. Like ErrNoResult and RivalColumnsError,
// it is mended by Options.Columns: a front end says how its users set those.
var ErrNoHeader = errors.New("no line names its columns (such as hash, client seed, nonce, result)")

// ErrNoResult marks a table of bets in which no column has a known name for the result.
var ErrNoResult = errors.New("no column holds the result")

// RivalColumnsError marks a table in which two columns have equally good names for one field.
type RivalColumnsError struct {
	Field         Field
	First, Second string
}

func (e *RivalColumnsError) Error() string {
	return fmt.Sprintf("the columns %q and %q may both be the %s", e.First, e.Second, e.Field)
}

const chunkSize = 128 << 10

// Read sends a file's records to the sink. After an error the sink may have had some of them.
func Read(file io.Reader, options Options, sink Sink) error {
	text := newChunks(Text(file))
	head := text.next()
	start := strings.TrimSpace(head)
	for start != "" && isRemark(start[0]) {
		_, start, _ = strings.Cut(start, "\n")
		start = strings.TrimSpace(start)
	}
	var err error
	switch {
	case strings.TrimSpace(head) == "":
		err = errors.New("it is empty")
	case strings.Count(head, "\x00") > len(head)/50+1 || strings.HasPrefix(head, "PK\x03\x04"):
		err = errors.New("it is not UTF-8 text: save it as CSV or JSON")
	case strings.HasPrefix(start, "{") || (strings.HasPrefix(start, "[") && strings.IndexAny(strings.TrimSpace(start[1:]), `{[]`) == 0):
		err = readJSON(head, isJSONLines(start), text, options, sink)
	default:
		err = readCSV(head, text, options, sink)
	}
	if text.err != nil {
		return text.err
	}
	return err
}

// isRemark reports whether a byte before or between JSON values starts a comment or a code fence.
func isRemark(c byte) bool { return c == '#' || c == '/' || c == '`' }

// Text undoes a byte-order mark, and the UTF-16 that one announces.
func Text(file io.Reader) io.Reader {
	return transform.NewReader(bufio.NewReaderSize(file, chunkSize/4), unicode.BOMOverride(transform.Nop))
}

// chunks cuts a stream into strings, so that cells can be substrings and cost no allocation.
type chunks struct {
	source io.Reader
	ended  bool
	err    error
}

func newChunks(source io.Reader) *chunks {
	return &chunks{source: source}
}

// buffers are shared, as an archive may be thousands of small files.
var buffers = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// next returns "" at the end.
func (c *chunks) next() string {
	buffer := buffers.Get().(*[chunkSize]byte)
	defer buffers.Put(buffer)
	filled := 0
	for !c.ended && filled < len(buffer) {
		// io.ReadFull would hide that a compressed file is cut short.
		n, err := c.source.Read(buffer[filled:])
		filled += n
		c.ended = err != nil
		if !errors.Is(err, io.EOF) {
			c.err = err
		}
	}
	return string(buffer[:filled])
}
