package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/operator/importer"
	"github.com/seedlog/seedlog/internal/platform/cli"
)

type operatorCall func(*client.Operator) (*api.Receipt, error)

// forHash completes a command that acts as an operator on the hash in its argument.
func (a *app) forHash(cmd *cobra.Command, hash *api.Hash, act func(*client.Operator) error) *cobra.Command {
	var signer signerFlags
	signer.register(cmd)
	cmd.Args = cli.Args("HASH")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		*hash, err = api.ParseHash(args[0])
		if err != nil {
			return err
		}
		operator, _, err := a.operator(cmd, signer)
		if err != nil {
			return err
		}
		return act(operator)
	}
	return cmd
}

// aboutHash is forHash for a command that prints only where it was logged.
func (a *app) aboutHash(cmd *cobra.Command, done string, hash *api.Hash, send operatorCall) *cobra.Command {
	return a.forHash(cmd, hash, func(operator *client.Operator) error {
		receipt, err := send(operator)
		if errors.Is(err, client.ErrMismatch) {
			return fmt.Errorf("%w\n--force sends it all the same, and the log then keeps it as evidence against you", err)
		} else if err != nil {
			return err
		}
		if a.json {
			return cli.PrintJSON(cmd, map[string]any{"hash": hash, "index": receipt.Index, "receipt": receipt})
		}
		if forced, _ := cmd.Flags().GetBool("force"); forced { // most commands have no such flag
			sent := "seed"
			if cmd.Flags().Changed("salt") {
				sent = "salt"
			}
			cli.Notef(cmd, "the %s was sent unchecked: if it does not match, the log now holds that as evidence (logcli verify %s)", sent, hash)
		}
		return cli.Printf(cmd, "%s in entry %d\n", done, receipt.Index)
	})
}

func revealByFlag(cmd *cobra.Command, by *time.Time, within *time.Duration) {
	const usage = "promise a reveal by this `TIME`: a span such as 10m, or a moment such as 2027-01-02T15:04:05Z"
	cmd.Flags().Func("reveal-by", usage, func(text string) (err error) {
		*by, *within, err = client.ParseDeadline(text)
		return err
	})
}

func (a *app) commitCommand() *cobra.Command {
	var commitment client.Commitment
	var rules string
	var seq uint64
	cmd := &cobra.Command{
		Use:   "commit HASH",
		Short: "Log a seed's hash before play",
		Long: `Log the hash of a server seed, or a chain's terminating hash, as the next seed of a channel. The
rules are published on first use. Show the hash to the player only once this has succeeded.
Repeating it changes nothing.`,
		Example: `  logcli commit HASH --rules classic --tag PLAYERS_TAG
  logcli commit HASH --rules d6 --tag table-1 --reveal-by 10m
  logcli commit HASH --rules crash-beacon --tag crash --ahead`,
	}
	cmd.Flags().StringVar(&rules, "rules", "", "the formula: a built-in `NAME`, a file, or the id of logged rules")
	cmd.Flags().StringVar(&commitment.Tag, "tag", "", "the channel: the player's `TAG`, or a public game's name")
	cmd.Flags().Uint64Var(&seq, "seq", 0, "the seed's sequence `NUMBER` on the channel (default: the channel's next)")
	revealByFlag(cmd, &commitment.RevealBy, &commitment.RevealWithin)
	cmd.Flags().BoolVar(&commitment.Ahead, "ahead", false, "queue the seed for a shared game, and leave the earlier ones in play")
	cli.Require(cmd, "rules", "tag")
	return a.aboutHash(cmd, "committed", &commitment.Hash, func(operator *client.Operator) (_ *api.Receipt, err error) {
		commitment.Rules, err = a.operatorRules(cmd, rules)
		if err != nil {
			return nil, err
		}
		if importer.IsGuessable(commitment.Tag, commitment.Rules) {
			cli.Notef(cmd, "warning: this tag is short, or looks like an account number or a name\n%s", guessedTag)
		}
		commitment.Seq = cli.IfSet(cmd, "seq", seq)
		return operator.Commit(cmd.Context(), commitment)
	})
}

