package catalog

import (
	"slices"
	"strings"
)

// FeatureOfComponent finds the feature that builds a component, or nil.
func (c *Catalog) FeatureOfComponent(framework, component string) *Feature {
	wanted := Trace{Kind: ComponentTrace, Name: framework, Value: component}
	return c.featureWith(func(b Build) bool {
		return slices.ContainsFunc(slices.Concat(b.Proof, b.Also), func(e Evidence) bool { return slices.Contains(e.Traces(), wanted) })
	})
}

// FeatureOfLibrary finds the feature that links a file such as libucp.so.0, or nil.
func (c *Catalog) FeatureOfLibrary(file string) *Feature {
	name, _, _ := strings.Cut(strings.TrimPrefix(file, "lib"), ".so")
	return c.featureWith(func(b Build) bool {
		library := c.Library(b.Library)
		return library != nil && slices.Contains(library.Libs, name)
	})
}

func (c *Catalog) featureWith(match func(Build) bool) *Feature {
	return find(c.Features, func(f *Feature) bool { return slices.ContainsFunc(f.Builds, match) })
}

// Rule finds a rule by name.
func (c *Catalog) Rule(name string) *Rule {
	return find(c.Rules, func(r *Rule) bool { return r.Name == name })
}
