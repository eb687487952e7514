package main

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/player/home"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

type trustFlags struct {
	keys        []string
	isSuccessor bool
}

func (a *app) trustCommand() *cobra.Command {
	var flags trustFlags
	cmd := &cobra.Command{
		Use:   "trust FILE|URL",
		Short: "Choose the log, and the witnesses, that you trust",
		Long: `Save a trust policy: the log's key and URL, and the witnesses that must have cosigned.
Every later answer is checked against it, so get it from the log's owner and not from a casino.
Given a log's URL, it fetches the policy from there, shows how that differs from yours, and asks you to confirm it.

With --successor it keeps your policy, and adds the log at URL as the newest.`,
		Example: `  logcli trust policy
  logcli trust https://log.example --key log.example+1a2b3c4d+AbCd...
  logcli trust https://log2.example --successor --key log2.example+5e6f7a8b+EfGh...`,
		Args: cli.Args("FILE or URL"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.trust(cmd, args[0], flags) },
	}
	cmd.Flags().StringArrayVar(&flags.keys, "key", nil,
		"accept the policy only if it has this log `VKEY` and no other that is new to you, and do not ask; repeatable")
	cmd.Flags().BoolVar(&flags.isSuccessor, "successor", false, "add the log with that URL and --key to your policy, above the others")
	return cmd
}

func (a *app) trust(cmd *cobra.Command, source string, flags trustFlags) error {
	dir, err := home.Default()
	if err != nil {
		return err
	}
	fromURL := cli.IsURL(source)
	var text []byte
	switch {
	case !flags.isSuccessor:
		text, err = readPolicy(cmd, source, fromURL)
	case !fromURL || len(flags.keys) != 1:
		return cli.Misuse(cmd, "--successor takes the successor's URL, and its key with --key")
	default:
		text, err = a.withSuccessor(flags.keys[0], source)
	}
	if err != nil {
		return err
	}
	policy, err := trust.ParsePolicy(text)
	if err != nil {
		return err
	}
	present := new(trust.Policy) // if there is none, or a damaged one that this replaces
	if saved, err := dir.Policy(); err == nil {
		present = saved
		printChanges(cmd, present.Changes(policy))
	}
	if flags.keys != nil {
		err = checkKeys(present, policy, flags.keys)
		if err == nil && fromURL {
			err = checkWitnesses(present, policy)
		}
	} else if fromURL && !isConfirmed(cmd, policy) {
		const declined = "not confirmed, so nothing was saved\nin a script, pass the key that you expect with --key"
		err = errors.Join(errors.New(declined), dir.Decline(text))
	}
	if err != nil {
		return err
	}
	previous, err := dir.SavePolicy(text)
	if err != nil {
		return err
	}
	if previous != "" {
		cli.Notef(cmd, "this replaces your earlier policy, which is kept as %s", previous)
	}
	return a.printTrust(cmd, policy)
}

// withSuccessor returns the text of the user's policy, with a log above the others.
func (a *app) withSuccessor(vkey, address string) ([]byte, error) {
	key, err := api.ParseKey(strings.TrimSpace(vkey))
	if err != nil {
		return nil, fmt.Errorf("--key: %w", err)
	}
	dir, policy, err := a.policy()
	switch {
	case err != nil:
		return nil, err
	case strings.ContainsFunc(address, unicode.IsSpace):
		return nil, errors.New("the successor's URL holds white space: copy it again")
	case !policy.Trusts(key) && policy.Age(key.Name) >= 0:
		return nil, fmt.Errorf("you trust a log named %s under another key, and a successor has a name of its own: nothing was saved", key.Name)
	}
	text, err := os.ReadFile(dir.Path("policy"))
	if err != nil || policy.Trusts(key) {
		return text, err
	}
	return append(fmt.Appendf(nil, "log %s %s\n", key, address), text...), nil
}

func printChanges(cmd *cobra.Command, changes []trust.Change) {
	if len(changes) > 0 {
		cli.Notef(cmd, "this policy differs from yours:")
	}
	for _, change := range changes {
		cli.Notef(cmd, "  %s", words.Safe(change.Text))
	}
}

func readPolicy(cmd *cobra.Command, source string, fromURL bool) ([]byte, error) {
	if !fromURL {
		text, err := cli.ReadText(cmd, source, trust.MaxPolicySize)
		if err != nil {
			err = fmt.Errorf("%w\ngive the log's policy file, as in data/policy, or its URL with https://", err)
		}
		return text, err
	}
	address := strings.TrimSuffix(strings.TrimRight(source, "/"), "/policy") + "/policy"
	answer, err := online.HTTP(nil)(cmd.Context(), address, nil)
	if err == nil && answer.Status != http.StatusOK {
		err = fmt.Errorf("HTTP status %d", answer.Status)
	}
	if err != nil {
		return nil, trust.ErrUnreachable.Errorf("cannot fetch %s: %w", address, err)
	}
	return answer.Body, nil
}

// checkKeys demands that a policy has the keys that the user expects, and no other that they do not trust already.
func checkKeys(present, policy *trust.Policy, vkeys []string) error {
	missing := map[string]bool{}
	for _, vkey := range vkeys {
		missing[strings.TrimSpace(vkey)] = true
	}
	for _, log := range policy.Logs {
		if !missing[log.Key.String()] && !present.Trusts(log.Key) {
			return cli.Exit(cli.Failed, fmt.Errorf("the policy trusts the key %s, which is not the one that you gave: nothing was saved", log.Key))
		}
		delete(missing, log.Key.String())
	}
	if len(missing) > 0 {
		return cli.Exit(cli.Failed, errors.New("the policy lacks a key that you gave: nothing was saved"))
	}
	return nil
}

// checkWitnesses keeps a log from freeing itself of the user's witnesses unasked: its key does not vouch for them.
func checkWitnesses(present, offer *trust.Policy) error {
	var strangers []trust.Cosignature
	for _, witness := range offer.Witnesses {
		if !slices.ContainsFunc(present.Witnesses, func(known trust.Witness) bool { return known.VKey == witness.VKey }) {
			strangers = append(strangers, trust.Cosignature{Witness: witness.Name})
		}
	}
	if present.NeedsWitnesses() && offer.QuorumMet(strangers) {
		return cli.Exit(cli.Failed, errors.New("the policy does without every witness of yours: nothing was saved\n"+
			"to take it all the same, leave out --key and confirm it, or give it as a file"))
	}
	return nil
}

func isConfirmed(cmd *cobra.Command, policy *trust.Policy) bool {
	for _, log := range policy.Logs {
		cli.Notef(cmd, "the server says that its key is %s", log.Key)
	}
	cmd.PrintErr("Compare it with a copy from somewhere else. Trust it? [y/N] ")
	answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // no answer is a no
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

func (a *app) printTrust(cmd *cobra.Command, policy *trust.Policy) error {
	for _, log := range policy.Logs {
		witnesses := "unwitnessed: the policy requires no cosignature"
		if policy.NeedsWitnesses() {
			witnesses = "a quorum of its witnesses must cosign"
		}
		var err error
		if a.json {
			err = cli.PrintJSON(cmd, map[string]any{"origin": log.Key.Name, "key": log.Key, "url": log.URL, "witnessed": policy.NeedsWitnesses()})
		} else {
			err = cli.Printf(cmd, "trusting the log %s at %s (%s)\n", words.Safe(log.Key.Name), words.Safe(log.URL), witnesses)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
