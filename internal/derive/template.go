package derive

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxTemplateLength = 256
	maxPlaceholders   = 8
)

// source says where a part of a template comes from.
type source uint8

const (
	fromLiteral source = iota
	fromServer
	fromClient
	fromSalt
	fromParam
	fromNonce // this source and those below it change from roll to roll
	fromCounter
	fromDigest
)

var sourceNames = map[string]source{
	"server": fromServer, "client": fromClient, "salt": fromSalt,
	"nonce": fromNonce, "counter": fromCounter, "digest": fromDigest,
}

// form says which bytes stand for a value.
type form uint8

const (
	asText  form = iota
	asBytes      // decoded from hexadecimal
	asBE32       // a whole number in four bytes, big-endian
	asUTF8       // decoded from hexadecimal, then read as UTF-8 with replacement characters
)

var formNames = map[string]form{"": asText, "bytes": asBytes, "be32": asBE32, "utf8": asUTF8}

// part is literal text, or one placeholder.
type part struct {
	source source
	form   form
	param  int
	text   string // of a literal
}

// template builds a key or a message, such as "{client}:{nonce}".
type template []part

func (g *Game) compileTemplate(text string) (template, error) {
	if len(text) > maxTemplateLength {
		return nil, fmt.Errorf("it is longer than %d characters", maxTemplateLength)
	}
	var t template
	for placeholders := 0; text != ""; {
		brace := strings.IndexAny(text, "{}")
		switch {
		case brace < 0:
			return t.withLiteral(text), nil
		case brace > 0:
			t, text = t.withLiteral(text[:brace]), text[brace:]
		case len(text) > 1 && text[1] == text[0]:
			t, text = t.withLiteral(text[:1]), text[2:]
		default:
			end := strings.IndexByte(text, '}')
			if end < 1 {
				return nil, errors.New("it has an unmatched brace: write {{ or }} for a literal one")
			}
			placeholders++
			if placeholders > maxPlaceholders {
				return nil, fmt.Errorf("it has more than %d placeholders", maxPlaceholders)
			}
			p, err := g.compilePlaceholder(text[:end+1])
			if err != nil {
				return nil, err
			}
			t, text = append(t, p), text[end+1:]
		}
	}
	return t, nil
}

func (g *Game) compilePlaceholder(text string) (part, error) {
	name, formName, _ := strings.Cut(text[1:len(text)-1], ":")
	var p part
	var known bool
	p.source, known = sourceNames[name]
	if !known {
		p.source, p.param = fromParam, g.paramIndex(name)
		if p.param < 0 {
			return p, fmt.Errorf("%s is not {server}, {client}, {nonce}, {counter}, {salt}, {digest} or a param: %w", text, ErrUnsupported)
		}
	}
	p.form, known = formNames[formName]
	if !known {
		return p, fmt.Errorf("the form in %s is not bytes, be32 or utf8: %w", text, ErrUnsupported)
	}
	allowed := true
	switch p.source {
	case fromServer, fromDigest:
		allowed = p.form == asText || p.form == asBytes
	case fromNonce, fromCounter:
		allowed = p.form == asText || p.form == asBE32
	}
	if !allowed {
		return p, fmt.Errorf("{%s} has no form %s", name, formName)
	}
	if p.source == fromServer && p.form == asBytes && g.rules.envelope.Alphabet != "hex" {
		return p, errors.New(`{server:bytes} needs seed.alphabet "hex"`)
	}
	return p, nil
}

func (t template) withLiteral(text string) template {
	if last := len(t) - 1; last >= 0 && t[last].source == fromLiteral {
		t[last].text += text
		return t
	}
	return append(t, part{text: text})
}

// bind fills in everything that stays the same from roll to roll.
func (t template) bind(g *Game, in *Inputs, params *[maxParams]string) (template, error) {
	bound := make(template, 0, len(t))
	for _, p := range t {
		var what, value string
		switch p.source {
		case fromLiteral:
			value = p.text
		case fromServer:
			what, value = "server seed", in.ServerSeed
		case fromClient:
			what, value = "client seed", in.ClientSeed
		case fromSalt:
			what, value = "salt", in.Salt
		case fromParam:
			what, value = g.params[p.param].Name, params[p.param]
		default:
			bound = append(bound, p)
			continue
		}
		if len(value) > maxInputLength {
			return nil, fmt.Errorf("the %s is longer than %d bytes", what, maxInputLength)
		}
		encoded, err := p.form.encode(value)
		if err != nil {
			return nil, fmt.Errorf("under these rules the %s %w", what, err)
		}
		bound = bound.withLiteral(encoded)
	}
	return bound, nil
}

func (f form) encode(value string) (string, error) {
	switch f {
	case asText:
		return value, nil
	case asBE32:
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil || n < -1<<31 || n >= 1<<32 {
			return "", errors.New("must be a whole number that fits 32 bits")
		}
		return string(binary.BigEndian.AppendUint32(nil, uint32(n))), nil
	}
	decoded, err := hex.DecodeString(value)
	if err != nil {
		return "", errors.New("must be an even number of hex digits, with nothing around them")
	}
	if f == asUTF8 {
		return replaceInvalidUTF8(decoded), nil
	}
	return string(decoded), nil
}

// replaceInvalidUTF8 decodes as JavaScript does: each longest start of a character that is cut
// short becomes one U+FFFD. Go's own decoders replace every byte, or a whole run.
func replaceInvalidUTF8(data []byte) string {
	var out strings.Builder
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			for size < len(data) && !utf8.FullRune(data[:size+1]) {
				size++
			}
		}
		out.WriteRune(r)
		data = data[size:]
	}
	return out.String()
}

// expand appends the bytes of a bound template.
func (t template) expand(out []byte, nonce, counter uint64, digest []byte) []byte {
	for i := range t {
		p, number := &t[i], nonce
		if p.source == fromCounter {
			number = counter
		}
		switch {
		case p.source == fromLiteral:
			out = append(out, p.text...)
		case p.source == fromDigest && p.form == asBytes:
			out = append(out, digest...)
		case p.source == fromDigest:
			out = hex.AppendEncode(out, digest)
		case p.form == asBE32:
			out = binary.BigEndian.AppendUint32(out, uint32(number))
		default:
			out = strconv.AppendUint(out, number, 10)
		}
	}
	return out
}
