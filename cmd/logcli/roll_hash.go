package main

import (
	"encoding/hex"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/verify"
)

// asksForHashAlone reports whether roll has a hash, and nothing that would need rules.
func asksForHashAlone(cmd *cobra.Command) bool {
	for _, name := range []string{"rules", "casino", "game", "client-seed", "salt", "param", "nonce", "expect", "explain", "round", "previous"} {
		if cmd.Flags().Changed(name) {
			return false
		}
	}
	return cmd.Flags().Changed("hash")
}

func (a *app) checkHashAlone(cmd *cobra.Command, f *rollFlags) error {
	hash, err := derive.ParseAnyHash(f.hash)
	if err != nil {
		return fmt.Errorf("--hash: %w", err)
	}
	verdict, err := (&verify.Judge{Adviser: advise}).HashAlone(hash, f.in.ServerSeed, f.secretSalt)
	if err != nil {
		return withFlag(err)
	}
	if a.json {
		err = cli.PrintJSON(cmd, struct {
			*verify.Verdict
			Hash string `json:"hash"` // a verdict's own has no room for a SHA-512
		}{verdict, hex.EncodeToString(hash)})
	} else {
		err = a.printRollVerdict(cmd, verdict, true)
	}
	if err != nil {
		return err
	}
	return cli.Exit(int(f.strict.status(verdict.Grade)), nil)
}
