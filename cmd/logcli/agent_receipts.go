package main

import (
	"cmp"
	"iter"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client/outbox"
	"github.com/seedlog/seedlog/internal/operator/agent"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/present/words"
)

func (a *app) receiptsCommand() *cobra.Command {
	var file outboxFlag
	var from uint64
	cmd := &cobra.Command{
		Use:   "receipts FOLDER",
		Short: "Save an agent's newest receipts, for a log that has lost entries",
		Long: `Write the receipts that an outbox has kept into a folder, one .tlog-proof file for each entry. Each
holds its entry, so the log's owner can give the folder to logd restore. They hold nothing secret.
The agent may be running or stopped, and neither the key nor the log is needed.`,
		Example: "  logcli agent receipts receipts --outbox outbox.db",
		Args:    cli.Args("FOLDER"),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := file.path()
			if err != nil {
				return err
			}
			saved, err := saveReceipts(outbox.ReadReceipts(cmd.Context(), path, from), args[0])
			switch {
			case err != nil:
				return err
			case a.json:
				return cli.PrintJSON(cmd, saved)
			case saved.Count == 0:
				return cli.Printf(cmd, "the outbox holds no receipt from entry %d on\n", from)
			}
			count := words.Plural(saved.Count, "receipt")
			return cli.Printf(cmd, "saved %s in %s, from entry %d to %d\n", count, args[0], *saved.First, *saved.Last)
		},
	}
	file.register(cmd)
	cmd.Flags().Uint64Var(&from, "from", 0, "leave out the entries before this `INDEX`")
	return cmd
}

type savedReceipts struct {
	Count int     `json:"receipts"`
	First *uint64 `json:"first,omitempty"`
	Last  *uint64 `json:"last,omitempty"`
}

// saveReceipts does not sync its files, which may be very many: the outbox keeps the originals.
func saveReceipts(receipts iter.Seq2[*api.Receipt, error], folder string) (saved savedReceipts, _ error) {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return saved, err
	}
	for receipt, err := range receipts {
		if err != nil {
			return saved, err
		}
		if err := os.WriteFile(filepath.Join(folder, agent.ReceiptFile(receipt)), receipt.Marshal(), 0o666); err != nil {
			return saved, err
		}
		saved.Count++
		saved.First, saved.Last = cmp.Or(saved.First, &receipt.Index), &receipt.Index
	}
	return saved, nil
}
