package derive

import (
	"crypto/sha512"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
)

const (
	maxInputLength = 1024 // bytes of a seed, a salt or a parameter
	// maxRejections stops a draw. At the worst rate that a document may ask for, chance alone
	// reaches it less than once in 2^98 draws.
	maxRejections = 512
)

// Inputs are what a game's outcomes are derived from, apart from the nonce. They are hashed byte
// for byte, and those that the game does not use are ignored.
type Inputs struct {
	ServerSeed string // for a chain, the game's own hash
	ClientSeed string
	Salt       string
	Params     map[string]string
}

// Roller derives the outcomes of one game under one set of inputs. It is not safe for concurrent use.
type Roller struct {
	game      *Game
	stream    *stream
	steps     []boundStep
	numbers   [maxParams]int64
	lastNonce uint64

	// The state of the current roll.
	nonce     uint64
	digests   uint64                // how many the stream has given
	digest    []byte                // the latest, within buffer
	buffer    [sha512.Size + 8]byte // with room to read nine bytes at any field
	position  uint                  // of the next field, in bits
	values    []int64               // blocks leave their results at the end
	width     int                   // of a row of values
	unrounded float64               // the latest formula's value before rounding; NaN for none

	text     []byte // scratch for keys and messages
	pool     []int64
	operands []float64

	tracing   bool
	trace     []Step
	traceSize int
}

type boundStep struct {
	digestStep
	hasher
	keyVaries bool
}

// Roller prepares the game for a set of inputs. The server seed may have any shape.
func (g *Game) Roller(in Inputs) (*Roller, error) {
	switch {
	case in.ServerSeed == "":
		return nil, errors.New("the server seed is missing")
	case in.Salt == "" && g.UsesSalt():
		return nil, fmt.Errorf("%s needs a salt", g.name)
	}
	texts, numbers, err := g.bindParams(in.Params)
	if err != nil {
		return nil, err
	}
	in.Salt, err = g.spellSalt(in.Salt)
	if err != nil {
		return nil, err
	}
	r := &Roller{game: g, stream: &g.stream, numbers: numbers, lastNonce: math.MaxUint64}
	if g.stream.has(func(p part) bool { return p.source == fromNonce && p.form == asBE32 }) {
		r.lastNonce = math.MaxUint32
	}
	r.steps = make([]boundStep, len(g.stream.steps))
	for i, step := range g.stream.steps {
		bound := &r.steps[i]
		bound.algorithm, bound.hash = step.algorithm, step.newHash()
		bound.key, err = step.key.bind(g, &in, &texts)
		if err != nil {
			return nil, err
		}
		bound.message, err = step.message.bind(g, &in, &texts)
		if err != nil {
			return nil, err
		}
		bound.keyVaries = slices.ContainsFunc(bound.key, func(p part) bool { return p.source != fromLiteral })
		if bound.keyed && !bound.keyVaries {
			r.text = bound.key.expand(r.text[:0], 0, 0, nil)
			bound.setKey(r.text)
		}
	}
	return r, nil
}

// Roll returns the outcome of a nonce, and allocates only if the nonce is part of an HMAC key. The outcome is valid
// until the roller's next Roll or Explain; [Outcome.Clone] keeps it.
func (r *Roller) Roll(nonce uint64) (Outcome, error) {
	if nonce > r.lastNonce {
		return Outcome{}, fmt.Errorf("these rules have no nonce above %d", r.lastNonce)
	}
	r.nonce, r.digests, r.values, r.unrounded = nonce, 0, r.values[:0], math.NaN()
	if err := r.game.result.eval(r); err != nil {
		return Outcome{}, err
	}
	display := &r.game.display
	outcome := Outcome{display: display, values: r.values, width: r.width, tiles: display.tiles.value(r), unrounded: math.NaN()}
	if display.truncated {
		outcome.unrounded = r.unrounded
	}
	return outcome, nil
}

// nextDigest moves the stream on to a fresh digest.
func (r *Roller) nextDigest() {
	if r.stream.Advance == advanceRehash && r.digests > 0 {
		r.rehash(r.digest)
	} else {
		counter := r.stream.FirstCounter + r.digests
		for i := range r.steps {
			r.runStep(&r.steps[i], counter)
		}
	}
	r.digests++
	r.position = 0
	if window := r.stream.Window; window != nil {
		top := binary.BigEndian.Uint64(r.digest) >> (64 - window.Bits)
		r.position = 4 * uint(top%window.Modulo)
		if r.tracing {
			r.note("window", "the first %d bits are %d, and %d mod %d = %d hex digits are skipped",
				window.Bits, top, top, window.Modulo, r.position/4)
		}
	}
}

func (r *Roller) runStep(step *boundStep, counter uint64) {
	if step.keyVaries {
		r.text = step.key.expand(r.text[:0], r.nonce, counter, r.digest)
		step.setKey(r.text)
	}
	r.text = step.message.expand(r.text[:0], r.nonce, counter, r.digest)
	if r.tracing {
		r.noteInputs(step, counter)
	}
	if step.keyed {
		r.digest = step.mac(r.buffer[:], r.text)
	} else {
		r.digest = step.sum(r.buffer[:], r.text)
	}
	if r.tracing {
		r.note("digest", "%s = %x", step.title(), r.digest)
	}
}

// rehash replaces the digest with the hash of a message, by the last step's plain hash function.
func (r *Roller) rehash(message []byte) {
	r.digest = r.steps[len(r.steps)-1].sum(r.buffer[:], message)
	if r.tracing {
		r.note("digest", "hashed again = %x", r.digest)
	}
}

// field returns the stream's next field that is not above the highest.
func (r *Roller) field(highest uint64) (uint64, error) {
	s := r.stream
	if r.digests == 0 || s.Advance == advanceDraw {
		r.nextDigest()
	}
	for range maxRejections {
		width, left := s.Bits, 8*uint(len(r.digest))-r.position
		switch {
		case width <= left:
		case s.Leftover && left > 0:
			width = left
		case s.endless():
			r.nextDigest()
		case s.Fallback != nil:
			if r.tracing {
				r.note("field", "the digest has run out, so the rules use %d", *s.Fallback)
			}
			return *s.Fallback, nil
		default:
			return 0, errors.New("the digest has no acceptable field left, and the rules do not say what follows")
		}
		at, skipped := r.position/8, r.position%8
		field := (binary.BigEndian.Uint64(r.buffer[at:])<<skipped | uint64(r.buffer[at+8])>>(8-skipped)) >> (64 - width)
		r.position += width
		if r.tracing {
			r.noteField(field, width, highest)
		}
		if field <= highest {
			return field, nil
		}
	}
	return 0, fmt.Errorf("the rules rejected %d fields in a row", maxRejections)
}

// draw returns a number from 0 to n-1.
func (r *Roller) draw(n int64) (int64, error) {
	s, size := r.stream, uint64(n)
	highest := s.highest
	if s.Reduce == reduceUnbiased {
		highest -= surplus(highest, size)
	}
	field, err := r.field(highest)
	if err != nil {
		return 0, err
	}
	if s.Reduce == reduceScale {
		value, _ := bits.Mul64(field<<(64-s.Bits), size)
		if r.tracing {
			r.note("draw", "floor(%d * %d / 2^%d) = %d", field, n, s.Bits, value)
		}
		return int64(value), nil
	}
	if r.tracing {
		r.note("draw", "%d mod %d = %d", field, n, field%size)
	}
	return int64(field % size), nil
}
