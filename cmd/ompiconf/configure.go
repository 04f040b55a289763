package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"ompiconf/internal/buildtree"
	"ompiconf/internal/diag"
	"ompiconf/internal/plan"
	"ompiconf/internal/verify"
	"ompiconf/templates"
)

func configureCommand() *cli.Command {
	return &cli.Command{
		Name:      "configure",
		Usage:     "check, run Open MPI's configure in the current folder, and verify the tree",
		ArgsUsage: "[PROFILE]",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "source", Usage: "Open MPI's source is in `DIR`", DefaultText: "the current folder"},
			&cli.StringFlag{Name: "log", Value: "configure.log", Usage: "write configure's output to `FILE`"},
			&cli.DurationFlag{Name: "timeout", Value: 2 * time.Hour, Usage: "end configure after `TIME`"},
		}, reportFlags(), overrideFlags()),
		Action: reportOn(configure),
	}
}

func configure(c *cli.Context, name string) (diag.Report, error) {
	source := cmp.Or(c.String("source"), ".")
	if !buildtree.IsSource(source) {
		if !c.IsSet("source") {
			return diag.Report{}, errors.New("configure needs --source DIR, the folder of Open MPI's source")
		}
		return diag.Report{Diagnostics: diag.List{diag.Errorf(diag.InputUnreadable, diag.Position{}, "%s is not the top of an Open MPI source tree", source).
			WithHelp("unpack a release tarball, and name the folder that holds VERSION and configure")}}, nil
	}
	r := readRequest(c, name, source)
	if err := r.readHost(c, plan.Probes); err != nil {
		return diag.Report{}, err
	}
	p, report := r.decide()
	if report.Strict = c.Bool("strict"); report.ExitStatus() != diag.ExitOK {
		return report, nil
	}

	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer signal.Stop(signals)
	run := buildtree.Configure{Source: source, Args: p.Args, Timeout: c.Duration("timeout"), Signals: signals}
	unknown, err := run.UnknownOptions()
	for _, option := range unknown {
		report.Diagnostics = append(report.Diagnostics, diag.Errorf(diag.UnknownOption, diag.Position{}, "the configure in %s has no option %s", source, option).
			WithHelp("the tree differs from the release that its VERSION file names"))
	}
	log := ""
	if err == nil && unknown == nil {
		log = c.String("log")
		if err = buildtree.Block(); err == nil {
			err = runLogged(run, log)
		}
		if err == nil {
			report = r.verifyConfigured(c, p, report)
		}
		if report.Strict = c.Bool("strict"); err == nil && report.ExitStatus() == diag.ExitOK {
			err = buildtree.Unblock()
		} else {
			err = errors.Join(err, buildtree.Reject())
		}
	}
	signal.Stop(signals)
	if stopped := (buildtree.Interrupted{}); errors.As(err, &stopped) {
		return diag.Report{}, exitStatus(128 + stopped.Signal)
	} else if err != nil {
		report.Features, report.Diagnostics = nil, append(report.Diagnostics, describeConfigure(err, log))
	}
	return report, nil
}

// verifyConfigured holds the new tree against the very plan that configured it.
func (r *request) verifyConfigured(c *cli.Context, p *plan.Plan, checked diag.Report) diag.Report {
	tree, problems := verify.OpenTree(c.Context, r.Catalog, ".")
	if problems != nil {
		return diag.Report{OpenMPI: checked.OpenMPI, Diagnostics: append(checked.Diagnostics, problems...)}
	}
	report := tree.Verify(verify.Wants{Plan: p, Exact: true})
	report.Diagnostics = slices.Concat(r.problems, report.Diagnostics, templates.Formats[0].Check(p))
	return report
}

func runLogged(run buildtree.Configure, path string) error {
	log, err := os.Create(path)
	if err != nil {
		return fmt.Errorf("%w: %w", buildtree.ErrLog, err)
	}
	if isTerminal(os.Stderr) {
		run.Progress = progressLine(time.Now())
		defer os.Stderr.WriteString(clearLine)
	}
	err = run.Run(log)
	if closing := log.Close(); err == nil && closing != nil {
		return fmt.Errorf("%w: %w", buildtree.ErrLog, closing)
	}
	return err
}

const clearLine = "\r\x1b[K"

// progressLine keeps configure's latest words on one line of the terminal.
func progressLine(start time.Time) func(string) {
	var shown time.Time
	return func(line string) {
		if time.Since(shown) < 100*time.Millisecond {
			return
		}
		shown = time.Now()
		width, _, _ := term.GetSize(int(os.Stderr.Fd()))
		text := []rune(fmt.Sprintf("configure [%s] %s", time.Since(start).Truncate(time.Second), diag.Printable(line)))
		os.Stderr.WriteString(clearLine + string(text[:min(len(text), cmp.Or(width, 80)-1)]))
	}
}

func describeConfigure(err error, log string) diag.Diagnostic {
	var failure *buildtree.Failure
	switch {
	case errors.As(err, &failure):
		d := diag.Errorf(diag.ConfigureFailed, diag.Position{}, "configure failed: %v", failure).WithNotes(strings.Join(failure.LastWords, "\n"))
		if log != "" {
			d.Help = fmt.Sprintf("the full output is in %s; `ompiconf explain %[1]s` may know the cause", log)
		}
		return d
	case log == "":
		return diag.Errorf(diag.InputUnreadable, diag.Position{}, "cannot run configure: %v", err).WithHelp("a git checkout needs ./autogen.pl first")
	}
	return diag.Errorf(diag.OutputFailed, diag.Position{}, "%v", err)
}
