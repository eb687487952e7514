package main

import (
	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/verify"
)

func (a *app) monitorCommands() []*cobra.Command { return nil }

var monitorCheckers = map[string]verify.FileChecker{}
