package main

import "github.com/spf13/cobra"

func (a *app) integrationCommands() []*cobra.Command { return nil }
