package datadir

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/seedlog/seedlog/internal/platform/files"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Policy reads the folder's trust policy. Its first log is the folder's own.
func (o Options) Policy() (policy *trust.Policy, text []byte, err error) {
	text, err = os.ReadFile(o.Path(PolicyFile))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil, fmt.Errorf("%s holds no log: check --data, or create one with logd init", o.Dir)
	} else if err != nil {
		return nil, nil, err
	}
	policy, err = trust.ParsePolicy(text)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", o.Path(PolicyFile), err)
	}
	return policy, text, nil
}

// SetPolicy replaces the folder's policy.
func (f *Folder) SetPolicy(text []byte) error {
	policy, err := trust.ParsePolicy(text)
	if err != nil || bytes.Equal(text, f.PolicyText) {
		return err
	}
	f.Policy, f.PolicyText = policy, text
	return files.Write(f.Path(PolicyFile), text, files.Public)
}

const policyTemplate = `# The trust policy for this log, in the C2SP tlog-policy format. Give it to everyone who uses the log.
log %s %s
quorum none
`

// updatePolicy writes the policy, or makes its URL follow a new public URL or local port.
func (f *Folder) updatePolicy(name Name) error {
	if name.Origin != "" && name.Origin != f.Config.Key.Name {
		return fmt.Errorf("this log's origin is %s, and cannot change: leave out --origin, or choose another --data", f.Config.Key.Name)
	}
	text := fmt.Sprintf(policyTemplate, f.Config.Key, name.url())
	if exists(f.Path(PolicyFile)) {
		policy, old, err := f.Options.Policy()
		if err != nil {
			return err
		}
		listed := policy.Logs[0].URL
		followsPort := f.seat == 1 && strings.Contains(listed, "://127.0.0.1:")
		if listed == "" || listed == name.url() || (name.URL == "" && !followsPort) {
			return nil
		}
		before, after, _ := strings.Cut(string(old), policy.Logs[0].Key.String())
		text = before + policy.Logs[0].Key.String() + strings.Replace(after, listed, name.url(), 1)
	}
	if _, err := trust.ParsePolicy([]byte(text)); err != nil {
		return err
	}
	return files.Write(f.Path(PolicyFile), []byte(text), files.Public)
}
