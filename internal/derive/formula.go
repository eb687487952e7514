package derive

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// maxFormulaLength also bounds the parser's recursion.
const maxFormulaLength = 200

// program is an arithmetic formula in postfix order. Every operation is rounded to float64 on its
// own, as in JavaScript, so no architecture fuses a multiplication with an addition.
type program []instruction

type instruction struct {
	op       byte // + - * /, or one of the constants below
	constant float64
	param    int
}

const (
	opConstant byte = iota
	opX
	opParam
	opFloor
	opSignificant
	opDecimals
)

var formulaFunctions = map[string]struct {
	op    byte
	arity int
}{
	"floor":       {opFloor, 1},
	"significant": {opSignificant, 2},
	"decimals":    {opDecimals, 2},
}

func (p program) usesX() bool {
	return slices.ContainsFunc(p, func(in instruction) bool { return in.op == opX })
}

// work counts the program's steps. Rounding to digits goes through text, and counts for many.
func (p program) work() (steps int64) {
	for _, in := range p {
		steps++
		if in.op == opSignificant || in.op == opDecimals {
			steps += 64
		}
	}
	return steps
}

// bounds encloses the program's values for every x and every parameter. Each operation is monotonic
// in each operand, in float64 too, so its extremes are at the corners.
func (p program) bounds(g *Game, xLow, xHigh float64) (low, high float64) {
	var stack [][2]float64
	for _, in := range p {
		top := len(stack) - 1
		switch in.op {
		case opConstant:
			stack = append(stack, [2]float64{in.constant, in.constant})
		case opX:
			stack = append(stack, [2]float64{xLow, xHigh})
		case opParam:
			stack = append(stack, [2]float64{float64(g.params[in.param].Min), float64(g.params[in.param].Max)})
		case opFloor:
			stack[top] = [2]float64{math.Floor(stack[top][0]), math.Floor(stack[top][1])}
		default:
			a, b := stack[top-1], stack[top]
			corners := []float64{apply(in.op, a[0], b[0]), apply(in.op, a[0], b[1]), apply(in.op, a[1], b[0]), apply(in.op, a[1], b[1])}
			crossesZero := in.op == '/' && b[0] <= 0 && b[1] >= 0
			digitsVary := (in.op == opSignificant || in.op == opDecimals) && b[0] != b[1]
			if crossesZero || digitsVary || slices.ContainsFunc(corners, math.IsNaN) {
				return math.Inf(-1), math.Inf(1)
			}
			stack = append(stack[:top-1], [2]float64{slices.Min(corners), slices.Max(corners)})
		}
	}
	return stack[0][0], stack[0][1]
}

func (p program) run(r *Roller, x float64) float64 {
	stack := r.operands[:0]
	for _, in := range p {
		top := len(stack) - 1
		switch in.op {
		case opConstant:
			stack = append(stack, in.constant)
		case opX:
			stack = append(stack, x)
		case opParam:
			stack = append(stack, float64(r.numbers[in.param]))
		case opFloor:
			stack[top] = math.Floor(stack[top])
		default:
			stack[top-1] = apply(in.op, stack[top-1], stack[top])
			stack = stack[:top]
		}
	}
	r.operands = stack
	return stack[0]
}

func apply(op byte, a, b float64) float64 {
	switch op {
	case '+':
		return float64(a + b)
	case '-':
		return float64(a - b)
	case '*':
		return float64(a * b)
	case '/':
		return float64(a / b)
	}
	if b < 1 || b > 15 || b != math.Floor(b) || math.Abs(a) >= maxExact {
		return math.NaN()
	}
	format, digits := byte('f'), int(b)
	if op == opSignificant {
		format, digits = 'e', digits-1
	}
	// strconv breaks a tie towards an even digit, and JavaScript away from zero. A tie is a value
	// whose exact digits end one place further, in a 5.
	var buffer [96]byte
	const lookAhead = 40
	exact := strconv.AppendFloat(buffer[:0], a, format, digits+lookAhead, 64)
	if exponent := slices.Index(exact, 'e'); exponent >= 0 {
		exact = exact[:exponent]
	}
	if len(exact) > lookAhead && strings.TrimRight(string(exact[len(exact)-lookAhead:][:32]), "0") == "5" {
		a = math.Nextafter(a, 2*a)
	}
	rounded, _ := strconv.ParseFloat(string(strconv.AppendFloat(buffer[:0], a, format, digits, 64)), 64) // it was just printed
	return rounded
}

// formulaParser reads sums of products of numbers, names, calls and brackets.
type formulaParser struct {
	game    *Game
	rest    string
	program program
}

func (g *Game) compileProgram(formula string) (program, error) {
	if len(formula) > maxFormulaLength {
		return nil, fmt.Errorf("it is longer than %d characters", maxFormulaLength)
	}
	p := formulaParser{game: g, rest: formula}
	if err := p.sum(); err != nil {
		return nil, err
	}
	if strings.TrimSpace(p.rest) != "" {
		return nil, p.expected("+, -, * or /")
	}
	return p.program, nil
}

func (p *formulaParser) sum() error { return p.series("+-", p.product) }

func (p *formulaParser) product() error { return p.series("*/", p.operand) }

func (p *formulaParser) series(operators string, operand func() error) error {
	err := operand()
	for err == nil {
		op := p.accept(operators)
		if op == 0 {
			break
		}
		err = operand()
		p.program = append(p.program, instruction{op: op})
	}
	return err
}

func (p *formulaParser) operand() error {
	if p.accept("(") != 0 {
		return p.arguments(1)
	}
	after := strings.TrimLeft(p.rest, "0123456789._abcdefghijklmnopqrstuvwxyz")
	word := p.rest[:len(p.rest)-len(after)]
	if word == "" {
		return p.expected("a number, a name or (")
	}
	p.rest = after
	var in instruction
	if function, ok := formulaFunctions[word]; ok {
		if p.accept("(") == 0 {
			return p.expected("(")
		}
		if err := p.arguments(function.arity); err != nil {
			return err
		}
		in.op = function.op
	} else if word == "x" {
		in.op = opX
	} else if i := p.game.paramIndex(word); i >= 0 && !p.game.params[i].Text {
		in.op, in.param = opParam, i
	} else if n, err := strconv.ParseFloat(word, 64); err == nil && strings.Trim(word, "0123456789.") == "" {
		in.constant = n
	} else {
		return fmt.Errorf("%q is not a decimal number, x, a whole-number param or a function: %w", word, ErrUnsupported)
	}
	p.program = append(p.program, in)
	return nil
}

// arguments reads sums between commas, and the closing bracket.
func (p *formulaParser) arguments(count int) error {
	for _, separator := range strings.Repeat(",", count-1) + ")" {
		if err := p.sum(); err != nil {
			return err
		}
		if p.accept(string(separator)) == 0 {
			return p.expected(string(separator))
		}
	}
	return nil
}

// accept skips spaces, then takes and returns the next character if it is one of these, or else 0.
func (p *formulaParser) accept(characters string) byte {
	p.rest = strings.TrimLeft(p.rest, " ")
	if p.rest == "" || !strings.Contains(characters, p.rest[:1]) {
		return 0
	}
	next := p.rest[0]
	p.rest = p.rest[1:]
	return next
}

func (p *formulaParser) expected(what string) error {
	if p.rest == "" {
		return fmt.Errorf("expected %s at its end", what)
	}
	return fmt.Errorf("expected %s before %.20q", what, p.rest)
}
