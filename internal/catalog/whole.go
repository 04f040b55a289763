package catalog

import (
	"io/fs"
	"iter"
	"slices"
	"sync"

	"ompiconf/internal/version"
)

// recentReleases are those that the top of data/ describes in full. The rest need data/other too.
const recentReleases = "4-5"

// Embedded returns all of the catalog that is built in.
var Embedded = sync.OnceValue(func() *Catalog {
	c := must(Load(Data()))
	return must(c, c.addOthers())
})

// Recent returns the part of Embedded that most runs need, which is quicker to load. Looking up a name
// that it lacks still works; Covering says when its lists are not enough.
var Recent = sync.OnceValue(func() *Catalog {
	c := must(Load(Data()))
	c.whole = Embedded
	return c
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err) // the tests load the same bytes
	}
	return value
}

// Whole returns the catalog of every release.
func (c *Catalog) Whole() *Catalog {
	if c.whole == nil {
		return c
	}
	return c.whole()
}

// Covering returns a catalog that describes this release and lists these features.
func (c *Catalog) Covering(release Release, features iter.Seq[string]) *Catalog {
	covered := release.In(must(version.ParseRange(recentReleases)))
	for name := range features {
		covered = covered && slices.ContainsFunc(c.Features, func(f Feature) bool { return f.Name == name })
	}
	if covered {
		return c
	}
	return c.Whole()
}

// addOthers merges data/other. A feature that is known already gains builds and limits.
func (c *Catalog) addOthers() error {
	names, err := fs.Glob(c.files, "other/*.toml")
	if err != nil {
		return err
	}
	for _, name := range names {
		var part Catalog
		if err := c.decode(name, &part); err != nil {
			return err
		}
		for _, f := range part.Features {
			f.inherit()
			if known := c.Feature(f.Name); known != nil {
				known.Builds, known.Limits = append(known.Builds, f.Builds...), append(known.Limits, f.Limits...)
				known.inherit()
			} else {
				c.Features = append(c.Features, f)
			}
		}
		c.Libraries = append(c.Libraries, part.Libraries...)
		c.Rules = append(c.Rules, part.Rules...)
		c.Baselines = append(c.Baselines, part.Baselines...)
	}
	return c.inheritLibraries()
}
