package main

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/player/home"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

func (a *app) trustCommand() *cobra.Command {
	var key string
	cmd := &cobra.Command{
		Use:   "trust FILE|URL",
		Short: "Choose the log, and the witnesses, that you trust",
		Long: `Save a trust policy: the log's key and URL, and the witnesses that must have cosigned.
Every later answer is checked against it, so get it from the log's owner and not from a casino.

Given a log's URL, it fetches the policy from there and asks you to confirm the key.`,
		Example: `  logcli trust policy
  logcli trust https://log.example --key log.example+1a2b3c4d+AbCd...`,
		Args: cli.Args("FILE or URL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			fromURL := cli.IsURL(args[0])
			text, err := readPolicy(cmd, args[0], fromURL)
			if err != nil {
				return err
			}
			policy, err := trust.ParsePolicy(text)
			if err != nil {
				return err
			}
			if key != "" || fromURL {
				if err := confirmKeys(cmd, policy, key); err != nil {
					return err
				}
			}
			dir, err := home.Default()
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
		},
	}
	cmd.Flags().StringVar(&key, "key", "", "accept the policy only if this `VKEY` is its one log key, and do not ask")
	return cmd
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

func confirmKeys(cmd *cobra.Command, policy *trust.Policy, expected string) error {
	for _, log := range policy.Logs {
		if expected == "" {
			cli.Notef(cmd, "the server says that its key is %s", log.Key)
		} else if log.Key.String() != strings.TrimSpace(expected) {
			return cli.Exit(cli.Failed, fmt.Errorf("the policy trusts the key %s, which is not the one that you gave: nothing was saved", log.Key))
		}
	}
	if expected != "" {
		return nil
	}
	cmd.PrintErr("Compare it with a copy from somewhere else. Trust it? [y/N] ")
	answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // no answer is a no
	answer = strings.ToLower(strings.TrimSpace(answer))
	if answer != "y" && answer != "yes" {
		return errors.New("not confirmed, so nothing was saved\nin a script, pass the key that you expect with --key")
	}
	return nil
}

func (a *app) printTrust(cmd *cobra.Command, policy *trust.Policy) error {
	for _, log := range policy.Logs {
		witnesses := "unwitnessed: the policy requires no cosignature"
		if policy.NeedsWitnesses() {
			witnesses = fmt.Sprintf("a quorum of %d listed witnesses must cosign", len(policy.Witnesses))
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
