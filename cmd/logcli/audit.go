package main

import (
	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/verify"
)

func (a *app) historyCommands() []*cobra.Command { return nil }

var auditCheckers = map[string]verify.FileChecker{}
