package main

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/platform/keys"
)

// signerFlags say who signs.
type signerFlags struct{ name, key string }

func (f *signerFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "operator", "", "your `NAME` in the log ($SEEDLOG_OPERATOR)")
	cmd.Flags().StringVar(&f.key, "key", "", "your `KEY`: a PEM file, hashivault://KEY or PLUGIN://KEY ($SEEDLOG_KEY)")
}

func (f *signerFlags) load(cmd *cobra.Command) (*keys.Signer, error) {
	name, key := cmp.Or(f.name, os.Getenv("SEEDLOG_OPERATOR")), cmp.Or(f.key, os.Getenv("SEEDLOG_KEY"))
	if name == "" || key == "" {
		return nil, errors.New("signing needs your name and key\n" +
			"set SEEDLOG_OPERATOR and SEEDLOG_KEY, or pass --operator and --key; logcli keygen makes a key")
	}
	name, err := parseName(name)
	if err != nil {
		return nil, err
	}
	return keys.Load(cmd.Context(), key, name)
}

func (a *app) operator(cmd *cobra.Command, signer signerFlags) (*client.Operator, *client.Client, error) {
	key, err := signer.load(cmd)
	if err != nil {
		return nil, nil, err
	}
	log, err := a.client("")
	if err != nil {
		return nil, nil, err
	}
	return client.NewOperator(log, key), log, nil
}

// client returns a casino's client of the log that the user's folder trusts. Its state is kept there too, unless another is given.
func (a *app) client(stateDir string) (*client.Client, error) {
	dir, policy, err := readTrusted(a, client.ParsePolicy)
	if err != nil {
		return nil, err
	}
	return client.NewFromPolicy(policy, client.Options{Origin: a.origin, URL: a.url, StateDir: cmp.Or(stateDir, string(dir)), Progress: walkProgress()})
}

// operatorRules is anyRules for a casino's client.
func (a *app) operatorRules(cmd *cobra.Command, text string) (*client.Rules, error) {
	rules, err := a.anyRules(cmd, text)
	if err != nil {
		return nil, err
	}
	return client.ParseRules(rules.Document())
}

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
