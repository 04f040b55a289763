package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"ompiconf/internal/buildtree"
	"ompiconf/internal/diag"
	"ompiconf/internal/plan"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "validate a profile, and report each feature's outcome",
		ArgsUsage: "[PROFILE]",
		Flags:     slices.Concat(reportFlags(), []cli.Flag{hostFlag()}, overrideFlags()),
		Action:    reportOn(check),
	}
}

func check(c *cli.Context, name string) (diag.Report, error) {
	r := readRequest(c, name, buildtree.EnclosingSource("."))
	if err := r.readHost(c, plan.Probes); err != nil {
		return diag.Report{}, err
	}
	_, report := r.decide()
	return report, nil
}
