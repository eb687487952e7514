package api

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
)

const manifestHeader = "seedlog-index/v1\n"

// MaxRuns bounds the runs of a manifest. The largest log has 14.
const MaxRuns = 32

// Manifest is the entry by which a log commits to the index of all entries before it. It bears no
// signature, as the checkpoint is the log's word for it.
//
//	seedlog-index/v1
//	run <first entry> <end> <pairs> <root>     for the names, and then for each run of entries
type Manifest []RunHead

// RunHead stands for one run of the index.
type RunHead struct {
	First, End uint64 // it has the pairs of the entries from First to before End
	Pairs      uint64
	Root       Hash
}

// Marshal returns the manifest as it follows an entry's time.
func (m Manifest) Marshal() []byte {
	text := []byte(manifestHeader)
	for _, run := range m {
		text = fmt.Appendf(text, "run %d %d %d %s\n", run.First, run.End, run.Pairs, base64.StdEncoding.EncodeToString(run.Root[:]))
	}
	return text
}

// IsManifest tells a manifest from a note, in what follows an entry's time.
func IsManifest(text []byte) bool { return bytes.HasPrefix(text, []byte(manifestHeader)) }

var errManifest = errors.New(`a manifest is the line "seedlog-index/v1" and 1 to 32 lines "run <first> <end> <pairs> <root>"`)

// ParseManifest reads what Marshal wrote.
func ParseManifest(text []byte) (m Manifest, _ error) {
	text, found := bytes.CutPrefix(text, []byte(manifestHeader))
	r := bundleReader{rest: text}
	for len(m) < MaxRuns {
		numbers, root, ok := r.line("run", 3)
		if !ok {
			break
		}
		if len(root) != 1 {
			return nil, errManifest
		}
		m = append(m, RunHead{numbers[0], numbers[1], numbers[2], Hash(root[0])})
	}
	if !found || len(r.rest) > 0 || len(m) == 0 {
		return nil, errManifest
	}
	return m, nil
}

// IndexProof shows parts of the index under a manifest, which the same bundle holds.
//
//	index <the manifest's entry>
//	run <page number>:<page>... <hash>...     for each run of the manifest
type IndexProof struct {
	Manifest uint64
	Runs     []RunProof
}

// RunProof is some pages of a run in rising order, and the hashes of the largest subtrees that
// hold none of them, from left to right. It is empty for a run that the answer does not need.
type RunProof struct {
	Pages  []Page
	Hashes Path
}

// Page is a leaf of a run's tree.
type Page struct {
	Number uint64
	Pairs  []byte
}

func (p *IndexProof) append(text []byte) []byte {
	text = fmt.Appendf(text, "index %d\n", p.Manifest)
	for _, run := range p.Runs {
		text = append(text, "run"...)
		for _, page := range run.Pages {
			text = base64.StdEncoding.AppendEncode(fmt.Appendf(text, " %d:", page.Number), page.Pairs)
		}
		text = append(run.Hashes.appendEach(text, " "), '\n')
	}
	return text
}

var errIndexProof = errors.New("the bundle's proof of the index is malformed")

// indexProof consumes the lines of an IndexProof, if they are next.
func (r *bundleReader) indexProof() (*IndexProof, error) {
	numbers, path, ok := r.line("index", 1)
	if !ok {
		return nil, nil
	}
	proof := &IndexProof{Manifest: numbers[0]}
	for bytes.HasPrefix(r.rest, []byte("run")) {
		line, rest, ended := bytes.Cut(r.rest[len("run"):], []byte("\n"))
		run, ok := parseRunProof(string(line))
		if !ended || !ok || len(proof.Runs) == MaxRuns {
			return nil, errIndexProof
		}
		proof.Runs, r.rest = append(proof.Runs, run), rest
	}
	if len(path) > 0 {
		return nil, errIndexProof
	}
	return proof, nil
}

// parseRunProof reads words that each stand behind a space.
func parseRunProof(line string) (run RunProof, ok bool) {
	words, found := strings.CutPrefix(line, " ")
	if !found {
		return run, line == ""
	}
	for word := range strings.SplitSeq(words, " ") {
		digits, encoded, isPage := strings.Cut(word, ":")
		if isPage {
			number, isNumber := ParseNumber(digits)
			pairs, isBase64 := decodeBase64(encoded)
			run.Pages = append(run.Pages, Page{number, pairs})
			ok = isNumber && isBase64 && len(pairs) > 0 && len(run.Hashes) == 0
		} else {
			hash, isBase64 := decodeBase64(word)
			run.Hashes = append(run.Hashes, hash)
			ok = isBase64 && len(hash) == len(Hash{})
		}
		if !ok {
			return RunProof{}, false
		}
	}
	return run, true
}
