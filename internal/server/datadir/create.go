package datadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/platform/files"
	"github.com/seedlog/seedlog/internal/platform/keys"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Name says what a log is called and where it is found.
type Name struct {
	Origin   string // by default the URL without its scheme; it never changes
	URL      string // the public one, if it was given
	LocalURL string // where this process listens
}

func (n Name) url() string { return strings.TrimRight(cmp.Or(n.URL, n.LocalURL), "/") }

func (n Name) isLocal() bool { return IsLoopbackURL(n.url()) }

// IsLoopbackURL reports whether a URL leads to this machine from this machine alone.
func IsLoopbackURL(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (strings.EqualFold(parsed.Hostname(), "localhost") || net.ParseIP(parsed.Hostname()).IsLoopback())
}

func (o Options) errNotCreated() error {
	return fmt.Errorf("%s holds no log, and one with a public URL is never created unasked\n"+
		"check --data, --database and the volume, or run logd restore; on a first run, create the log with logd init", o.Dir)
}

func (o Options) errCreated() error {
	return fmt.Errorf("%s or its database holds a log already: run logd serve, or choose another --data and --database", o.Dir)
}

func (f *Folder) create(ctx context.Context, want intent) error {
	if !want.mayCreate {
		return f.errNotCreated()
	}
	name := *want.name
	_, address, _ := strings.Cut(name.url(), "://")
	if !strings.HasPrefix(name.url(), "http") || address == "" {
		return fmt.Errorf("the log's URL must start with https:// or http://, and %q does not", name.url())
	}
	origin := name.NewOrigin()
	if err := api.CheckOrigin(origin); err != nil {
		return err
	}
	if err := f.checkKeyIsUnused(want.keyIsUnused); err != nil {
		return err
	}
	absent := slices.DeleteFunc([]string{LogKeyFile, RegistrarKeyFile, RegistrarPubFile}, f.Has)
	signer, err := loadOrGenerate(ctx, f.logKey(), f.Key == "", origin)
	if err != nil {
		return err
	}
	registrar, err := loadOrGenerate(ctx, f.registrarKey(), f.RegistrarKey == "", api.Registrar)
	if err != nil {
		return err
	}
	if err := files.Write(f.Path(RegistrarPubFile), []byte(registrar.Key.String()+"\n"), files.Public); err != nil {
		return err
	}
	f.Config.Key, f.Config.Signer, f.Config.Registrar = signer.Key, signer, registrar.Key
	if err := files.SyncFolder(f.Dir); err != nil { // no log may outlive its key
		return err
	}
	err = log.Create(ctx, f.Config)
	if errors.Is(err, log.ErrExists) {
		f.Config.Registrar = api.Key{}
		for _, file := range append(absent, newLogFile) { // these were made for a log that will never exist
			_ = os.Remove(f.Path(file))
		}
	}
	return err
}

// checkKeyIsUnused keeps a lost volume or a mistyped --data from passing for a first run: an empty
// log under a key that has signed before is a fork. Only its owner can tell whether a key has.
func (f *Folder) checkKeyIsUnused(ownersWord bool) error {
	switch {
	case ownersWord, f.Has(newLogFile):
		return nil
	case f.Key == "" && !f.Has(LogKeyFile): // it is about to be made, and a run that is cut short may go on with it
		return files.Write(f.Path(newLogFile), nil, files.Public)
	}
	return fmt.Errorf("%s holds no log, and a new one would be a fork if its key has signed for a log before\n"+
		"if it has, check --data and --database, or run logd restore; if it is unused, run logd init --unused-key", f.Dir)
}

// loadOrGenerate makes a missing key only at its default place: elsewhere it is a typing error.
func loadOrGenerate(ctx context.Context, reference string, isDefault bool, name string) (*keys.Signer, error) {
	if isDefault && !exists(reference) {
		if _, err := keys.Generate(reference, name, os.Getenv(keys.PassphraseVariable) != ""); err != nil {
			return nil, err
		}
	}
	return keys.Load(ctx, reference, name)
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

// NewOrigin returns the origin that a new log of this name gets: by default its URL without the scheme.
func (n Name) NewOrigin() string {
	_, address, _ := strings.Cut(n.url(), "://")
	return cmp.Or(n.Origin, address)
}
