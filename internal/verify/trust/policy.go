package trust

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
)

// MaxPolicySize bounds a policy file, in bytes.
const MaxPolicySize = 64 << 10

// Policy is a C2SP tlog-policy: the logs to trust, and the witnesses that must have cosigned.
type Policy struct {
	Logs      []Log
	Witnesses []Witness

	groups  map[string]group
	quorum  string // "" for none
	entries *memo[*shown]
}

// Log is a trusted log. Its key's name is its origin.
type Log struct {
	Key api.Key
	URL string // may be empty

	verifier note.Verifier
}

// Witness is a cosigner.
type Witness struct {
	Name string // within the policy
	VKey string
	URL  string // may be empty

	Verifier note.Verifier
}

type group struct {
	threshold int
	members   []string
}

// ParsePolicy reads a policy file.
func ParsePolicy(text []byte) (*Policy, error) {
	if len(text) > MaxPolicySize {
		return nil, fmt.Errorf("a policy is at most %d bytes", MaxPolicySize)
	}
	b := policyBuilder{
		Policy:  &Policy{groups: map[string]group{}, entries: newMemo[*shown](maxKnownEntries)},
		defined: map[string]bool{}, used: map[string]bool{}, keys: map[string]bool{},
	}
	for i, line := range strings.Split(string(text), "\n") {
		if err := b.line(line); err != nil {
			return nil, fmt.Errorf("line %d of the policy: %w", i+1, err)
		}
	}
	switch {
	case len(b.Logs) == 0:
		return nil, errors.New(`the policy has no "log" line`)
	case !b.hasQuorum:
		return nil, errors.New(`the policy has no "quorum" line: write "quorum none" to require no witness`)
	}
	return b.Policy, nil
}

type policyBuilder struct {
	*Policy
	defined, used, keys map[string]bool
	hasQuorum           bool
}

func (b *policyBuilder) line(line string) error {
	if strings.ContainsFunc(line, func(r rune) bool { return (r < ' ' && r != '\t') || r == 0x7f }) {
		return errors.New("it holds a control character, such as the carriage return of a Windows line ending")
	}
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	if len(words) == 0 || words[0][0] == '#' {
		return nil
	}
	switch keyword, args := words[0], words[1:]; {
	case keyword == "log" && (len(args) == 1 || len(args) == 2):
		return b.log(args[0], args[1:])
	case keyword == "witness" && (len(args) == 2 || len(args) == 3):
		return b.witness(args[0], args[1], args[2:])
	case keyword == "group" && len(args) >= 3:
		return b.group(args[0], args[1], args[2:])
	case keyword == "quorum" && len(args) == 1:
		return b.setQuorum(args[0])
	}
	return errors.New(`want "log KEY [URL]", "witness NAME KEY [URL]", "group NAME all|any|K MEMBER..." or "quorum NAME|none"`)
}

func (b *policyBuilder) log(vkey string, address []string) error {
	key, err := api.ParseKey(vkey)
	if err != nil {
		return err
	}
	verifier, err := note.NewVerifier(vkey)
	if err != nil {
		return err
	}
	log := Log{Key: key, verifier: remember(verifier)}
	log.URL, err = optionalURL(address)
	if err != nil {
		return err
	}
	b.Logs = append(b.Logs, log)
	return b.claimKey("log", key.Public)
}

func (b *policyBuilder) witness(name, vkey string, address []string) error {
	verifier, err := newCosigner(vkey)
	if err != nil {
		return err
	}
	witness := Witness{Name: name, VKey: vkey, Verifier: remember(verifier)}
	witness.URL, err = optionalURL(address)
	if err != nil {
		return err
	}
	b.Witnesses = append(b.Witnesses, witness)
	return errors.Join(b.define(name), b.claimKey("witness", verifier.public))
}

