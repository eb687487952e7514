package hotkey

import (
	"encoding/binary"

	"filippo.io/edwards25519"
	"filippo.io/edwards25519/field"
)

const (
	window = 6
	digits = 253/window + 1 // a scalar has 253 bits, and the last digit takes a carry
	half   = 1 << (window - 1)
)

// table[i][j] is (j+1)·2^(window·i) times a point.
type table [digits][half]addend

// addend is a point (x, y) as y+x, y-x and 2dxy, which saves two of an addition's nine products.
type addend struct{ sum, difference, product field.Element }

// twiceD is twice the curve's constant, d = -121665/121666.
var twiceD = func() *field.Element {
	one := new(field.Element).One()
	d := new(field.Element).Invert(new(field.Element).Mult32(one, 121666))
	return d.Negate(d.Mult32(d, 2*121665))
}()

func newTable(point *edwards25519.Point) *table {
	t, unit := new(table), new(edwards25519.Point).Set(point)
	for i := range t {
		multiple := edwards25519.NewIdentityPoint()
		for j := range t[i] {
			x, y, z, _ := multiple.Add(multiple, unit).ExtendedCoordinates()
			x.Multiply(x, z.Invert(z))
			y.Multiply(y, z)
			t[i][j].sum.Add(y, x)
			t[i][j].difference.Subtract(y, x)
			t[i][j].product.Multiply(x.Multiply(x, y), twiceD)
		}
		unit.Add(multiple, multiple)
	}
	return t
}

// total is a point in extended coordinates.
type total struct{ x, y, z, t field.Element }

func newTotal() (p total) {
	p.y.One()
	p.z.One()
	return p
}

// add is the complete addition of RFC 8032, section 5.1.4, with the second point's Z equal to 1.
func (p *total) add(q *addend, negated bool) {
	sum, difference := &q.sum, &q.difference
	var a, b, c, d, e, f, g, h field.Element
	if c.Multiply(&p.t, &q.product); negated { // -(x, y) is (-x, y)
		sum, difference = difference, sum
		c.Negate(&c)
	}
	a.Multiply(a.Subtract(&p.y, &p.x), difference)
	b.Multiply(b.Add(&p.y, &p.x), sum)
	d.Add(&p.z, &p.z)
	e.Subtract(&b, &a)
	f.Subtract(&d, &c)
	g.Add(&d, &c)
	h.Add(&b, &a)
	p.x.Multiply(&e, &f)
	p.y.Multiply(&g, &h)
	p.z.Multiply(&f, &g)
	p.t.Multiply(&e, &h)
}

// addMultiple adds scalar times a table's point, by digits from -half+1 to half.
func (p *total) addMultiple(t *table, scalar *edwards25519.Scalar) {
	var padded [34]byte
	copy(padded[:], scalar.Bytes())
	// Copying them all first lets the processor fetch them from memory side by side.
	var addends [digits]addend
	var signs [digits]int
	carry := 0
	for i := range t {
		digit := carry + int(binary.LittleEndian.Uint16(padded[i*window/8:])>>(i*window%8))%(1<<window)
		if carry = 0; digit > half {
			digit, carry = digit-1<<window, 1
		}
		if signs[i] = digit; digit != 0 {
			addends[i] = t[i][max(digit, -digit)-1]
		}
	}
	for i, sign := range signs {
		if sign != 0 {
			p.add(&addends[i], sign < 0)
		}
	}
}

// encode returns nil for coordinates that are no point, which sound arithmetic never gives.
func (p *total) encode() []byte {
	point, err := new(edwards25519.Point).SetExtendedCoordinates(&p.x, &p.y, &p.z, &p.t)
	if err != nil {
		return nil
	}
	return point.Bytes()
}
