package api

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/seedlog/seedlog/internal/derive"
)

// maxRevealBy is the last second of the year 9999, which every date library can print.
const maxRevealBy = 253402300799

// ParseStatement reads one line, without its line break. Errors name the field and never quote
// it: a refused line may hold a live seed.
func ParseStatement(line string) (Statement, error) {
	var s Statement
	err := s.parse(line)
	return s, err
}

// Check reports why the statement cannot be written as a line that reads back the same.
func (s Statement) Check() error {
	if s.IsAboutKey() && s.Key == nil {
		return errors.New("the key is missing")
	}
	read, err := ParseStatement(s.String())
	if err == nil && (read.Seed != s.Seed || read.Salt != s.Salt) {
		return errors.New("a seed or salt cannot hold a space")
	}
	return err
}

func (s *Statement) parse(line string) error {
	f := fields{rest: line, more: true}
	s.Kind = Kind(f.word("kind"))
	switch s.Kind {
	case KindAdmit, KindVouch, KindDisown:
		s.Key = f.key()
	case KindRevoke:
		s.Key, s.DisputedFrom = f.key(), f.number("disputed index")
	case KindRestore:
		s.Key, s.Target = f.key(), f.number("entry")
	case KindFreeze, KindThaw:
		s.Seq = f.number("number")
		if s.Kind == KindFreeze && f.more {
			s.Key, s.URL = f.namedKey(CheckOrigin), f.url()
		}
	case KindAffirm:
		s.Hash, s.Target = f.hash("seed hash"), f.number("entry")
		line := f.number("line")
		s.TargetLine = uint8(line)
		if line >= MaxStatements {
			f.fail("the line must be below %d", MaxStatements)
		}
	case KindRules:
		s.Document, f.more = f.rest, false
		s.Rules = RulesID(s.Document)
		if s.Document == "" || len(s.Document) > derive.MaxDocumentSize || strings.ContainsFunc(s.Document, isNotPrintable) {
			f.fail("the rules document must be 1 to %d bytes of printable ASCII", derive.MaxDocumentSize)
		}
	case KindExtend:
		s.Rules, s.Added = f.hash("rules id"), f.hash("id of the added rules")
		if s.Rules == s.Added {
			f.fail("rules cannot be added to themselves")
		}
	case KindCommit:
		s.parseCommit(&f)
	case KindRound:
		s.Hash, s.Round, s.Instead = f.hash("seed hash"), f.positive("round"), f.accept("instead")
		s.Carried = f.accept("carried")
	case KindStart:
		s.parseStart(&f)
	case KindReveal:
		s.Hash, s.Seed, s.Bets = f.hash("seed hash"), f.token("seed"), Uncounted
		if f.more {
			s.Bets = int64(f.number("count of bets"))
		}
	case KindAbandon:
		s.Hash, s.Reason = f.hash("seed hash"), Reason(f.word("reason"))
		if s.Reason != Lost && s.Reason != Unused {
			f.fail("the reason must be %q or %q", Lost, Unused)
		}
	default:
		return errors.New("a statement starts with rules, extend, commit, round, start, reveal, abandon, affirm, " +
			"vouch, disown, admit, revoke, restore, freeze or thaw")
	}
	return f.end()
}

func (s *Statement) parseCommit(f *fields) {
	s.Hash, s.Channel = f.hash("seed hash"), f.hash("channel")
	s.Seq, s.Rules = f.number("sequence number"), f.hash("rules id")
	if f.more && f.rest != "ahead" {
		s.RevealBy = int64(f.number("reveal-by time"))
		if s.RevealBy == 0 || s.RevealBy > maxRevealBy {
			f.fail("the reveal-by time must be Unix seconds between the years 1970 and 9999")
		}
	}
	s.Ahead = f.accept("ahead")
}

func (s *Statement) parseStart(f *fields) {
	s.Hash, s.Nonce = f.hash("seed hash"), f.number("nonce")
	switch f.word("input") {
	case "client":
		s.Client = f.hash("client-seed digest")
		if f.accept("again") {
			s.Again = f.positive(`number after "again"`)
		}
	case "salt":
		s.Salt = f.token("salt")
		if f.accept("from") {
			s.LoggedFrom = f.positive(`game after "from"`)
		} else {
			s.Imported = f.accept("imported")
		}
	default:
		f.fail(`the nonce must be followed by "client" or "salt"`)
	}
}

func isNotPrintable(r rune) bool { return r < ' ' || r > '~' }

// fields reads the words of a line, which single spaces part, and keeps the first error.
type fields struct {
	rest string
	more bool
	err  error
}

func (f *fields) fail(format string, args ...any) {
	if f.err == nil {
		f.err = fmt.Errorf(format, args...)
	}
}

func (f *fields) end() error {
	if f.more {
		f.fail("there is text or a space after the last field")
	}
	return f.err
}

func (f *fields) word(name string) (word string) {
	if !f.more {
		f.fail("the %s is missing", name)
	}
	word, f.rest, f.more = strings.Cut(f.rest, " ")
	return word
}

// accept reads the next word only if it is this one.
func (f *fields) accept(keyword string) bool {
	word, rest, more := strings.Cut(f.rest, " ")
	if word != keyword {
		return false
	}
	f.rest, f.more = rest, more
	return true
}

func (f *fields) hash(name string) Hash {
	hash, ok := canonicalHash(f.word(name))
	if !ok {
		f.fail("the %s must be 64 lower-case hex digits", name)
	}
	return hash
}

func (f *fields) number(name string) uint64 {
	n, ok := ParseNumber(f.word(name))
	if !ok {
		f.fail("the %s must be a whole number below 2^53, with no sign or leading zero", name)
	}
	return n
}

func (f *fields) positive(name string) uint64 {
	n := f.number(name)
	if n == 0 {
		f.fail("the %s must be 1 or more", name)
	}
	return n
}

func (f *fields) token(name string) string {
	token := f.word(name)
	if !derive.IsToken(token) {
		f.fail("the %s must be 1 to %d letters, digits and + / = . _ -", name, derive.MaxSeedLength)
	}
	return token
}

const maxURLLength = 512

func (f *fields) url() string {
	url := f.word("URL")
	scheme, rest, _ := strings.Cut(url, "://")
	if (scheme != "http" && scheme != "https") || rest == "" || len(url) > maxURLLength || strings.ContainsFunc(url, isNotPrintable) {
		f.fail("the URL must start with http:// or https://, and have at most %d ASCII characters", maxURLLength)
	}
	return url
}

func (f *fields) key() *Key { return f.namedKey(CheckName) }

func (f *fields) namedKey(checkName func(string) error) *Key {
	key, err := ParseKey(f.word("key"))
	if err == nil {
		err = checkName(key.Name)
	}
	if err != nil {
		f.fail("%w", err)
	}
	return &key
}

// ParseNumber reads a decimal of at most MaxNumber that has no sign or leading zero.
func ParseNumber(text string) (uint64, bool) {
	n, err := strconv.ParseUint(text, 10, 53)
	return n, err == nil && (text[0] != '0' || text == "0")
}