func (b *policyBuilder) group(name, count string, members []string) error {
	threshold, err := strconv.Atoi(count)
	switch {
	case count == "all":
		threshold = len(members)
	case count == "any":
		threshold = 1
	case err != nil || threshold < 1 || threshold > len(members) || strconv.Itoa(threshold) != count:
		return fmt.Errorf("the threshold must be all, any, or 1 to %d", len(members))
	}
	for _, member := range members {
		if !b.defined[member] {
			return fmt.Errorf("%q is not defined above", member)
		}
		if b.used[member] {
			return fmt.Errorf("%q is a member twice", member)
		}
		b.used[member] = true
	}
	b.groups[name] = group{threshold, members}
	return b.define(name)
}

func (b *policyBuilder) setQuorum(name string) error {
	switch {
	case b.hasQuorum:
		return errors.New("there is a second quorum")
	case name != "none" && !b.defined[name]:
		return fmt.Errorf("%q is not defined above", name)
	case name != "none":
		b.quorum = name
	}
	b.hasQuorum = true
	return nil
}

func (b *policyBuilder) define(name string) error {
	if name == "none" || b.defined[name] {
		return fmt.Errorf("the name %q is taken", name)
	}
	b.defined[name] = true
	return nil
}

func (b *policyBuilder) claimKey(role string, public [32]byte) error {
	if b.keys[role+string(public[:])] {
		return fmt.Errorf("another %s has the same public key", role)
	}
	b.keys[role+string(public[:])] = true
	return nil
}

func optionalURL(words []string) (string, error) {
	if len(words) == 0 {
		return "", nil
	}
	if u, err := url.Parse(words[0]); err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
		return "", fmt.Errorf("%q is not an http or https URL", words[0])
	}
	return strings.TrimRight(words[0], "/"), nil
}

// Log returns the log with that origin, or the first if origin is empty. Where the log is listed
// with several keys, it returns the first line that has a URL.
func (p *Policy) Log(origin string) (Log, error) {
	if origin == "" {
		origin = p.Logs[0].Key.Name
	}
	if i := slices.IndexFunc(p.Logs, func(l Log) bool { return l.Key.Name == origin && l.URL != "" }); i >= 0 {
		return p.Logs[i], nil
	}
	if i := slices.IndexFunc(p.Logs, func(l Log) bool { return l.Key.Name == origin }); i >= 0 {
		return p.Logs[i], nil
	}
	return Log{}, fmt.Errorf("the policy lists no log named %q", origin)
}

// origins returns the logs' names, the newest first.
func (p *Policy) origins() (origins []string) {
	for _, log := range p.Logs {
		if !slices.Contains(origins, log.Key.Name) {
			origins = append(origins, log.Key.Name)
		}
	}
	return origins
}

// Age is 0 for the newest log, which a policy lists first, and higher for older ones. It is -1 for a log that is not listed.
func (p *Policy) Age(origin string) int { return slices.Index(p.origins(), origin) }

// OldestFirst returns one line for each log, as Log does.
func (p *Policy) OldestFirst() (logs []Log) {
	for _, origin := range slices.Backward(p.origins()) {
		log, _ := p.Log(origin)
		logs = append(logs, log)
	}
	return logs
}

// NeedsWitnesses is false under "quorum none".
func (p *Policy) NeedsWitnesses() bool { return p.quorum != "" }

// WithoutQuorum returns the policy that is content with the log's own signature. It suits a
// receipt that is too fresh for witnesses. Cosignatures that are present are still checked.
func (p *Policy) WithoutQuorum() *Policy {
	relaxed := *p
	relaxed.quorum = ""
	return &relaxed
}

// QuorumMet reports whether the cosignatures are enough.
func (p *Policy) QuorumMet(cosignatures []Cosignature) bool {
	return p.quorum == "" || p.satisfied(p.quorum, cosignatures)
}

func (p *Policy) satisfied(name string, cosignatures []Cosignature) bool {
	g, isGroup := p.groups[name]
	if !isGroup {
		return slices.ContainsFunc(cosignatures, func(c Cosignature) bool { return c.Witness == name })
	}
	met := 0
	for _, member := range g.members {
		if p.satisfied(member, cosignatures) {
			met++
		}
	}
	return met >= g.threshold
}
