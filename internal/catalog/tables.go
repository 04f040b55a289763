package catalog

import (
	"io/fs"
	"strings"

	"ompiconf/internal/version"
)

// OptionKind says how a release's configure treats an option.
type OptionKind string

// The kinds in options.tsv.
const (
	OptionKnown   OptionKind = "known"
	OptionDeleted OptionKind = "deleted" // declared only to abort when switched on
	OptionBundled OptionKind = "bundled" // only a bundled package's configure knows it
)

// Options maps the key of each option of a release (see Arg.Key) to its kind.
func (c *Catalog) Options(release Release) map[string]OptionKind {
	options := map[string]OptionKind{}
	c.eachRow("options.tsv", release, func(name, kind string) {
		if key := Arg("--" + name).Key(); options[key] == "" || options[key] == OptionBundled {
			options[key] = OptionKind(kind)
		}
	})
	return options
}

// Components lists what a component list such as --enable-mca-no-build may name in a release:
// frameworks, and components as framework-component.
func (c *Catalog) Components(release Release) map[string]bool {
	components := map[string]bool{}
	c.eachRow("components.tsv", release, func(framework, names string) {
		components[framework] = true
		for name := range strings.FieldsSeq(names) {
			components[framework+"-"+name] = true
		}
	})
	return components
}

// eachRow visits the rows of a table that apply to a release. The columns are releases, name and value.
func (c *Catalog) eachRow(table string, release Release, visit func(name, value string)) {
	data, err := fs.ReadFile(c.files, table)
	if err != nil {
		panic(err) // the tests read the same bytes
	}
	applies := map[string]bool{}
	for line := range strings.Lines(string(data)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		columns := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if _, seen := applies[columns[0]]; !seen {
			releases, err := version.ParseRange(columns[0])
			if err != nil {
				panic(err)
			}
			applies[columns[0]] = release.In(releases)
		}
		if applies[columns[0]] {
			visit(columns[1], columns[2])
		}
	}
}
