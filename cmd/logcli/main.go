// Command logcli commits, reveals and checks the seeds of provably fair games in a seedlog log.
package main

import (
	"fmt"
	"os"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/player"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// app holds the flags that every command shares.
type app struct {
	json   bool
	origin string
	url    string
}

func main() {
	os.Exit(cli.Run(newRoot()))
}

func newRoot() *cobra.Command {
	a := &app{}
	root := &cobra.Command{
		Use:   "logcli",
		Short: "Commit, reveal and check the seeds of provably fair games",
		Long: `Commit, reveal and check the seeds of provably fair games.

Exit status: 0 no check failed, 1 a check failed, 2 bad usage or input, 3 cannot be checked.
Trust, receipts and the player's secret are kept in $` + player.Variable + `, by default "seedlog" in
your configuration folder.`,
		Example: `  logcli trust policy
  logcli pin HASH
  logcli verify HASH --client-seed my-seed --nonce 38 --expect 97.86`,
	}
	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print JSON, one object a line")
	flags.StringVar(&a.origin, "log", os.Getenv("SEEDLOG_LOG"), "which of the policy's logs to use, by `origin` ($SEEDLOG_LOG; default: the first)")
	flags.StringVar(&a.url, "url", os.Getenv("SEEDLOG_URL"), "reach the log at this `URL` in place of the policy's ($SEEDLOG_URL)")

	cobra.EnableCommandSorting = false
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	section("For everyone:", a.trustCommand(), a.proofCommand(), a.checkCommand(), a.rollCommand(), a.rulesCommand())
	section("For players:", a.tagCommand(), a.pinCommand(), a.verifyCommand(), a.auditCommand(), a.seedsCommand(), a.secretCommand())
	section("For operators:", a.keygenCommand(), a.commitCommand(), a.startCommand(), a.revealCommand(), a.rotateCommand(),
		a.abandonCommand(), a.agentCommand(), a.importCommand())
	section("For monitors:", a.monitorCommand())
	return root
}

// policy returns the user's folder and the trust policy in it.
func (a *app) policy() (player.Dir, *trust.Policy, error) {
	if a.url != "" && !cli.IsURL(a.url) {
		return "", nil, fmt.Errorf("--url or $SEEDLOG_URL must start with https:// or http://, and %.200q does not", a.url)
	}
	dir, err := player.Default()
	if err != nil {
		return "", nil, err
	}
	policy, err := dir.Policy()
	return dir, policy, err
}

// log returns the user's folder, and a reader of the trusted log that keeps its state there.
func (a *app) log() (player.Dir, *remote.Log, error) {
	dir, policy, err := a.policy()
	if err != nil {
		return "", nil, err
	}
	log, err := remote.New(remote.Config{
		Policy: policy, Origin: a.origin, URL: a.url,
		Transport: online.HTTP(nil), Memory: online.NewStateDir(string(dir)), Progress: walkProgress(),
	})
	return dir, log, err
}

// walkProgress shows a bar for each long walk along a hash chain.
func walkProgress() trust.Progress {
	bar := make(chan *progressbar.ProgressBar, 1) // holds the bar while no walk is updating it
	bar <- nil
	return func(done, total uint64) {
		current := <-bar
		if current == nil {
			current = cli.Progress("walking the chain", int64(total))
		}
		_ = current.Set64(int64(done)) // only a matter of display
		if done == total {
			current = nil
		}
		bar <- current
	}
}
