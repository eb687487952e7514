package derive

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Severity ranks a problem.
type Severity string

// The severities, from the worst.
const (
	SeverityUnsafe  Severity = "unsafe"  // outcomes can be computed without the secret
	SeverityWarning Severity = "warning" // a flaw that the author should mend
	SeverityNote    Severity = "note"    // a limit that players should know of
)

// Problem is one finding about a rules document.
type Problem struct {
	Severity Severity `json:"severity"`
	Code     string   `json:"code"`
	Games    []string `json:"games,omitempty"` // none when it concerns the whole document
	Message  string   `json:"message"`
}

func (p Problem) String() string {
	if len(p.Games) == 0 {
		return p.Message
	}
	return strings.Join(p.Games, ", ") + ": " + p.Message
}

const (
	searchableBits = 40 // a laptop tries every seed of this size against the hash
	strongBits     = 96
)

// Unsafe returns an error if outcomes can be computed without the secret seed, for all seeds or
// for some that the rules allow. It reports only what the document proves, and never guesses.
func (r *Rules) Unsafe() error {
	if problems := r.collect(r.envelope.searchable(), func(g *Game) []Problem { return g.unsafe(r.envelope) }); len(problems) > 0 {
		return errors.New(problems[0].String())
	}
	return nil
}

// Lint returns everything that is wrong with the rules or worth knowing, the worst first.
func (r *Rules) Lint() []Problem {
	problems := r.collect(slices.Concat(r.lintSeed(), r.lintName(), r.lintBeacon()), func(g *Game) []Problem {
		problems := g.unsafe(r.envelope)
		if len(problems) == 0 {
			problems = g.lintSamples()
		}
		return slices.Concat(problems, g.lintBias(), g.lintInputs(), g.lintPay())
	})
	order := []Severity{SeverityUnsafe, SeverityWarning, SeverityNote}
	slices.SortStableFunc(problems, func(a, b Problem) int {
		return slices.Index(order, a.Severity) - slices.Index(order, b.Severity)
	})
	return problems
}

// collect adds each game's problems, and lists once those that several games share.
func (r *Rules) collect(problems []Problem, check func(*Game) []Problem) []Problem {
	for _, name := range r.Games() {
		for _, problem := range check(r.games[name]) {
			i := slices.IndexFunc(problems, func(p Problem) bool { return p.Message == problem.Message })
			if i < 0 {
				i, problems = len(problems), append(problems, problem)
			}
			problems[i].Games = append(problems[i].Games, name)
		}
	}
	return problems
}

func problemf(severity Severity, code, format string, args ...any) []Problem {
	return []Problem{{Severity: severity, Code: code, Message: fmt.Sprintf(format, args...)}}
}

// bits returns the most that a seed of this many characters can hold.
func (e Envelope) bits(length int) float64 {
	size := 0
	for _, allowed := range alphabets[e.Alphabet] {
		if allowed {
			size++
		}
	}
	return float64(length) * math.Log2(float64(size))
}

func (e Envelope) searchable() []Problem {
	if e.bits(e.Max) <= searchableBits {
		return problemf(SeverityUnsafe, "short-seed",
			"a seed has at most %d characters, so anyone can try them all against the published hash: raise seed.min and seed.max", e.Max)
	}
	return nil
}

func (r *Rules) lintSeed() []Problem {
	problems := r.envelope.searchable()
	if r.envelope.Salted() { // its hash does not give a seed away
		return append(problems, problemf(SeverityNote, "salted", "%v", ErrSalted)...)
	}
	if e := r.envelope; problems == nil && e.bits(e.Min) < strongBits {
		return problemf(SeverityWarning, "short-seed",
			"a seed may have only %d characters, at most %.0f bits, and might be found from its hash: raise seed.min", e.Min, e.bits(e.Min))
	}
	return problems
}

func (r *Rules) lintName() []Problem {
	isNamesake := func(name string) bool { return foldName(name) == foldName(r.name) }
	if r.IsBuiltin() || !slices.ContainsFunc(BuiltinNames(), isNamesake) {
		return nil
	}
	return problemf(SeverityWarning, "builtin-name",
		"the rules are called %s, like built-in rules that they differ from, and need a name of their own", r.name)
}

// unsafe follows the secret through the digests. Each step feeds the next, so one step that needs
// the secret makes the last digest need it.
func (g *Game) unsafe(e Envelope) []Problem {
	if !g.result.varies {
		return problemf(SeverityUnsafe, "constant", "the outcome is the same whatever the server seed is, so it does not depend on the secret")
	}
	committed := func(t template) bool {
		return !e.Salted() && len(t) == 1 && t[0].source == fromServer && (t[0].form == asBytes) == (e.Commit == Bytes)
	}
	longestKey := sha256.BlockSize // in characters
	if e.Commit == Bytes {
		longestKey = 2*sha256.BlockSize + 1 // an odd number of hex digits is no seed
	}
	problems := problemf(SeverityUnsafe, "no-secret", "the outcome does not depend on the secret server seed, "+
		"so anyone can compute it in advance: put {server} in a key or a message")
	for _, step := range g.stream.steps {
		switch isSHA256 := step.size == sha256.Size; {
		case !step.uses(fromServer):
		case isSHA256 && !step.keyed && committed(step.message):
			problems = problemf(SeverityUnsafe, "digest-is-commitment", "the SHA-256 of the server seed is its published commitment, "+
				"so anyone can compute the outcome without the secret: key an HMAC with the seed instead")
		case isSHA256 && committed(step.key) && e.Max > longestKey && !slices.ContainsFunc(step.message, comesFrom(fromServer)):
			problems = problemf(SeverityUnsafe, "long-hmac-key", "the rules allow seeds longer than 64 bytes, "+
				"and HMAC-SHA256 replaces such a key with its SHA-256, which is the published commitment, "+
				"so anyone can compute their outcomes without the secret: lower seed.max to %d, or use hmac-sha512", longestKey&^1)
		default:
			return nil
		}
	}
	return problems
}

