package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/server"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func connectFlag(flags *pflag.FlagSet, url *string) {
	flags.StringVar(url, "connect", "", "the `URL` of the running log (default: its policy's)")
}

func witnessFlags(flags *pflag.FlagSet, witnesses *server.Witnesses) {
	flags.StringSliceVar(&witnesses.List, "witness", nil, "make `VKEY@URL` a witness, in place of those in DATA/policy; may be repeated")
	flags.UintVar(&witnesses.Quorum, "quorum", 0, "how many of those `witnesses` must cosign (default: more than half)")
}

func readPolicy(cmd *cobra.Command, file string) (*trust.Policy, error) {
	text, err := cli.ReadText(cmd, file, trust.MaxPolicySize)
	if err != nil {
		return nil, err
	}
	policy, err := trust.ParsePolicy(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return policy, nil
}
