package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/seedlog/seedlog/internal/cli"
	"github.com/seedlog/seedlog/internal/derive"
)

// loadRules returns the built-in rules of that name, or those in that file.
func loadRules(nameOrPath string) (*derive.Rules, error) {
	return derive.Load(nameOrPath, func(path string) ([]byte, error) {
		const enoughToRefuse = 64 * derive.MaxDocumentSize
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		text := transform.NewReader(file, unicode.BOMOverride(transform.Nop)) // PowerShell saves UTF-16
		return io.ReadAll(io.LimitReader(text, enoughToRefuse))
	})
}

// completeRules offers the built-in names, and files.
func completeRules(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return derive.BuiltinNames(), cobra.ShellCompDirectiveDefault
}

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

// parseParams reads the values of a repeated --param flag.
func parseParams(pairs []string) (map[string]string, error) {
	params := map[string]string{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if name = strings.ToLower(strings.TrimSpace(name)); !ok || name == "" {
			return nil, fmt.Errorf("--param %.70q must be a name and a value, such as mines=3", pair)
		}
		if earlier, repeated := params[name]; repeated && earlier != value {
			return nil, fmt.Errorf("--param %s is given twice, with different values", name)
		}
		params[name] = value
	}
	return params, nil
}

// seedFlags are the inputs of a roll, for commands that work without a log.
type seedFlags struct {
	in     derive.Inputs
	params []string
}

func (f *seedFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.in.ServerSeed, "server-seed", "", "the revealed server `SEED`; for a hash chain, the game's hash")
	flags.StringVar(&f.in.ClientSeed, "client-seed", "", "the client `SEED`, exactly as it was set")
	flags.StringVar(&f.in.Salt, "salt", "", "the public `SALT` of a hash chain or a shared game")
	flags.StringArrayVar(&f.params, "param", nil, "a setting of the game as `NAME=VALUE`, such as mines=3; may be repeated")
}

func (f *seedFlags) inputs() (in derive.Inputs, err error) {
	if in = f.in; in.ServerSeed == "" {
		return in, missingFlag("server-seed", "the casino shows the seed once you rotate it")
	}
	in.Params, err = parseParams(f.params)
	return in, err
}

func missingFlag(name, why string) error { return fmt.Errorf("--%s is missing: %s", name, why) }

// printSteps prints a derivation, indented, one step a line.
func printSteps(out io.Writer, steps []derive.Step) error {
	for _, step := range steps {
		if _, err := fmt.Fprintf(out, "  %-8s %s\n", step.Label, cli.Safe(step.Text)); err != nil {
			return err
		}
	}
	return nil
}
