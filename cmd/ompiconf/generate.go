package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"ompiconf/internal/diag"
	"ompiconf/internal/plan"
	"ompiconf/templates"
)

// preflightFailed is all that a failed --format flags prints. Configure rejects it; given
// nothing, `./configure $(ompiconf generate --format flags)` would build with no options at all.
const preflightFailed = "--ompiconf-preflight-failed"

func generateCommand() *cli.Command {
	return &cli.Command{
		Name:      "generate",
		Usage:     "detect, validate and write a recipe",
		ArgsUsage: "[PROFILE]",
		Flags:     slices.Concat([]cli.Flag{formatFlag(recipeFormats()...), outputFlag(), strictFlag(), hostFlag()}, overrideFlags()),
		Action:    generate,
	}
}

func recipeFormats() (names []string) {
	for _, format := range templates.Formats {
		names = append(names, format.Name)
	}
	return names
}

func generate(c *cli.Context) error {
	chosen, err := chosenFormat(c, recipeFormats())
	if err != nil {
		return err
	}
	format := templates.Formats[chosen]
	r, err := readRequestHere(c)
	if err != nil {
		return err
	}
	r.Format = format.Plan
	if err := r.readHost(c, plan.Probes); err != nil {
		return err
	}
	p, report := r.decide()
	report.Strict = c.Bool("strict")
	if report.ExitStatus() == diag.ExitOK {
		report.Diagnostics = append(report.Diagnostics, format.Check(p)...)
	}
	tell(report.Diagnostics)
	if status := report.ExitStatus(); status != diag.ExitOK {
		if format.Name == "json" { // the report, without a recipe
			write("", diag.JSON(report.Document()), 0)
		}
		return exitStatus(status)
	}
	recipe, err := format.Render(p, report)
	if err != nil {
		return fail(diag.Errorf(diag.FormatCannot, diag.Position{}, "%v", err))
	}
	return write(c.String("output"), recipe, 0o666)
}

// asksForFlags reads the raw words, since a usage error must print preflightFailed too.
func asksForFlags(args []string) bool {
	line := strings.ToLower(strings.Join(args, "=")) + "="
	return strings.Contains(line, "-format=flags=") || strings.Contains(line, "-f=flags=")
}
