package main

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/verify"
)

// longestChain is the default bound on a walk to a terminating hash.
const longestChain = 100_000_000

type rollFlags struct {
	seedFlags
	rules, game, hash string
	nonces            nonceFlag
	expect            []string
	explain           bool
	maxLinks          uint64
}

func (a *app) rollCommand() *cobra.Command {
	var f rollFlags
	cmd := &cobra.Command{
		Use:   "roll --rules NAME|FILE|ID --server-seed SEED [flags]",
		Short: "Derive outcomes from revealed seeds, without a log",
		Long: `Derive the outcomes of a game from its revealed seeds. The seeds never leave this machine,
and a log is asked only for rules that are given by an id that is not built in.

This shows what the seeds give. It does not show that the casino committed to them
before you played: "logcli verify" checks that against the log.

The status is 1 if --hash or --expect does not match, and 3 if a chain does not reach --hash
within --max-links, as it may be longer.`,
		Example: `  logcli roll --rules classic --server-seed b7e3c91f4a2d8e6015f9c3a7d4e8b2f6 \
    --client-seed shattered-demo-42 --nonce 38 --explain
  logcli roll --rules stake --game mines --param mines=3 --server-seed SEED --client-seed mine --nonce 0-99
  logcli roll --rules bustabit --server-seed GAME_HASH --salt BLOCK_HASH --expect 38.65`,
		Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.roll(cmd, &f) },
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.rules, "rules", "", "the rules, as `NAME|FILE|ID`; see \"logcli rules list\"")
	flags.StringVar(&f.game, "game", "", "the `GAME`, where the rules have several")
	flags.Var(&f.nonces, "nonce", "the bet's number, or a range such as 0-99")
	flags.StringVar(&f.hash, "hash", "", "check first that the server seed opens this `HASH`; for a chain, its terminating hash")
	flags.StringArrayVar(&f.expect, "expect", nil, expectUsage)
	flags.BoolVar(&f.explain, "explain", false, "show every step from the seeds to the outcome")
	flags.Uint64Var(&f.maxLinks, "max-links", longestChain, "follow a chain for at most `N` links in search of --hash")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("rules", completeRules))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("game", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		rules, err := loadRules(cmd, f.rules)
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		return rules.Games(), cobra.ShellCompDirectiveNoFileComp
	}))
	return cmd
}

func (a *app) roll(cmd *cobra.Command, f *rollFlags) error {
	if f.rules == "" {
		return missingFlag("rules", `"logcli rules list" shows the built-in ones, and "logcli rules detect" finds yours`)
	}
	rules, err := a.anyRules(cmd, f.rules)
	if err != nil {
		return err
	}
	game, err := f.chooseGame(cmd, rules)
	if err != nil {
		return err
	}
	in, err := f.inputs()
	if err != nil {
		return err
	}
	roller, err := game.Roller(in)
	if err != nil {
		return err
	}
	if cmd.Flags().Changed("hash") {
		if err := f.checkCommitment(cmd, game.Rules().Envelope()); err != nil {
			return err
		}
	}
	noteCaveats(cmd, game, in)
	printer := rollPrinter{out: bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10), json: a.json, alone: f.nonces.Single(), numbered: game.UsesNonce()}
	status := cli.OK
	for nonce := range f.nonces.All() {
		var line rollLine
		if line, err = f.rollOne(game, roller, in, nonce); err == nil {
			err = printer.print(&line)
		}
		if err != nil {
			break
		}
		if line.Matches != nil && !*line.Matches {
			status = cli.Failed
		}
	}
	if err = errors.Join(err, printer.out.Flush()); err != nil {
		return err
	}
	return cli.Exit(status, nil)
}