func (a *app) roundCommand() *cobra.Command {
	var naming client.Naming
	cmd := &cobra.Command{
		Use:   "round HASH",
		Short: "Log which round of a beacon will be a seed's salt",
		Long: `Log which round of the rules' beacon will be the salt of a seed or a chain, and print when it is due.
Close the bets before then. Afterwards, give the round's signature to logcli start as --salt.
A seed has one round: repeating this prints the first.`,
		Example: `  logcli round HASH
  logcli round HASH --not-before 2027-01-02T15:04:05Z`,
	}
	cmd.Flags().Uint64Var(&naming.Round, "round", 0, "the round's `NUMBER` (default: the first that is safe, and later than the previous seed's)")
	cmd.Flags().TimeVar(&naming.NotBefore, "not-before", time.Time{}, []string{time.RFC3339}, "choose a round that is due after this `TIME`")
	cmd.Flags().DurationVar(&naming.Margin, "margin", client.DefaultMargin, "the least `SPAN` until the round is due, for the log and its witnesses")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if (cmd.Flags().Changed("round") && naming.Round == 0) || naming.Margin == 0 {
			return cli.Misuse(cmd, "--round counts from 1, and --margin from 1s")
		}
		return nil
	}
	return a.forHash(cmd, &naming.Hash, func(operator *client.Operator) error {
		draw, err := operator.NameRound(cmd.Context(), naming)
		if err != nil {
			return err
		}
		if a.json {
			return cli.PrintJSON(cmd, map[string]any{
				"hash": naming.Hash, "index": draw.Receipt.Index, "receipt": draw.Receipt, "round": draw.Round, "due": draw.Due,
			})
		}
		return cli.Printf(cmd, "named round %d, due at %s, in entry %d\n", draw.Round, draw.Due.Format(time.RFC3339), draw.Receipt.Index)
	})
}

func (a *app) startCommand() *cobra.Command {
	var play client.Play
	var nonce, from uint64
	cmd := &cobra.Command{
		Use:   "start HASH",
		Short: "Log the client seed or salt that a seed is played with",
		Long: `Log that from a nonce on, a seed is played with a client seed or a public salt. The log gets only a
keyed digest of a client seed. When the player changes it, start again with the next bet's nonce.
At one nonce, the last client seed stands. If the seed has a round, the salt must be its signature.`,
		Example: `  logcli start HASH --tag PLAYERS_TAG --client-seed their-seed
  logcli start TERMINATING_HASH --salt BLOCK_HASH --nonce 1`,
	}
	cmd.Flags().StringVar(&play.Tag, "tag", "", "the `TAG` that the seed was committed under")
	cmd.Flags().StringVar(&play.ClientSeed, "client-seed", "", "the player's client `SEED`")
	cmd.Flags().StringVar(&play.Salt, "salt", "", "a public `SALT`, in place of a client seed")
	cmd.Flags().BoolVar(&play.Force, "force", false, "send a salt that is not the signature of the seed's round")
	cmd.Flags().Uint64Var(&nonce, "nonce", 0, "the first `NONCE` it covers, or a chain's first game number (default: the rules' first, or 1 for a beacon's chain)")
	cmd.Flags().Uint64Var(&from, "from", 0, "for a chain that was in play before its commit, the first `GAME` played after it")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("client-seed") == cmd.Flags().Changed("salt") {
			return cli.Misuse(cmd, "give either --client-seed with --tag, or --salt")
		}
		return nil
	}
	return a.aboutHash(cmd, "started", &play.Hash, func(operator *client.Operator) (*api.Receipt, error) {
		play.Nonce, play.LoggedFrom = cli.IfSet(cmd, "nonce", nonce), cli.IfSet(cmd, "from", from)
		play.EmptyClientSeed = cmd.Flags().Changed("client-seed") && play.ClientSeed == ""
		return operator.Start(cmd.Context(), play)
	})
}

// openingFlags describe a reveal.
type openingFlags struct {
	client.Opening
	bets uint64
}

