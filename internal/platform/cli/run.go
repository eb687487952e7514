// Package cli holds the conventions that logd and logcli share.
//
// Standard output carries results only. Diagnostics go to standard error behind the program's
// name, or as JSON under --json. The exit status is 0 for success, 1 when a check failed, 2 for
// bad usage or input, and 3 when something could not be checked.
package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/platform/release"
)

// The exit statuses.
const (
	OK        = 0
	Failed    = 1
	Usage     = 2
	Unchecked = 3
)

type exitError struct {
	status int
	err    error
}

func (e *exitError) Error() string {
	if e.err == nil {
		return ""
	}
	return e.err.Error()
}
func (e *exitError) Unwrap() error   { return e.err }
func (e *exitError) ExitStatus() int { return e.status }

// Exit makes a command end with the status. A nil err prints nothing more, for commands that
// have already printed their verdict.
func Exit(status int, err error) error {
	if status == OK {
		return nil
	}
	return &exitError{status, err}
}

// Run executes the command line and returns its exit status. An error chooses its status with an
// ExitStatus method; any other error is bad usage or input.
func Run(root *cobra.Command) int {
	root.Version = release.Version()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetVersionTemplate(versionTemplate)
	root.SetFlagErrorFunc(explainFlagError)
	onlyHolds(root)
	refuseUnknownTopics(root)
	err := root.Execute()
	if err == nil {
		return OK
	}
	status := statusOf(err)
	switch message := err.Error(); {
	case message == "":
	case wantsJSON(root):
		Logger(root, slog.LevelError).Error(message, "status", status)
	default:
		Notef(root, "%s", message)
	}
	return status
}

const versionTemplate = `{{if eq (.Flag "json").Value.String "true"}}{"version":{{printf "%q" .Version}}}` +
	`{{else}}{{.Name}} version {{.Version}}{{end}}
`

func statusOf(err error) int {
	var chosen interface{ ExitStatus() int }
	if errors.As(err, &chosen) {
		return chosen.ExitStatus()
	}
	if errors.Is(err, context.Canceled) {
		return Unchecked
	}
	return Usage
}

// UntilSignal returns a context that ends at an interrupt, for commands that shut down in order.
// A second interrupt ends the process at once.
func UntilSignal(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// ExitIf gives an error that status, and passes nil through.
func ExitIf(status int, err error) error {
	if err == nil {
		return nil
	}
	return Exit(status, err)
}