// chooseGame also refuses flags that do not go with the game, before any work.
func (f *rollFlags) chooseGame(cmd *cobra.Command, rules *derive.Rules) (*derive.Game, error) {
	game, err := rules.Game(f.game)
	switch {
	case err != nil:
		return nil, askForGame(err)
	case game.UsesClientSeed() && !cmd.Flags().Changed("client-seed"):
		return nil, missingFlag("client-seed", "these rules hash it into every bet")
	case game.UsesSalt() && f.in.Salt == "":
		return nil, missingFlag("salt", "these rules hash it into every game")
	case game.UsesNonce() && !f.nonces.given:
		return nil, missingFlag("nonce", fmt.Sprintf("it is the bet's number, and these rules count from %d", rules.FirstNonce()))
	case !game.UsesNonce() && !f.nonces.Single():
		return nil, errors.New("these rules have one outcome for each server seed, so leave --nonce out")
	}
	f.expect, err = f.nonces.expected(f.expect)
	return game, err
}

func (f *rollFlags) checkCommitment(cmd *cobra.Command, envelope derive.Envelope) error {
	hash, err := api.ParseHash(f.hash)
	if err != nil {
		return fmt.Errorf("--hash: %w", err)
	}
	seed, isChain := f.in.ServerSeed, envelope.Kind == derive.Chain
	switch links, opens, err := verify.Opens(walkProgress(), envelope, hash, seed, f.maxLinks); {
	case err != nil:
		return err
	case opens && isChain:
		cli.Notef(cmd, "the game's hash leads to the terminating hash in %d links", links)
		return nil
	case opens:
		cli.Notef(cmd, "the server seed opens the hash")
		return nil
	case isChain:
		return cli.Exit(cli.Unchecked, fmt.Errorf("the game's hash does not lead to that terminating hash within %d links, so no roll is given\nif the chain is longer, raise --max-links", f.maxLinks))
	}
	message := "the server seed does not open the hash, so no roll is given"
	if got, ok := envelope.Commit.Hash(seed); ok {
		message += fmt.Sprintf("\nits hash is %x", got)
	}
	if slip := derive.CommitmentSlip(envelope, hash, seed); slip != "" {
		message += "\nhint: " + slip
	}
	return cli.Exit(cli.Failed, errors.New(message))
}

func noteCaveats(cmd *cobra.Command, game *derive.Game, in derive.Inputs) {
	rules := game.Rules()
	if rules.IsBuiltin() && !game.Confirmed() {
		cli.Notef(cmd, "%s %s is unconfirmed: it is written from the formula alone", rules.Name(), game.Name())
	}
	if err := rules.Unsafe(); err != nil {
		cli.Notef(cmd, "these rules are unsafe: %v", err)
	}
	for _, seed := range []struct{ what, text string }{{"server seed", in.ServerSeed}, {"client seed", in.ClientSeed}, {"salt", in.Salt}} {
		if seed.text != strings.TrimSpace(seed.text) {
			cli.Notef(cmd, "the %s begins or ends with whitespace, which is hashed like any other character", seed.what)
		}
	}
	if rules.Envelope().Kind == derive.Chain && in.ServerSeed != strings.ToLower(in.ServerSeed) {
		cli.Notef(cmd, "the game's hash has capitals, and a chain's links have none: that may change the outcome")
	}
	if in.ClientSeed != "" && !game.UsesClientSeed() {
		cli.Notef(cmd, "these rules use no client seed, so --client-seed has no effect")
	}
	if in.Salt != "" && !game.UsesSalt() {
		cli.Notef(cmd, "these rules use no salt, so --salt has no effect")
	}
}

func (f *rollFlags) rollOne(game *derive.Game, roller *derive.Roller, in derive.Inputs, nonce uint64) (line rollLine, err error) {
	line.Nonce = nonce
	if f.explain {
		line.Steps, err = roller.Explain(nonce)
	}
	if err == nil {
		line.Outcome, err = roller.Roll(nonce)
	}
	if err != nil {
		return line, fmt.Errorf("nonce %d: %w", nonce, err)
	}
	if len(f.expect) == 0 {
		return line, nil
	}
	line.Expected = f.expect[nonce-f.nonces.First]
	matches, err := line.Outcome.Matches(line.Expected)
	if err != nil {
		return line, fmt.Errorf("--expect: %w", err)
	}
	line.Matches, line.Hint = &matches, game.Slip(in, nonce, line.Expected)
	return line, nil
}
