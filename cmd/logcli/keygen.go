package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/ledger"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/platform/keys"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func (a *app) keygenCommand() *cobra.Command {
	var out, from, voucher string
	var encrypt bool
	cmd := &cobra.Command{
		Use:   "keygen NAME",
		Short: "Make an operator's signing key",
		Long: `Make an Ed25519 key in a file that only you can read, and print its verifier key. Give that to the
log's registrar. With --from it prints the verifier key of a key that exists, as in a key service.

To change keys, run it with your current key in $SEEDLOG_KEY or --key: that key then vouches for the
new one in the log, which is what makes the new key yours.`,
		Example: `  logcli keygen casino.example --out casino.key
  logcli keygen casino.example --from hashivault://seedlog`,
		Args: cli.Args("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, err := parseName(args[0])
			if err != nil {
				return err
			}
			signer := &keys.Signer{}
			if from != "" {
				signer, err = keys.Load(cmd.Context(), from, name)
			} else {
				out = cmp.Or(out, name+".key")
				signer.Key, err = keys.Generate(out, name, encrypt)
				if err == nil {
					cli.Notef(cmd, "wrote the private key to %s", out)
				}
			}
			if err != nil {
				return err
			}
			vouched := a.vouchForNew(cmd, signer.Key, voucher)
			if a.json {
				return cli.PrintJSON(cmd, map[string]any{"name": name, "vkey": signer.Key, "key": cmp.Or(from, out), "vouched": vouched})
			}
			return cli.Printf(cmd, "%s\n", signer.Key)
		},
	}
	cmd.Flags().StringVarP(&out, "out", "o", "", "the `FILE` for the private key (default NAME.key)")
	cmd.Flags().BoolVar(&encrypt, "encrypt", false, "encrypt the file with a passphrase, from $"+keys.PassphraseVariable+" or the terminal")
	cmd.Flags().StringVar(&from, "from", "", "make no key, and use this `KEY`")
	cmd.Flags().StringVar(&voucher, "key", "", "your current `KEY`, to vouch for the new one ($SEEDLOG_KEY, if NAME is $SEEDLOG_OPERATOR)")
	cmd.MarkFlagsMutuallyExclusive("from", "out")
	cmd.MarkFlagsMutuallyExclusive("from", "encrypt")
	return cmd
}

// vouchPatience keeps keygen from hanging on a machine that cannot reach the log.
const vouchPatience = 10 * time.Second

// vouchForNew has the operator's current key, if there is one at hand, vouch for a key that is not
// admitted yet. The key is made by then, so a failure is only reported.
func (a *app) vouchForNew(cmd *cobra.Command, key api.Key, current string) (vouched bool) {
	if name, _ := parseName(os.Getenv("SEEDLOG_OPERATOR")); current == "" && name == key.Name {
		current = os.Getenv("SEEDLOG_KEY")
	}
	if current == "" {
		return false
	}
	receipt, err := a.vouchIfSuccessor(cmd, key, signerFlags{key.Name, current})
	switch {
	case err != nil:
		cli.Notef(cmd, "%s has not vouched for this key: %v\nif this key is to replace that one, run: logcli vouch %s", current, err, key)
	case receipt != nil:
		cli.Notef(cmd, "%s vouched for this key in entry %d", current, receipt.Index)
	}
	return receipt != nil
}

// vouchIfSuccessor returns no receipt if the key is admitted already, or its name has no live key.
func (a *app) vouchIfSuccessor(cmd *cobra.Command, key api.Key, current signerFlags) (*api.Receipt, error) {
	ctx, cancel := context.WithTimeout(cmd.Context(), vouchPatience)
	defer cancel()
	listed, err := a.keysOf(ctx, key.Name)
	if errors.Is(err, trust.ErrNotLogged) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if _, admitted := listed.Key(key.ID()); admitted || !slices.ContainsFunc(listed.Keys, ledger.Key.IsLive) {
		return nil, nil
	}
	operator, _, err := a.operator(cmd, current) // it may ask for a passphrase, which takes what time it takes
	if err != nil {
		return nil, err
	}
	return operator.Vouch(cmd.Context(), key)
}
