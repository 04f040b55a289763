package profiles

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ompiconf/internal/version"
)

// RPM is the [rpm] section: what only the RPM formats need.
type RPM struct {
	Distribution      Text
	Name              Text
	Release           Text
	Source            Text
	ModuleDir         Text
	DistributionFlags Text              // "true" or "false"
	Packages          map[string][]Text // by feature: what replaces the catalog's package names
	BuildRequires     []Text
	Requires          []Text
	Unpackaged        []Text // libraries that the package must not require
}

// Spack is the [spack] section: what only the Spack formats need.
type Spack struct {
	Syntax    Text
	Compiler  Text
	Build     []Text                   // features whose library Spack builds itself
	Targets   map[string][]Text        // GPU architectures, by the name of their variant
	Externals map[string]SpackExternal // by Spack's name for the package
}

// SpackExternal is a package that Spack is to take from the host on the profile's word.
type SpackExternal struct {
	Version version.Version
	Prefix  Text
}

func (r *RPM) overlay(top RPM) {
	r.Distribution = cmp.Or(top.Distribution, r.Distribution)
	r.Name = cmp.Or(top.Name, r.Name)
	r.Release = cmp.Or(top.Release, r.Release)
	r.Source = cmp.Or(top.Source, r.Source)
	r.ModuleDir = cmp.Or(top.ModuleDir, r.ModuleDir)
	r.DistributionFlags = cmp.Or(top.DistributionFlags, r.DistributionFlags)
	r.Packages = merged(r.Packages, top.Packages)
	r.BuildRequires = slices.Concat(r.BuildRequires, top.BuildRequires)
	r.Requires = slices.Concat(r.Requires, top.Requires)
	r.Unpackaged = slices.Concat(r.Unpackaged, top.Unpackaged)
}

func (s *Spack) overlay(top Spack) {
	s.Syntax = cmp.Or(top.Syntax, s.Syntax)
	s.Compiler = cmp.Or(top.Compiler, s.Compiler)
	if top.Build != nil {
		s.Build = top.Build
	}
	s.Targets = merged(s.Targets, top.Targets)
	s.Externals = merged(s.Externals, top.Externals)
}

func merged[V any](base, top map[string]V) map[string]V {
	if base == nil {
		return maps.Clone(top)
	}
	maps.Copy(base, top)
	return base
}

func (d decoder) rpm(n node, r *RPM) {
	r.Packages = map[string][]Text{}
	keys{
		"distribution": func(n node) { r.Distribution = n.word(madeOf("")) },
		"name":         func(n node) { r.Name = n.word(madeOf("-.+")) },
		"release":      func(n node) { r.Release = n.word(madeOf(".+~")) },
		"source":       func(n node) { r.Source = n.word(madeOf("-.+~/:@=")) },
		"module_dir":   func(n node) { r.ModuleDir = d.path(n) },
		"distribution_flags": func(n node) {
			if value, ok := n.raw().(bool); ok {
				r.DistributionFlags = Text{fmt.Sprint(value), n.at}
			} else {
				n.invalid("", "%s must be true or false", n.key)
			}
		},
		"packages": func(n node) {
			for _, entry := range n.entries() {
				if name, known := d.featureName(entry, Text{entry.key, entry.at}); known {
					r.Packages[name] = entry.words(checkPackage)
				}
			}
		},
		"build_requires": func(n node) { r.BuildRequires = n.words(checkDependency) },
		"requires":       func(n node) { r.Requires = n.words(checkDependency) },
		"unpackaged":     func(n node) { r.Unpackaged = n.words(madeOf("-.+")) },
	}.read("in [rpm]", n.entries())
}

