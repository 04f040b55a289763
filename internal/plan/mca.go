package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ompiconf/internal/catalog"
	"ompiconf/internal/diag"
	"ompiconf/profiles"
)

// settleMCA merges the profile's run-time settings with the work-arounds, in order of name.
func (p *planner) settleMCA() {
	values := map[string]string{}
	for _, rule := range p.applied {
		for _, setting := range rule.MCA {
			values[setting.Name] = setting.Value
		}
	}
	for name, text := range p.Settings.MCA {
		values[name] = text.Value
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		p.MCA = append(p.MCA, catalog.Setting{Name: name, Value: values[name]})
		p.checkSelection(name, p.Settings.MCA[name])
	}
}

// checkSelection refuses a setting such as pml = "ucx" that selects a component which is not built:
// every program would abort at its start. Excluding one, with ^, does no harm.
func (p *planner) checkSelection(framework string, selection profiles.Text) {
	if strings.HasPrefix(selection.Value, "^") {
		return
	}
	for component := range strings.SplitSeq(selection.Value, ",") {
		component = strings.TrimSpace(component)
		for _, f := range p.Features {
			if component == "" || f.Enabled || f.failed || f.Delegated {
				continue
			}
			if slices.ContainsFunc(f.Spec.Builds, func(b catalog.Build) bool { return mentions(slices.Concat(b.Proof, b.Also), framework, component) }) {
				p.report(diag.Errorf(diag.OptionConflict, selection.At, "%s selects %s, which is not built while %s is off", framework, component, f.Name).
					WithHelp(fmt.Sprintf("take it out, or switch %s on", f.Name)), f)
			}
		}
	}
}
