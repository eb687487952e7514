package cli

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/seedlog/seedlog/internal/present/words"
)

func wantsJSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Root().PersistentFlags().GetBool("json") // a program without the flag prints text
	return wanted
}

// Logger returns the logger for a server's diagnostics on standard error.
func Logger(cmd *cobra.Command, least slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: least}
	if wantsJSON(cmd) {
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options))
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options))
}

// Notef prints a diagnostic on standard error: each line behind the program's name, or as JSON.
func Notef(cmd *cobra.Command, format string, args ...any) {
	if wantsJSON(cmd) {
		Logger(cmd, slog.LevelInfo).Info(fmt.Sprintf(format, args...))
		return
	}
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		cmd.PrintErrf("%s: %s\n", cmd.Root().Name(), words.Safe(line))
	}
}

// PrintJSON prints a value on standard output as one line of JSON.
func PrintJSON(cmd *cobra.Command, value any) error {
	return json.NewEncoder(cmd.OutOrStdout()).Encode(value)
}

// Print writes a value as one line: of JSON under --json, and else of its text.
func Print(cmd *cobra.Command, value fmt.Stringer) error {
	if wantsJSON(cmd) {
		return PrintJSON(cmd, value)
	}
	return Printf(cmd, "%s\n", value)
}

// Printf prints a result on standard output.
func Printf(cmd *cobra.Command, format string, args ...any) error {
	_, err := fmt.Fprintf(cmd.OutOrStdout(), format, args...)
	return err
}

// IsTerminal reports whether a person is at the other end of the file.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Progress returns a bar on standard error that only a terminal shows. A total of -1 is unknown.
func Progress(description string, total int64) *progressbar.ProgressBar {
	return progressbar.NewOptions64(total,
		progressbar.OptionSetDescription(description),
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetVisibility(IsTerminal(os.Stderr)),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)
}