func (d decoder) spack(n node, s *Spack) {
	s.Targets, s.Externals = map[string][]Text{}, map[string]SpackExternal{}
	targets := func(n node) { s.Targets[strings.ToLower(n.key)] = n.words(madeOf("")) }
	keys{
		"syntax": func(n node) { s.Syntax = n.word(madeOf(".")) },
		"compiler": func(n node) {
			if text, ok := n.text(); ok {
				s.Compiler, _ = n.checked(Text{strings.TrimPrefix(text.Value, "%"), text.At}, madeOf("-.@=:"))
			}
		},
		"build": func(n node) {
			s.Build = []Text{}
			for _, text := range n.texts() {
				if name, known := d.featureName(n, text); known {
					s.Build = append(s.Build, Text{name, text.At})
				}
			}
		},
		"cuda_arch":     targets,
		"amdgpu_target": targets,
		"externals": func(n node) {
			for _, entry := range n.entries() {
				if _, ok := entry.checked(Text{entry.key, entry.at}, madeOf("-")); ok {
					s.Externals[entry.key] = d.external(entry)
				}
			}
		},
	}.read("in [spack]", n.entries())
}

func (d decoder) external(n node) (e SpackExternal) {
	before := len(n.doc.problems)
	keys{
		"prefix": func(n node) { e.Prefix = d.path(n) },
		"version": func(n node) {
			if text, ok := versionText(n); ok {
				n.checked(text, func(text string) error {
					return cmp.Or(madeOf(".-")(text), e.Version.UnmarshalText([]byte(text)))
				})
			}
		},
	}.read("of external "+n.key, n.entries())
	if (e.Version.IsZero() || e.Prefix.Value == "") && len(n.doc.problems) == before {
		n.invalid(fmt.Sprintf(`write %s = { version = "1.2.3", prefix = "/usr" }`, n.key), "Spack cannot use an external without its version and prefix")
	}
	return e
}

func (d decoder) featureName(n node, name Text) (string, bool) {
	known, problem := lookUp(d.catalog, name.Value, name.At)
	if problem != nil {
		n.report(*problem)
		return "", false
	}
	return known.Name, true
}

// madeOf accepts what a package manager reads as a name: these signs, letters, digits and underscores.
// Such text has no way to be quoted there.
func madeOf(signs string) func(string) error {
	return func(text string) error {
		if text == "" {
			return errors.New("the value is empty")
		}
		if strings.Contains(text, "..") {
			return fmt.Errorf("%q cannot have two dots in a row", text)
		}
		for i, r := range text {
			if !strings.ContainsRune(nameCharacters+signs, r) || i == 0 && !strings.ContainsRune(nameCharacters+"/", r) {
				return fmt.Errorf("%q cannot have %q there", text, r)
			}
		}
		return nil
	}
}

// checkPackage accepts a name for rpm to resolve, such as ucx-devel, pkgconfig(ucx) or /usr/bin/ssh.
func checkPackage(text string) error {
	name, inner, hasInner := strings.Cut(text, "(")
	inner, closed := strings.CutSuffix(inner, ")")
	switch {
	case !hasInner:
		return madeOf("-.+/")(name)
	case !closed:
		return fmt.Errorf("%q does not end with )", text)
	}
	return cmp.Or(madeOf("-.+")(name), madeOf("-.+:")(inner))
}

// checkDependency accepts a package, alone or with a comparison.
func checkDependency(text string) error {
	switch words := strings.Split(text, " "); {
	case len(words) == 1:
		return checkPackage(text)
	case len(words) == 3 && slices.Contains([]string{"<", "<=", "=", ">=", ">"}, words[1]):
		return cmp.Or(checkPackage(words[0]), madeOf("-.+~:")(words[2]))
	}
	return fmt.Errorf(`%q is not one dependency such as "name" or "name >= 1.2"`, text)
}

// word returns a string, or a number as it is written, that passes a check.
func (n node) word(check func(string) error) Text {
	text, ok := Text{fmt.Sprint(n.raw()), n.at}, true
	if _, isInteger := n.raw().(int64); !isInteger {
		text, ok = n.text()
	}
	if ok {
		text, _ = n.checked(text, check)
	}
	return text
}

// words is word for a list. It is never nil.
func (n node) words(check func(string) error) []Text {
	if _, isInteger := n.raw().(int64); isInteger {
		return []Text{n.word(check)}
	}
	return slices.DeleteFunc(n.texts(), func(text Text) bool {
		_, ok := n.checked(text, check)
		return !ok
	})
}
