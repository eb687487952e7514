package main

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api/client"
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
