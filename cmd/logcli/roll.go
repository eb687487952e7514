package main

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/beacon/bls"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/player/home"
	"github.com/seedlog/seedlog/internal/verify"
)

// longestChain is the default bound on a walk to a terminating hash.
const longestChain = 100_000_000

type rollFlags struct {
	seedFlags
	rules, casino, game, hash string
	nonces                    nonceFlag
	round                     roundFlag
	expect                    []string
	explain                   bool
	maxLinks, previous        uint64
	strict                    strictFlag
}

func (a *app) rollCommand() *cobra.Command {
	var f rollFlags
	cmd := &cobra.Command{
		Use:   "roll [--casino NAME | --rules NAME|FILE|ID] --server-seed SEED [flags]",
		Short: "Derive outcomes from revealed seeds, without a log",
		Long: `Derive the outcomes of a game from its revealed seeds. The seeds never leave this machine,
and a log is asked only for rules that are given by an id that is not built in.

Alone it is a calculator, and checks no commitment. With --hash, or where --expect differs, it ends in
a verdict. That is at best "matches": only a log shows others that the hash came before your bets.
A pin from "logcli pin --offline" shows it to you, and stands in for --hash.
With --round it checks that the salt is that round of the rules' beacon, which needs no server seed.
With --hash and no --rules it says only whether and how the seed gives that hash.`,
		Example: `  logcli roll --rules classic --server-seed b7e3c91f4a2d8e6015f9c3a7d4e8b2f6 \
    --client-seed shattered-demo-42 --nonce 38 --explain
  logcli roll --rules stake --game mines --param mines=3 --server-seed SEED --client-seed mine --nonce 0-99
  logcli roll --rules bustabit --server-seed GAME_HASH --salt BLOCK_HASH --expect 38.65
  logcli roll --casino stake --game crash --server-seed GAME_HASH --previous 100
  logcli roll --server-seed SEED --hash HASH
  logcli roll --rules duel-crash --server-seed SEED --salt SIGNATURE --round 27798178`,
		Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.roll(cmd, &f) },
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.rules, "rules", "", "the rules, as `NAME|FILE|ID`; see \"logcli rules list\"")
	casinoFlag(cmd, &f.casino)
	flags.StringVar(&f.game, "game", "", "the `GAME`, where the rules have several")
	flags.Var(&f.nonces, "nonce", "the bet's number, or a range such as 0-99")
	flags.StringVar(&f.hash, "hash", "", "check first that the server seed opens this `HASH`; for a chain, its terminating hash")
	flags.StringArrayVar(&f.expect, "expect", nil, expectUsage)
	flags.BoolVar(&f.explain, "explain", false, "show every step from the seeds to the outcome")
	f.round.register(cmd)
	f.strict.register(cmd)
	flags.Uint64Var(&f.maxLinks, "max-links", longestChain, "follow a chain for at most `N` links in search of --hash")
	flags.Uint64Var(&f.previous, "previous", 0, "for a chain, list the game and the `N` before it, numbered by --nonce or from --hash")
	cmd.MarkFlagsMutuallyExclusive("previous", "explain")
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
	if asksForHashAlone(cmd) {
		return a.checkHashAlone(cmd, f)
	}
	claim, err := a.rollClaim(cmd, f)
	if err != nil {
		return err
	}
	judge := &verify.Judge{Beacons: bls.Verifier{}, Adviser: advise, Progress: walkProgress(), MaxLinks: f.maxLinks}
	if dir, err := home.Default(); err == nil { // with no home, nothing is kept
		if err := dir.Keeper().BriefOffline(judge); err != nil {
			cli.Notef(cmd, "your pins were left out: %v", err)
		}
	}
	verdict, err := judge.Unlogged(cmd.Context(), claim)
	if err != nil {
		return withFlag(err)
	}
	if claim.ServerSeed == "" { // the verdict is on a round alone
		if err := a.printRollVerdict(cmd, verdict, true); err != nil {
			return err
		}
		return cli.Exit(int(f.strict.status(verdict.Grade)), nil)
	}
	game, _ := verdict.Formula.Game(verdict.Game) // the judge has found it
	noteCaveats(cmd, game, f.in)
	if f.secretSalt != "" && !verdict.Formula.Envelope().Salted() {
		cli.Notef(cmd, "these rules do not salt the hash, so --secret-salt has no effect")
	}

	printer := rollPrinter{
		out: bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10), json: a.json, alone: f.nonces.Single(), numbered: game.UsesNonce(),
	}
	if !verdict.IsCalculation {
		printer.grade = verdict.Grade
	}
	if cmd.Flags().Changed("previous") {
		err = printer.printPrevious(verdict, f.previous)
	} else {
		err = printer.printAll(verdict, f.explain)
	}
	if err := errors.Join(err, printer.out.Flush()); err != nil {
		return err
	}
	if printer.aside != "" {
		cli.Notef(cmd, "%s", printer.aside)
	}
	if verdict.IsCalculation {
		for _, check := range verdict.Caveats() {
			cli.Notef(cmd, "%s", strings.TrimSpace(check.Reason+" "+check.Next))
		}
		cli.Notef(cmd, "this checked no commitment: give --hash to hold the seed against one")
		if !f.strict {
			return nil
		}
	} else if err := a.printRollVerdict(cmd, verdict, len(claim.Expect) > 0); err != nil {
		return err
	}
	return cli.Exit(int(f.strict.status(verdict.Grade)), nil)
}

