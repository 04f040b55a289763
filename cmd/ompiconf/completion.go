package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"ompiconf/internal/catalog"
	"ompiconf/internal/completion"
	"ompiconf/internal/explain"
	"ompiconf/profiles"
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "write a completion script for a shell",
		ArgsUsage: strings.Join(completion.Shells, "|"),
		Action:    writeCompletion,
	}
}

func writeCompletion(c *cli.Context) error {
	shell, err := argument(c)
	if err != nil {
		return err
	}
	if !slices.Contains(completion.Shells, shell) {
		return fmt.Errorf("completion takes one of %s", c.Command.ArgsUsage)
	}
	var commands []completion.Command
	for _, command := range newApp().Commands {
		commands = append(commands, describeCommand(command))
	}
	script, err := completion.Script(shell, commands)
	if err != nil {
		return err
	}
	return write("", script, 0)
}

// describeCommand takes what to offer from the placeholders of a command's help.
func describeCommand(command *cli.Command) completion.Command {
	described := completion.Command{Name: command.Name, Usage: command.Usage}
	takes, _, _ := strings.Cut(command.ArgsUsage, " ")
	for choice := range strings.SplitSeq(strings.Trim(takes, "[]"), "|") {
		switch choice {
		case "PROFILE":
			described.Words, described.Files = profiles.Builtins(), true
		case "CODE":
			described.Words = explain.Topics(catalog.Embedded())
		case "FILE":
			described.Files = true
		case "FEATURE", "-", "":
		default:
			described.Words = append(described.Words, choice)
		}
	}
	for _, flag := range command.VisibleFlags() {
		documented := flag.(cli.DocGenerationFlag)
		described.Options = append(described.Options, completion.Option{
			Name: flag.Names()[0], TakesValue: documented.TakesValue(), Words: valuesFor(documented.GetUsage()),
		})
	}
	return described
}

func valuesFor(usage string) (values []string) {
	_, placeholder, _ := strings.Cut(usage, "`")
	switch {
	case strings.HasPrefix(placeholder, "FORMAT`: "):
		return strings.Split(strings.TrimPrefix(placeholder, "FORMAT`: "), ", ")
	case strings.HasPrefix(placeholder, "FEATURE"):
		for _, feature := range catalog.Embedded().Features {
			values = append(values, feature.Name)
		}
	case strings.HasPrefix(placeholder, "VERSION"):
		for _, release := range catalog.Embedded().Releases() {
			values = append(values, release.String())
		}
	}
	return values
}
