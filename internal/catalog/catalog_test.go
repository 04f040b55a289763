package catalog

import (
	"path"
	"slices"
	"strings"
	"testing"

	"ompiconf/internal/diag"
)

// The data is only interpreted, so a misspelt name in it would silently never match.
func TestNamesInTheDataExist(t *testing.T) {
	c := Embedded()
	features := func(where string, names ...string) {
		for _, name := range names {
			if f := c.Feature(name); name != "" && (f == nil || f.Name != name) {
				t.Errorf("%s names the feature %q", where, name)
			}
		}
	}
	libraries := func(where string, names ...string) {
		for _, name := range names {
			if name != "" && c.Library(name) == nil {
				t.Errorf("%s names the library %q", where, name)
			}
		}
	}
	uses := func(where string, uses []Use) {
		for _, use := range uses {
			features(where, use.Feature)
			for _, need := range use.Needs {
				if !slices.Contains(c.Capabilities(c.Feature(use.Feature)), need) {
					t.Errorf("%s needs %q of %s", where, need, use.Feature)
				}
			}
		}
	}
	for _, f := range c.Features {
		for _, name := range f.Serves {
			if c.HardwareNamed(name) == nil {
				t.Errorf("%s serves %q", f.Name, name)
			}
		}
		for _, limit := range f.Limits {
			features(f.Name, limit.WithInternal)
		}
		for _, b := range f.Builds {
			features(f.Name, slices.Concat(strings.Split(strings.Join(b.Implies, "|"), "|"), b.BringsExternal, []string{b.PartOf, b.Beside})...)
			libraries(f.Name, b.Library)
			uses(f.Name, b.Demands)
		}
	}
	for _, l := range c.Libraries {
		libraries(l.Name, l.BuiltWith...)
	}
	for _, b := range c.Baselines {
		libraries("a baseline", b.Tools()...)
	}
	for _, h := range c.Hardware {
		uses(h.Name, h.Carriers)
	}
	for _, r := range c.Rules {
		features(r.Name, slices.Concat([]string{r.Feature, r.Of}, r.On, r.Off, r.External, r.Internal)...)
		if code, _ := r.Kind(); !slices.Contains(diag.Codes(), code) {
			t.Errorf("%s has the code %q", r.Name, code)
		}
		if _, err := path.Match(r.Extra+r.Flags, ""); err != nil {
			t.Errorf("%s: %v", r.Name, err)
		}
	}
}

func TestNamesAreUnique(t *testing.T) {
	c := Embedded()
	names := c.FeatureNames()
	for _, l := range c.Libraries {
		names = append(names, "library "+l.Name)
	}
	for _, r := range c.Rules {
		names = append(names, "rule "+r.Name)
	}
	slices.Sort(names)
	for i := 1; i < len(names); i++ {
		if names[i] == names[i-1] {
			t.Errorf("%s is defined twice", names[i])
		}
	}
}

// Every way to build a feature must use only options and components that its releases have.
func TestEachReleaseKnowsItsOptionsAndComponents(t *testing.T) {
	c := Embedded()
	for _, release := range c.Releases() {
		options, components := c.Options(release), c.Components(release)
		check := func(where string, words []string) {
			for _, word := range words {
				arg := Arg(word)
				if arg.IsOption() && options[arg.Key()] != OptionKnown {
					t.Errorf("%s: %s does not know %s", where, release, word)
				}
				if list := c.List(arg.Key()); list != nil && list.Components && strings.Contains(word, "=") {
					for item := range strings.SplitSeq(arg.Value(), ",") {
						if !components[item] {
							t.Errorf("%s: %s has no %s", where, release, item)
						}
					}
				}
			}
		}
		check("baseline", c.Baseline(release).Args)
		for _, rule := range c.Rules {
			if release.In(rule.Releases) {
				check(rule.Name, rule.Args)
			}
		}
		for i := range c.Features {
			f := &c.Features[i]
			for _, b := range f.BuildsFor(release) {
				check(f.Name, slices.Concat(b.On, b.At, b.Off, b.Internal))
				for _, evidence := range slices.Concat(b.Proof, b.ProofInternal) {
					if !slices.ContainsFunc(evidence.Traces(), func(t Trace) bool { return t.Kind != ComponentTrace || components[t.Name+"-"+t.Value] }) {
						t.Errorf("%s: %s has no %s", f.Name, release, evidence)
					}
				}
			}
		}
	}
}
