package main

import "github.com/spf13/cobra"

func (a *app) maintenanceCommands() []*cobra.Command { return nil }
