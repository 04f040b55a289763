package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"ompiconf/internal/plan"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "validate a profile, and report each feature's outcome",
		ArgsUsage: "[PROFILE]",
		Flags:     slices.Concat(reportFlags(), []cli.Flag{hostFlag()}, overrideFlags()),
		Action:    check,
	}
}

func check(c *cli.Context) error {
	finish, err := reporter(c)
	if err != nil {
		return err
	}
	r, err := readRequestHere(c)
	if err != nil {
		return err
	}
	if err := r.readHost(c, plan.Probes); err != nil {
		return err
	}
	_, report := r.decide()
	return finish(report)
}
