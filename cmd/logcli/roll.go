package main

import "github.com/spf13/cobra"

func (a *app) formulaCommands() []*cobra.Command { return nil }
