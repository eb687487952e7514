package server

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// witnessGroup names the group that Witnesses puts in a policy.
const witnessGroup = "witnesses"

// Witnesses replaces the witness, group and quorum lines of a policy.
type Witnesses struct {
	List   []string // each is VKEY@URL; an empty list leaves the policy alone
	Quorum uint     // how many must cosign; by default more than half
}

func (w Witnesses) lines() (string, error) {
	var lines strings.Builder
	var names []string
	for _, witness := range w.List {
		vkey, rest, found := strings.Cut(strings.TrimSpace(witness), "@http")
		if !found || len(strings.Fields(witness)) != 1 {
			return "", fmt.Errorf("a witness is its key, @ and its URL, "+
				"as in witness.example+1a2b3c4d+BKey...@https://witness.example, and %q is not", witness)
		}
		name, _, _ := strings.Cut(vkey, "+")
		names = append(names, name)
		fmt.Fprintf(&lines, "witness %s %s http%s\n", name, vkey, rest)
	}
	quorum := w.Quorum
	if quorum == 0 {
		quorum = uint(len(names)/2 + 1)
	}
	fmt.Fprintf(&lines, "group %s %d %s\nquorum %[1]s\n", witnessGroup, quorum, strings.Join(names, " "))
	return lines.String(), nil
}

// Check finds what is wrong with the witnesses before any log is made.
func (w Witnesses) Check() error {
	if w.Quorum > uint(len(w.List)) {
		return fmt.Errorf("a quorum of %d needs as many --witness flags, and there are %d", w.Quorum, len(w.List))
	}
	_, err := w.apply(fmt.Appendf(nil, "log %s\n", api.Key{Name: "any"}))
	return err
}

// Set writes the witnesses into a folder's policy.
func (w Witnesses) Set(folder *datadir.Folder) error {
	text, err := w.apply(folder.PolicyText)
	if err != nil {
		return err
	}
	return folder.SetPolicy(text)
}

// apply returns a policy's text with these witnesses in place of its own.
func (w Witnesses) apply(policy []byte) ([]byte, error) {
	if len(w.List) == 0 {
		return policy, nil
	}
	var text []byte
	for line := range strings.Lines(string(policy)) {
		if words := append(strings.Fields(line), ""); words[0] != "witness" && words[0] != "group" && words[0] != "quorum" {
			text = append(append(text, strings.TrimSuffix(line, "\n")...), '\n')
		}
	}
	lines, err := w.lines()
	if err != nil {
		return nil, err
	}
	text = append(text, lines...)
	if _, err := trust.ParsePolicy(text); err != nil {
		return nil, fmt.Errorf("--witness %s: %w", strings.Join(w.List, ","), cmp.Or(errors.Unwrap(err), err))
	}
	return text, nil
}
