// Command logcli commits, reveals and checks the seeds of provably fair games in a seedlog log.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/player/home"
)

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
