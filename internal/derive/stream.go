package derive

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

const (
	maxDigestSteps  = 4
	maxFieldBits    = 64
	maxFirstCounter = 1 << 30
	// leastAccepted is the share of fields, as one in so many, that a rejection limit must let through.
	leastAccepted = 8
)

// The ways in which a stream gets more fields.
const (
	advanceNone    = "none"    // one digest is all there is
	advanceCounter = "counter" // when a digest runs out, the counter goes up
	advanceDraw    = "draw"    // the counter goes up before every draw but the first
	advanceRehash  = "rehash"  // when a digest runs out, its bytes are hashed again
)

// The ways in which a field becomes a number below N.
const (
	reduceRemainder = "remainder"          // field mod N
	reduceUnbiased  = "unbiased-remainder" // the same, rejecting fields from the last multiple of N
	reduceScale     = "scale"              // floor(field * N / 2^bits)
)

type streamDocument struct {
	Digests []struct {
		Hash    string  `json:"hash"`
		Key     *string `json:"key"`
		Message string  `json:"message"`
	} `json:"digests"`
	Advance      string  `json:"advance"`
	FirstCounter uint64  `json:"first_counter"`
	Bits         uint    `json:"bits"`
	Below        *uint64 `json:"below"`
	Reduce       string  `json:"reduce"`
	Fallback     *uint64 `json:"fallback"` // stands in for a field when a digest has run out
	Leftover     bool    `json:"leftover"` // a digest's last bits count as a short field
	Window       *struct {
		Bits   uint   `json:"bits"`
		Modulo uint64 `json:"modulo"`
	} `json:"window"`
}

// stream is a game's supply of fields.
type stream struct {
	streamDocument
	steps   []digestStep // the last one gives the fields
	highest uint64       // fields above it are rejected
}

type digestStep struct {
	algorithm
	key, message template
}

func (g *Game) compileStream(doc *streamDocument) (stream, error) {
	if doc == nil {
		return stream{}, errors.New("it is missing, from both the game and the document")
	}
	s := stream{streamDocument: *doc}
	if len(doc.Digests) == 0 || len(doc.Digests) > maxDigestSteps {
		return s, fmt.Errorf("digests must hold 1 to %d steps", maxDigestSteps)
	}
	for i, digest := range doc.Digests {
		step, err := g.compileDigest(digest.Hash, digest.Key, digest.Message)
		if err != nil {
			return s, fmt.Errorf("digest %d: %w", i+1, err)
		}
		if step.uses(fromDigest) != (i > 0) {
			return s, fmt.Errorf("digest %d: every step but the first must use {digest}, the one before it", i+1)
		}
		s.steps = append(s.steps, step)
	}
	if err := s.checkAdvance(); err != nil {
		return s, err
	}
	err := s.checkFields()
	return s, err
}

func (g *Game) compileDigest(hash string, key *string, message string) (step digestStep, err error) {
	step.algorithm, err = findAlgorithm(hash)
	if err != nil {
		return step, err
	}
	if step.keyed != (key != nil) {
		return step, errors.New("an HMAC needs a key, and a plain hash takes none")
	}
	if step.keyed {
		step.key, err = g.compileTemplate(*key)
		if err != nil {
			return step, fmt.Errorf("key: %w", err)
		}
	}
	step.message, err = g.compileTemplate(message)
	if err != nil {
		return step, fmt.Errorf("message: %w", err)
	}
	return step, nil
}

func (s *stream) checkAdvance() error {
	if s.Advance == "" {
		s.Advance = advanceNone
	}
	if err := oneOf("advance", s.Advance, advanceNone, advanceCounter, advanceDraw, advanceRehash); err != nil {
		return err
	}
	counts := s.Advance == advanceCounter || s.Advance == advanceDraw
	switch {
	case counts != s.uses(fromCounter):
		return errors.New(`{counter} and an advance of "counter" or "draw" need each other`)
	case s.FirstCounter > maxFirstCounter:
		return fmt.Errorf("first_counter must be at most %d", maxFirstCounter)
	case s.Fallback != nil && s.endless():
		return fmt.Errorf("a stream that advances by %q never runs out, and takes no fallback", s.Advance)
	}
	return nil
}

func (s *stream) checkFields() error {
	if s.Bits < 1 || s.Bits > maxFieldBits {
		return fmt.Errorf("bits must be 1 to %d", maxFieldBits)
	}
	if s.Reduce == "" {
		s.Reduce = reduceRemainder
	}
	if err := oneOf("reduce", s.Reduce, reduceRemainder, reduceUnbiased, reduceScale); err != nil {
		return err
	}
	s.highest = s.widest()
	if s.Below != nil {
		s.highest = max(*s.Below, 1) - 1
	}
	switch w := s.Window; {
	case s.Below != nil && s.Reduce != reduceRemainder:
		return errors.New(`below goes only with "reduce": "remainder"`)
	case s.highest > s.widest():
		return fmt.Errorf("below must be at most %d, as a field has %d bits", s.widest()+1, s.Bits)
	case s.Below != nil && *s.Below <= s.widest()/leastAccepted:
		return fmt.Errorf("below rejects too much: it must accept at least 1 field in %d", leastAccepted)
	case s.Fallback != nil && *s.Fallback > s.highest:
		return fmt.Errorf("fallback must be a field below %d", s.highest+1)
	case w != nil && (w.Bits < 1 || w.Bits > 64 || w.Modulo < 1 || 4*(w.Modulo-1)+uint64(s.Bits) > uint64(s.digestBits())):
		return errors.New("window needs 1 to 64 bits, and a modulo that leaves room in the digest for a field")
	}
	return nil
}

// widest returns the field that has all its bits set.
func (s *stream) widest() uint64 { return math.MaxUint64 >> (64 - s.Bits) }

// fieldsUpTo returns how many fields are accepted, or the limit if that is less.
func (s *stream) fieldsUpTo(limit int64) int64 { return int64(min(s.highest, uint64(limit-1))) + 1 }

// surplus returns how many of the fields from 0 to highest are left when they are dealt evenly among
// n results. Their number may be 2^64, so it is never computed.
func surplus(highest, n uint64) uint64 {
	if left := highest%n + 1; left < n {
		return left
	}
	return 0
}

// endless reports whether a draw can go on into another digest.
func (s *stream) endless() bool { return s.Advance == advanceCounter || s.Advance == advanceRehash }

func (s *stream) digestBits() uint { return 8 * uint(s.steps[len(s.steps)-1].size) }

func (s *stream) fieldsPerDigest() int64 {
	bits := s.digestBits()
	if s.Window != nil {
		bits -= 4 * uint(s.Window.Modulo-1)
	}
	return int64(bits / s.Bits)
}

func (s *stream) has(match func(part) bool) bool {
	return slices.ContainsFunc(s.steps, func(step digestStep) bool { return step.has(match) })
}

func (s *stream) uses(from source) bool { return s.has(comesFrom(from)) }

func (d digestStep) has(match func(part) bool) bool {
	return slices.ContainsFunc(d.key, match) || slices.ContainsFunc(d.message, match)
}

func (d digestStep) uses(from source) bool { return d.has(comesFrom(from)) }

func comesFrom(from source) func(part) bool {
	return func(p part) bool { return p.source == from }
}
