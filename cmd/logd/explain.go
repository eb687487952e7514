package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/platform/cli"
	"github.com/seedlog/seedlog/internal/server"
)

// refusedStatus is the exit status once a witness has shown that the database is not current. A
// supervisor must not restart on it.
const refusedStatus = 4

// explain adds the next step to an error of the log, and gives a refusal and a hold their statuses.
func explain(err error) error {
	if next := server.NextStep(err); next != "" {
		err = fmt.Errorf("%w\n%s", err, next)
	}
	if status := guardStatus(err); status != 0 {
		return cli.Exit(status, err)
	}
	return err
}

// guardStatus returns the exit status for a refusal or a hold, and 0 for any other error.
func guardStatus(err error) int {
	if _, refused := errors.AsType[log.Refusal](err); refused {
		return refusedStatus
	}
	if _, held := errors.AsType[*log.Hold](err); held {
		return cli.Unchecked
	}
	return 0
}

// explainAll passes the errors of a command, and of those below it, through explain.
func explainAll(cmd *cobra.Command) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error { return explain(run(cmd, args)) }
	}
	for _, below := range cmd.Commands() {
		explainAll(below)
	}
}
