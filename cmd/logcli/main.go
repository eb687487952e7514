// Command logcli commits, reveals and checks the seeds of provably fair games in a seedlog log.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/beacon/bls"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/player/home"
	"github.com/seedlog/seedlog/internal/verify"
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

A verdict is proven or matches (status 0), unproven (3) or failed (1), and its last line says why.
Status 2 is bad usage or input.
Trust, receipts and the player's secret are kept in $` + home.Variable + `, by default "seedlog" in
your configuration folder.`,
		Example: `  logcli trust policy
  logcli pin HASH
  logcli verify HASH --client-seed my-seed --nonce 38 --expect 97.86`,
	}
	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print JSON, one object a line")
	flags.StringVar(&a.origin, "log", os.Getenv("SEEDLOG_LOG"),
		"which of the policy's logs to write to or monitor, by `origin` ($SEEDLOG_LOG; default: the first)")
	flags.StringVar(&a.url, "url", os.Getenv("SEEDLOG_URL"), "reach the log at this `URL` in place of the policy's ($SEEDLOG_URL)")

	cobra.EnableCommandSorting = false
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	section("For everyone:", a.trustCommand(), a.proofCommand(), a.checkCommand(), a.rollCommand(), a.rulesCommand(), a.casinosCommand())
	section("For players:", a.tagCommand(), a.tellingOfOffers(a.pinCommand()), a.tellingOfOffers(a.verifyCommand()),
		a.tellingOfOffers(a.auditCommand()), a.seedsCommand(), a.secretCommand())
	section("For operators:", a.keygenCommand(), a.commitCommand(), a.roundCommand(), a.startCommand(), a.revealCommand(),
		a.rotateCommand(), a.abandonCommand(), a.agentCommand(), a.importCommand(),
		a.keysCommand(), a.vouchCommand(), a.disownCommand(), a.disputedCommand(), a.affirmCommand())
	section("For monitors:", a.monitorCommand())
	return root
}

// policy returns the user's folder and the trust policy in it.
func (a *app) policy() (home.Dir, *trust.Policy, error) { return readTrusted(a, trust.ParsePolicy) }

func readTrusted[Policy any](a *app, parse func([]byte) (*Policy, error)) (home.Dir, *Policy, error) {
	if a.url != "" && !cli.IsURL(a.url) {
		return "", nil, fmt.Errorf("--url or $SEEDLOG_URL must start with https:// or http://, and %.200q does not", a.url)
	}
	dir, err := home.Default()
	if err != nil {
		return "", nil, err
	}
	policy, err := home.ReadPolicy(dir, parse)
	if errors.Is(err, home.ErrNoPolicy) {
		err = fmt.Errorf("%w\nget its policy file from a source that you trust, then run: logcli trust FILE", err)
	}
	return dir, policy, err
}

// log returns a reader of the trusted log, which keeps its state in the user's folder.
func (a *app) log() (*remote.Log, error) {
	dir, policy, err := a.policy()
	if err != nil {
		return nil, err
	}
	return remote.New(remote.Config{
		Policy: policy, Origin: a.origin, URL: a.url,
		Transport: online.HTTP(nil), Memory: online.NewStateDir(string(dir)), Progress: walkProgress(),
	})
}

// judgeFor returns the user's folder, and a judge that knows the secret and pins in it. The log may be nil.
func judgeFor(log *remote.Log) (home.Dir, *verify.Judge, error) {
	judge := &verify.Judge{Log: log, Beacons: bls.Verifier{}, Adviser: advise, Progress: walkProgress()}
	dir, err := home.Default()
	if err != nil {
		return "", nil, err
	}
	return dir, judge, dir.Keeper().Brief(judge)
}

// judge is judgeFor the trusted log.
func (a *app) judge() (home.Dir, *verify.Judge, error) {
	log, err := a.log()
	if err != nil {
		return "", nil, err
	}
	return judgeFor(log)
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
