package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon"
	"github.com/seedlog/seedlog/internal/derive"
)

// nonceFlag is a flag that takes one nonce or a range.
type nonceFlag struct {
	derive.Range
	given bool
}

func (f *nonceFlag) Set(text string) (err error) {
	f.Range, err = derive.ParseRange(text)
	f.given = true
	return err
}

func (f *nonceFlag) Type() string { return "N[-M]" }

// expected returns a result for each nonce, from a repeated --expect or from a list in one.
func (f *nonceFlag) expected(given []string) ([]string, error) {
	if len(given) == 1 && !f.Single() {
		given = f.SplitResults(given[0])
	} else if len(given) == 0 {
		return nil, nil
	}
	if len(given) == 0 || uint64(len(given)-1) != f.Last-f.First {
		return nil, fmt.Errorf(`--expect needs one result for each nonce of %s, and has %d: list them in order, `+
			`as in --nonce 0-1 --expect "75.65;73.05"`, f, len(given))
	}
	return given, nil
}

const expectUsage = "the `RESULT` that the casino showed; for a range, repeat it or part the results with ;"

// roundFlag is a flag that takes a beacon's round.
type roundFlag uint64

func (f *roundFlag) register(cmd *cobra.Command) {
	cmd.Flags().Var(f, "round", "check that the salt is the signature of this round of the rules' beacon")
}

func (f *roundFlag) Set(text string) error {
	number, err := beacon.ParseNumber(text)
	*f = roundFlag(number)
	return err
}

func (f *roundFlag) String() string {
	if *f == 0 {
		return ""
	}
	return fmt.Sprint(uint64(*f))
}

func (f *roundFlag) Type() string { return "N" }

// nameFlag is a flag that takes an operator's name.
type nameFlag string

func (f *nameFlag) Set(text string) error {
	if text == "" { // as from a script's unset variable
		*f = ""
		return nil
	}
	name, err := parseName(text)
	*f = nameFlag(name)
	return err
}

func (f *nameFlag) String() string { return string(*f) }
func (f *nameFlag) Type() string   { return "NAME" }

// parseName reads an operator's name, which people write with capitals and the log without.
func parseName(text string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	return name, api.CheckName(name)
}

// toStdout reports whether the value of --out names no file.
func toStdout(out string) bool { return out == "" || out == "-" }

// seedFlags are the inputs of a roll.
type seedFlags struct {
	in         derive.Inputs
	secretSalt string
	params     []string
}

func (f *seedFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.in.ServerSeed, "server-seed", "", "the revealed server `SEED`; for a hash chain, the game's hash")
	flags.StringVar(&f.in.ClientSeed, "client-seed", "", "the client `SEED`, exactly as it was set")
	flags.StringVar(&f.in.Salt, "salt", "", "the public `SALT` of a hash chain or a shared game")
	flags.StringVar(&f.secretSalt, "secret-salt", "", "the `SALT` that is revealed with the seed, where the hash is of both")
	flags.StringArrayVar(&f.params, "param", nil, "a setting of the game as `NAME=VALUE`, such as mines=3; may be repeated")
}

func (f *seedFlags) inputs() (in derive.Inputs, err error) {
	in = f.in
	if in.ServerSeed == "" {
		return in, missingFlag("server-seed", "the casino shows the seed once you rotate it")
	}
	in.Params, err = derive.ParseParams(f.params)
	return in, err
}

func missingFlag(name, why string) error { return fmt.Errorf("--%s is missing: %s", name, why) }