// lintSamples rolls a few seeds, to find what the document's shape does not show.
func (g *Game) lintSamples() []Problem {
	samples, seen := 0, map[string]bool{}
	for outcome, err := range g.samples() {
		if err != nil {
			return problemf(SeverityWarning, "no-outcome", "some seeds have no outcome: %v", err)
		}
		samples++
		seen[outcome.String()] = true
	}
	if len(seen) == 1 {
		return problemf(SeverityWarning, "seems-constant",
			"%d different seeds all gave the same outcome, so it may not depend on the secret", samples)
	}
	return nil
}

// lintBias reports the most uneven draw. When N does not divide the number of accepted fields,
// some of the N results have one field more than the others.
func (g *Game) lintBias() []Problem {
	const noticeable = 0.01 // percent
	s := &g.stream
	if s.Reduce == reduceUnbiased {
		return nil
	}
	var size uint64
	for _, sizes := range g.result.ranges {
		for n := uint64(sizes.high); n >= uint64(sizes.low) && n > size; n-- {
			if surplus(s.highest, n) != 0 {
				size = n
			}
		}
	}
	if size == 0 {
		return nil
	}
	each, favoured := s.highest/size, surplus(s.highest, size)
	percent := 100 / float64(each)
	severity, code, which := SeverityNote, "modulo-bias", fmt.Sprintf("modulo bias: the lowest %d", favoured)
	if s.Reduce == reduceScale {
		code, which = "scaling-bias", fmt.Sprintf("scaling bias: %d, spread evenly,", favoured)
	}
	// Among very many results, no bet can single out favoured ones that are spread evenly.
	if percent >= noticeable && (s.Reduce != reduceScale || size <= 1<<16) {
		severity = SeverityWarning
	}
	return problemf(severity, code,
		"%s of a draw's %d results come from %d fields each and the rest from %d, which makes them %s%% likelier",
		which, size, each+1, each, showFloat(apply(opSignificant, percent, 2)))
}

// lintPay finds a table under which a short win would pass for honest.
func (g *Game) lintPay() []Problem {
	const mostLeeway = 0.03 // real tables need up to 2%, and rounding at two places 1%
	if g.pay == nil || g.pay.Leeway() <= mostLeeway {
		return nil
	}
	return problemf(SeverityWarning, "loose-pay",
		"the pay table lets wins pay up to %s%% less than its odds say: lower tolerance and max_edge, or give round", showShort(100*g.pay.Leeway()))
}

func (g *Game) lintInputs() []Problem {
	var problems []Problem
	add := func(found bool, severity Severity, code, format string, args ...any) {
		if found {
			problems = append(problems, problemf(severity, code, format, args...)...)
		}
	}
	pair := g.rules.envelope.Kind == Pair
	add(!g.UsesClientSeed() && !g.UsesSalt(), SeverityNote, "no-player-input",
		"neither a client seed nor a salt is hashed, so the operator can try seeds and commit to one whose outcomes it likes")
	add(pair && !g.UsesNonce(), SeverityNote, "no-nonce", "the nonce is not hashed, so every bet needs a new seed")
	add(g.UsesSalt() && g.rules.saltSource == "" && g.rules.beacon == nil, SeverityWarning, "no-salt-source",
		"the rules do not say where the salt comes from: add salt_source, or a beacon")
	open := g.OpenParams()
	add(len(open) > 0, SeverityNote, "open-param", "the log does not fix %s, and whoever chooses it late can choose the outcome",
		strings.Join(open, " or "))
	add(slices.ContainsFunc(g.stream.steps, func(step digestStep) bool { return step.key.runsTogether() || step.message.runsTogether() }),
		SeverityNote, "no-separator",
		`a number follows another input with no separator, so that "a1" with 1 and "a" with 11 give the same digest`)
	return problems
}

// runsTogether reports whether a decimal number directly follows an input of no fixed length.
func (t template) runsTogether() bool {
	for i := 1; i < len(t); i++ {
		isNumber := (t[i].source == fromNonce || t[i].source == fromCounter) && t[i].form == asText
		before := t[i-1]
		mayEndInDigit := before.source == fromClient || before.source == fromNonce || before.source == fromCounter
		if isNumber && before.form == asText && mayEndInDigit {
			return true
		}
	}
	return false
}
