package datadir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/platform/files"
	"github.com/seedlog/seedlog/internal/platform/keys"
)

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
	if err := name.check(); err != nil {
		return err
	}
	if err := f.checkKeyIsUnused(want.keyIsUnused); err != nil {
		return err
	}
	absent := slices.DeleteFunc([]string{LogKeyFile, RegistrarKeyFile, RegistrarPubFile}, f.Has)
	signer, err := loadOrGenerate(ctx, f.logKey(), f.Key == "", name.NewOrigin())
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
