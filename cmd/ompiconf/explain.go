package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"ompiconf/internal/catalog"
	"ompiconf/internal/diag"
	"ompiconf/internal/explain"
)

func explainCommand() *cli.Command {
	return &cli.Command{
		Name:      "explain",
		Usage:     "explain a diagnostic code or a feature",
		ArgsUsage: "CODE|FEATURE",
		Action:    explainTopic,
	}
}

func explainTopic(c *cli.Context) error {
	name, err := argument(c)
	if err != nil {
		return err
	}
	if name == "" {
		return errors.New("explain needs a diagnostic code or a feature")
	}
	text, known := explain.Topic(catalog.Embedded(), name)
	if !known {
		return fail(usage("%q is neither a diagnostic code nor a feature", name).
			WithHelp(diag.Suggest(name, explain.Topics(catalog.Embedded()), "`ompiconf list features` shows the features")))
	}
	return write("", text, 0)
}
