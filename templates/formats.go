package templates

import (
	"slices"
	"strings"

	"ompiconf/internal/catalog"
	"ompiconf/internal/diag"
	"ompiconf/internal/plan"
)

// Format is an output format of generate.
type Format struct {
	Name string
	Plan plan.Format // what the planner must know of it

	asset string
	check func(*plan.Plan) diag.List
}

// Formats lists the formats, the default first.
var Formats = []Format{
	{Name: "configure", asset: "configure.tmpl", check: noteMCA},
	{Name: "flags", asset: "flags.tmpl", check: func(p *plan.Plan) diag.List { return append(noteMCA(p), noteSplitting(p)...) }},
	{Name: "json"},
}

// Check returns what the user should know about spelling this plan in this format.
func (f Format) Check(p *plan.Plan) diag.List {
	if f.check == nil {
		return nil
	}
	return f.check(p)
}

// Render spells a plan that has passed. The JSON format also carries the report.
func (f Format) Render(p *plan.Plan, report diag.Report) (string, error) {
	if f.asset != "" {
		return execute(f.asset, p)
	}
	recipe := struct {
		diag.Document
		Args []string          `json:"args"`
		Env  map[string]string `json:"env"`
		MCA  []catalog.Setting `json:"mca"`
	}{report.Document(), p.Args, map[string]string{}, append([]catalog.Setting{}, p.MCA...)}
	for _, variable := range p.Env {
		recipe.Env[variable.Name] = variable.Value
	}
	return diag.JSON(recipe), nil
}

func noteMCA(p *plan.Plan) diag.List {
	if p.MCA == nil {
		return nil
	}
	var lines []string
	for _, setting := range p.MCA {
		lines = append(lines, setting.Name+" = "+setting.Value)
	}
	return diag.List{diag.Errorf(diag.RuntimeSetting, diag.Position{}, "configure cannot carry run-time settings").As(diag.Note).
		WithHelp("after installing, add to etc/openmpi-mca-params.conf:\n" + strings.Join(lines, "\n"))}
}

func noteSplitting(p *plan.Plan) diag.List {
	i := slices.IndexFunc(p.Args, func(arg string) bool { return strings.ContainsAny(arg, " \t*?[") })
	if i < 0 {
		return nil
	}
	return diag.List{diag.Errorf(diag.FormatCannot, diag.Position{}, "$(...) in a shell would split or expand %s", Shell(p.Args[i])).As(diag.Note).
		WithHelp(`read one argument a line: mapfile -t args < <(ompiconf generate --format flags); ./configure "${args[@]}"`)}
}
