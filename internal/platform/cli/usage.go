package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Misuse makes an error about the command line, followed by the command's first example.
func Misuse(cmd *cobra.Command, format string, args ...any) error {
	return fmt.Errorf("%w\nexample: %s\nsee: %s --help", fmt.Errorf(format, args...), firstExample(cmd), cmd.CommandPath())
}

func firstExample(cmd *cobra.Command) string {
	line, _, _ := strings.Cut(strings.ReplaceAll(cmd.Example, "\\\n", ""), "\n")
	return strings.Join(strings.Fields(line), " ")
}

// Args demands exactly the named arguments, and names them when they are missing.
func Args(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return Misuse(cmd, "%s is missing", names[len(args)])
		case len(args) > 0 && cmd.HasSubCommands():
			return unknownCommand(cmd, args[0])
		case len(args) > len(names):
			extra := args[len(names)]
			return Misuse(cmd, "unexpected argument %.70q: is its flag missing, or the quotes around a value with a space?", extra)
		}
		return nil
	}
}

func unknownCommand(parent *cobra.Command, name string) error {
	parent.SuggestionsMinimumDistance = 2
	if near := parent.SuggestionsFor(name); len(near) > 0 {
		return fmt.Errorf("unknown command %.70q: did you mean %s %s?", name, parent.CommandPath(), strings.Join(near, " or "))
	}
	return Misuse(parent, "unknown command %.70q", name)
}

// Group makes a command that only holds others, and shows an example of each.
func Group(use, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: use, Short: short}
	onlyHolds(group)
	group.AddCommand(commands...)
	var examples []string
	for _, cmd := range commands {
		examples = append(examples, "  "+firstExample(cmd))
	}
	group.Example = strings.Join(examples, "\n")
	return group
}

// onlyHolds makes a command print its help, and refuse an unknown command below it.
func onlyHolds(cmd *cobra.Command) {
	cmd.Args, cmd.RunE = Args(), func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
}

// refuseUnknownTopics makes "help nonsense" and "completion nonsense" bad usage. Cobra would print some help, and succeed.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "completion":
			cmd.Example = "  " + cmd.CommandPath() + " bash"
			onlyHolds(cmd)
		case "help":
			cmd.Args = func(_ *cobra.Command, topic []string) error {
				found, rest, err := root.Find(topic)
				if err == nil && len(rest) > 0 {
					return unknownCommand(found, rest[0])
				}
				return err
			}
		}
	}
}

// Require makes a command refuse to run without these flags, and say what each is for.
func Require(cmd *cobra.Command, names ...string) {
	earlier := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		for _, name := range names {
			if flag := cmd.Flag(name); !flag.Changed {
				_, purpose := pflag.UnquoteUsage(flag)
				return Misuse(cmd, "--%s is missing (%s)", name, purpose)
			}
		}
		if earlier == nil {
			return nil
		}
		return earlier(cmd, args)
	}
}

// IfSet returns a flag's value if the user gave the flag, and otherwise nil.
func IfSet[T any](cmd *cobra.Command, flag string, value T) *T {
	if !cmd.Flags().Changed(flag) {
		return nil
	}
	return &value
}
