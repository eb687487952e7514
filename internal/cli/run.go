// Package cli holds the conventions that logd and logcli share.
//
// Standard output carries results only. Diagnostics go to standard error behind the program's
// name. The exit status is 0 for success, 1 when a check failed, 2 for bad usage or input, and 3
// when something could not be checked.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

// The exit statuses.
const (
	OK        = 0
	Failed    = 1
	Usage     = 2
	Unchecked = 3
)

// version is set by the linker in release builds.
var version string

// Version names this build.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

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
	root.Version = Version()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nsee: %s --help", err, cmd.CommandPath())
	})
	err := root.Execute()
	if err == nil {
		return OK
	}
	if message := err.Error(); message != "" {
		Notef(root, "%s", message)
	}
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

// Args demands exactly the named arguments, and names them when they are missing.
func Args(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s is missing\nusage: %s", names[len(args)], cmd.UseLine())
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q\nusage: %s", args[len(names)], cmd.UseLine())
		}
		return nil
	}
}

// Group makes a command that only holds others, and that refuses an unknown one with status 2.
func Group(use, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	group.AddCommand(commands...)
	return group
}

// ExitIf gives an error that status, and passes nil through.
func ExitIf(status int, err error) error {
	if err == nil {
		return nil
	}
	return Exit(status, err)
}

// IfSet returns a flag's value if the user gave the flag, and otherwise nil.
func IfSet[T any](cmd *cobra.Command, flag string, value T) *T {
	if !cmd.Flags().Changed(flag) {
		return nil
	}
	return &value
}
