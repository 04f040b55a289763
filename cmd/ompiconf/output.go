package main

import (
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"ompiconf/internal/diag"
)

func outputFlag() cli.Flag {
	return &cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write to `FILE`, whole or not at all"}
}

func strictFlag() cli.Flag { return &cli.BoolFlag{Name: "strict", Usage: "make warnings fail"} }

// isTerminal reports whether a file is a terminal that obeys escape codes.
func isTerminal(file *os.File) bool {
	return os.Getenv("TERM") != "dumb" && term.IsTerminal(int(file.Fd()))
}

func styleOf(file *os.File) diag.Style {
	return diag.Style{Colour: os.Getenv("NO_COLOR") == "" && isTerminal(file)}
}

// outputStyle is the style of a command's result, which has no colours in a file.
func outputStyle(c *cli.Context) diag.Style {
	return diag.Style{Colour: !c.IsSet("output") && styleOf(os.Stdout).Colour}
}

// tell prints diagnostics to standard error.
func tell(problems diag.List) { os.Stderr.WriteString(problems.Text(styleOf(os.Stderr))) }

// fail prints errors and returns the status that they call for.
func fail(problems ...diag.Diagnostic) exitStatus {
	tell(problems)
	return exitStatus(diag.List(problems).ExitStatus(false))
}

// write sends text to a file, or to standard output if path is "" or "-".
func write(path, text string, mode os.FileMode) error {
	var err error
	if path == "" || path == "-" {
		path = "standard output"
		_, err = os.Stdout.WriteString(text)
	} else if info, statErr := os.Stat(path); statErr == nil && !info.Mode().IsRegular() {
		err = os.WriteFile(path, []byte(text), mode) // a device or pipe cannot be replaced
	} else {
		target, linkErr := filepath.EvalSymlinks(path) // a link stays a link
		if linkErr != nil {
			target = path
		}
		err = renameio.WriteFile(target, []byte(text), mode, renameio.WithTempDir(filepath.Dir(target)))
	}
	if err != nil {
		return fail(diag.Errorf(diag.OutputFailed, diag.Position{}, "cannot write %s: %v", path, diag.Cause(err)))
	}
	return nil
}

var reportFormats = []string{"text", "json", "junit", "github"}

// reportFlags are the options of every command that ends in a report.
func reportFlags() []cli.Flag {
	return []cli.Flag{formatFlag(reportFormats...), outputFlag(), strictFlag()}
}

// reportOn makes the action of a command that takes a profile and ends in a report.
func reportOn(examine func(c *cli.Context, profileName string) (diag.Report, error)) cli.ActionFunc {
	return func(c *cli.Context) error {
		finish, err := reporter(c)
		if err != nil {
			return err
		}
		name, err := argument(c)
		if err != nil {
			return err
		}
		report, err := examine(c, name)
		if err != nil {
			return err
		}
		return finish(report)
	}
}

// reporter checks the format before any work is done. The function that it returns
// writes the report and gives the command's result.
func reporter(c *cli.Context) (func(diag.Report) error, error) {
	format, err := chosenFormat(c, reportFormats)
	return func(report diag.Report) error {
		report.Command, report.Strict = c.Command.Name, c.Bool("strict")
		var text string
		switch reportFormats[format] {
		case "json":
			text = diag.JSON(report.Document())
		case "junit":
			text = report.JUnit()
		case "github":
			text = report.GitHub()
		default:
			text = report.Text(outputStyle(c))
		}
		if err := write(c.String("output"), text, 0o666); err != nil {
			return err
		}
		return exitStatus(report.ExitStatus())
	}, err
}