func (f *openingFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Seed, "seed", "", "the server `SEED`, or a chain's link")
	cmd.Flags().Uint64Var(&f.bets, "bets", 0, "the `COUNT` of bets that the seed served; for a chain, of games up to the link")
	cmd.Flags().BoolVar(&f.Force, "force", false, "send a seed that does not match the hash")
	cli.Require(cmd, "seed")
}

func (f *openingFlags) opening(cmd *cobra.Command) client.Opening {
	f.Bets = int64(min(f.bets, api.MaxNumber+1)) // too large, but never negative
	f.Counted = cmd.Flags().Changed("bets")
	return f.Opening
}

func (a *app) revealCommand() *cobra.Command {
	var flags openingFlags
	cmd := &cobra.Command{
		Use:   "reveal HASH",
		Short: "Log a seed once play with it is over",
		Long: `Log the seed behind a hash, and how many bets it served. The seed is checked against the hash before
it leaves this machine. Reveal only after every round that uses the seed has settled.`,
		Example: "  logcli reveal HASH --seed SEED --bets 39",
	}
	flags.register(cmd)
	return a.aboutHash(cmd, "revealed", &flags.Hash, func(operator *client.Operator) (*api.Receipt, error) {
		return operator.Reveal(cmd.Context(), flags.opening(cmd))
	})
}

func (a *app) rotateCommand() *cobra.Command {
	var flags openingFlags
	var rotation client.Rotation
	var clientSeed, next, rules string
	var seq uint64
	cmd := &cobra.Command{
		Use:   "rotate HASH",
		Short: "Reveal a seed, start the next, and commit the one after",
		Long: `Log a rotation as one entry: reveal HASH, start the seed that is committed after it with the
player's client seed, and commit a new hash behind that. Without --client-seed no start is logged.`,
		Example: "  logcli rotate HASH --seed SEED --bets 39 --tag PLAYERS_TAG --client-seed their-seed --next NEW_HASH",
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&rotation.Tag, "tag", "", "the channel's `TAG`")
	cmd.Flags().StringVar(&clientSeed, "client-seed", "", "the client `SEED` for the seed that starts")
	cmd.Flags().StringVar(&next, "next", "", "the new `HASH` to commit")
	cmd.Flags().StringVar(&rules, "rules", "", "the new seed's rules, by `NAME`, file or id (default: as before)")
	cmd.Flags().Uint64Var(&seq, "seq", 0, "the new seed's sequence `NUMBER` (default: the one after the seed that starts)")
	revealByFlag(cmd, &rotation.RevealBy, &rotation.RevealWithin)
	cli.Require(cmd, "next")
	return a.aboutHash(cmd, "rotated", &flags.Hash, func(operator *client.Operator) (_ *api.Receipt, err error) {
		rotation.Next, err = api.ParseHash(next)
		if err != nil {
			return nil, fmt.Errorf("--next: %w", err)
		}
		if rules != "" {
			rotation.Rules, err = a.operatorRules(cmd, rules)
			if err != nil {
				return nil, err
			}
		}
		rotation.Reveal, rotation.ClientSeed = flags.opening(cmd), cli.IfSet(cmd, "client-seed", clientSeed)
		rotation.Seq = cli.IfSet(cmd, "seq", seq)
		return operator.Rotate(cmd.Context(), rotation)
	})
}

func (a *app) abandonCommand() *cobra.Command {
	var hash api.Hash
	var reason string
	cmd := &cobra.Command{
		Use:   "abandon HASH",
		Short: "Log that a seed is lost, or was never used",
		Long: `Log that a seed will not be revealed. It still counts as unrevealed, and monitors report it. If you
have the seed, reveal it with --bets 0 instead. A hash chain has no such reveal: if no game of it was
played, --reason unused calls it off. Once it has a start, that works only if it had a beacon's round
by then and is not imported: monitors report any other as unrevealed.`,
		Example: "  logcli abandon HASH --reason lost",
	}
	cmd.Flags().StringVar(&reason, "reason", "", "`WHY`: lost or unused")
	cli.Require(cmd, "reason")
	return a.aboutHash(cmd, "abandoned", &hash, func(operator *client.Operator) (*api.Receipt, error) {
		return operator.Abandon(cmd.Context(), hash, api.Reason(reason))
	})
}
