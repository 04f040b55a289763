package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"ompiconf/internal/catalog"
	"ompiconf/internal/diag"
	"ompiconf/internal/explain"
	"ompiconf/profiles"
)

var listFormats = []string{"text", "json"}

func listCommand() *cli.Command {
	return &cli.Command{
		Name:      "list",
		Usage:     "show what is built in",
		ArgsUsage: "profiles|features|versions|codes",
		Flags:     []cli.Flag{formatFlag(listFormats...)},
		Action:    list,
	}
}

func list(c *cli.Context) error {
	format, err := chosenFormat(c, listFormats)
	if err != nil {
		return err
	}
	subject, err := argument(c)
	if err != nil {
		return err
	}
	rows := listing(catalog.Embedded(), strings.ToLower(subject))
	if rows == nil {
		return fmt.Errorf("list takes one of %s", c.Command.ArgsUsage)
	}
	if listFormats[format] == "json" {
		var items []map[string]string
		for _, row := range rows[1:] {
			item := map[string]string{}
			for i, cell := range row {
				item[strings.ToLower(rows[0][i])] = cell
			}
			items = append(items, item)
		}
		return write("", diag.JSON(items), 0)
	}
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	table.Flush()
	return write("", out.String(), 0)
}

// listing returns a table whose first row is the heading, or nil for an unknown subject.
func listing(c *catalog.Catalog, subject string) (rows [][]string) {
	add := func(cells ...string) { rows = append(rows, cells) }
	switch subject {
	case "profiles":
		add("NAME", "SUMMARY")
		for _, name := range profiles.Builtins() {
			add(name, profiles.Summary(name))
		}
	case "features":
		add("NAME", "ALIASES", "RELEASES", "DEFAULT", "SUMMARY")
		for i := range c.Features {
			f := &c.Features[i]
			add(f.Name, strings.Join(f.Aliases, " "), c.Span(f), explain.Default(f), f.Summary)
		}
	case "versions":
		add("VERSION", "BASIS")
		for _, release := range c.Releases() {
			basis := "read from source"
			if release.Proven {
				basis = "proven by running"
			} else if release.Prerelease {
				basis = "pre-release, read from source"
			}
			add(release.String(), basis)
		}
	case "codes":
		add("CODE", "SUMMARY")
		for _, code := range diag.Codes() {
			summary, _, _ := code.Explain()
			add(string(code), summary)
		}
	}
	return rows
}
