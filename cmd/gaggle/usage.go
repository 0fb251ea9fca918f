package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"
)

// misuseError is a mistake in the command line, as opposed to a failure of the work.
type misuseError struct{ error }

// misuse describes a mistake in the command line and points to the command's help.
func misuse(c *cli.Context, format string, args ...any) error {
	return misuseError{fmt.Errorf("%s; see '%s --help'", fmt.Sprintf(format, args...), c.Command.HelpName)}
}

// needArgs checks the number of positional arguments.
func needArgs(c *cli.Context, least, most int) error {
	switch {
	case c.NArg() < least:
		return misuse(c, "%s needs %s", c.Command.Name, c.Command.ArgsUsage)
	case c.NArg() > most:
		return misuse(c, "unexpected argument %q", c.Args().Get(most))
	}
	return nil
}

// withArgs runs action only if it has from least to most positional arguments.
func withArgs(least, most int, action cli.ActionFunc) cli.ActionFunc {
	return func(c *cli.Context) error {
		if err := needArgs(c, least, most); err != nil {
			return err
		}
		return action(c)
	}
}

// aboveZero checks the value of a flag.
func aboveZero[T ~int | ~int64](c *cli.Context, flag string, value T) error {
	if value <= 0 {
		return misuse(c, "--%s must be above 0", flag)
	}
	return nil
}

func usageError(c *cli.Context, err error, _ bool) error { return misuse(c, "%v", err) }

func needCommand(c *cli.Context) error {
	if c.Args().Present() {
		return misuse(c, "unknown command %q", c.Args().First())
	}
	return misuse(c, "name a command")
}

// reportMisuse makes every command answer a bad line with one sentence, not its whole help.
func reportMisuse(commands []*cli.Command) {
	for _, command := range commands {
		command.OnUsageError = usageError
		// Otherwise a folder named "help" or "h" would be taken for a subcommand.
		command.HideHelpCommand = true
		if command.Action == nil {
			command.Action = needCommand
		}
		reportMisuse(command.Subcommands)
	}
}

// flagsFirst moves a command's flags before its positional arguments, because
// urfave/cli silently stops reading flags at the first positional one.
func flagsFirst(commands []*cli.Command, args []string) ([]string, error) {
	var command *cli.Command
	start := 1
	for ; start < len(args); start++ {
		i := slices.IndexFunc(commands, func(c *cli.Command) bool { return c.HasName(args[start]) })
		if i < 0 {
			break
		}
		command, commands = commands[i], commands[i].Subcommands
	}
	if command == nil || len(commands) > 0 || args[len(args)-1] == "--generate-bash-completion" {
		return args, nil
	}

	ordered := slices.Clone(args[:start])
	var positional []string
	for i := start; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			positional = append(positional, args[i+1:]...)
			i = len(args)
		case arg == "--help" || arg == "-h":
			return append(args[:start:start], arg), nil
		case !isFlag(arg):
			positional = append(positional, arg)
		case !takesValue(command, arg):
			ordered = append(ordered, arg)
		case i+1 == len(args):
			return nil, misuseError{fmt.Errorf("%s needs a value; see 'gaggle %s --help'", arg, strings.Join(args[1:start], " "))}
		default:
			i++
			ordered = append(ordered, arg, args[i])
		}
	}
	return slices.Concat(ordered, []string{"--"}, positional), nil
}

// isFlag leaves out "-", which means standard input, and negative numbers.
func isFlag(arg string) bool {
	_, err := strconv.ParseFloat(arg, 64)
	return len(arg) > 1 && arg[0] == '-' && err != nil
}

func takesValue(command *cli.Command, arg string) bool {
	for _, flag := range command.Flags {
		if slices.Contains(flag.Names(), strings.TrimLeft(arg, "-")) {
			described, ok := flag.(cli.DocGenerationFlag)
			return ok && described.TakesValue()
		}
	}
	return false
}