func (a *app) rollClaim(cmd *cobra.Command, f *rollFlags) (claim verify.Claim, err error) {
	if f.rules == "" && f.casino == "" {
		return claim, missingFlag("rules", `give those or --casino; "logcli rules list" shows the built-in ones, and "logcli rules detect" finds yours`)
	}
	claim = verify.Claim{
		ServerSeed: f.in.ServerSeed, SecretSalt: f.secretSalt, ClientSeed: cli.IfSet(cmd, "client-seed", f.in.ClientSeed), Salt: f.in.Salt,
		Round: uint64(f.round), Game: f.game, Nonces: cli.IfSet(cmd, "nonce", f.nonces.Range),
	}
	if f.rules != "" {
		claim.Rules, err = a.anyRules(cmd, f.rules)
		if err != nil {
			return claim, err
		}
	}
	claim.Casino, err = loadCasino(cmd, f.casino)
	if err != nil {
		return claim, err
	}
	claim.Params, err = derive.ParseParams(f.params)
	if err != nil {
		return claim, err
	}
	if cmd.Flags().Changed("hash") {
		claim.Hash, err = api.ParseHash(f.hash)
		if err != nil {
			return claim, fmt.Errorf("--hash: %w", err)
		}
	}
	claim.Expect, err = f.nonces.expected(f.expect)
	return claim, err
}

// noteShape warns a casino that tries its own seeds, before it commits any under rules that they do not fit.
func noteShape(cmd *cobra.Command, rules *derive.Rules, seed string) {
	envelope := rules.Envelope()
	misfit := envelope.Fits(seed)
	if misfit == nil || envelope.Kind == derive.Chain || envelope.Salted() {
		return
	}
	remedy := "no rules can hold it: a seed has only letters, digits and + / = . _ -"
	if shape, found := envelope.ShapeFor(seed); found {
		remedy = fmt.Sprintf(`to make rules that it fits, save "logcli rules show %s --document" as a file, and in it set a name of your own, `+
			`seed.alphabet to %q, and seed.min and seed.max to %d; then run "logcli rules lint" on the file`,
			rules.Name(), shape.Alphabet, shape.Max)
	}
	if risk := rules.RiskOf(seed, nil); risk != nil {
		misfit = fmt.Errorf("%w, and %w", misfit, risk)
	}
	cli.Notef(cmd, "this seed does not fit the rules %s: %v\n%s", rules.Name(), misfit, remedy)
}

func noteCaveats(cmd *cobra.Command, game *derive.Game, in derive.Inputs) {
	rules := game.Rules()
	if rules.IsBuiltin() && !game.Confirmed() {
		cli.Notef(cmd, "%s %s is unconfirmed: it is written from the formula alone", rules.Name(), game.Name())
	}
	if err := rules.Unsafe(); err != nil {
		cli.Notef(cmd, "these rules are unsafe: %v", err)
	}
	noteShape(cmd, rules, in.ServerSeed)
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
		cli.Notef(cmd, "these rules use no public salt, so --salt has no effect: one that is hashed with the seed is --secret-salt")
	}
}
