package nodes

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"ompiconf/internal/diag"
)

// Cluster folds nodes with the same verdict as they arrive, and keeps only their names.
type Cluster struct {
	judge *Judge

	mutex  sync.Mutex
	groups map[string]*Group
	count  int
	only   *Snapshot // while there is just one
}

// Group is the nodes that share a verdict.
type Group struct {
	Verdict
	Hosts string // folded
	names []string
}

// NewCluster has no nodes yet.
func NewCluster(judge *Judge) *Cluster { return &Cluster{judge: judge, groups: map[string]*Group{}} }

// Add is a Sink.
func (c *Cluster) Add(s *Snapshot) {
	verdict := c.judge.Verdict(s)
	key := verdict.key()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	group := c.groups[key]
	if group == nil {
		group = &Group{Verdict: verdict}
		c.groups[key] = group
	}
	group.names = append(group.names, strings.Clone(s.Host))
	if c.count, c.only = c.count+1, nil; c.count == 1 {
		c.only = s
	}
}

func (v *Verdict) key() string {
	parts := slices.Concat([]string{v.Uses}, v.Launchers)
	if v.Installed {
		parts = append(parts, v.judge.plan.Release.String())
	}
	for _, d := range v.Diagnostics {
		parts = append(append(parts, string(d.Code), string(d.Severity), d.Feature, d.Message, d.Help), d.Notes...)
	}
	return strings.Join(parts, "\x00")
}

// Report compares the groups with each other, and puts the largest first: the odd ones end up above the summary.
func (c *Cluster) Report(problems diag.List) *Report {
	r := &Report{OpenMPI: c.judge.plan.Release.String(), Problems: problems, catalog: c.judge.catalog, only: c.only}
	if c.count == 0 && !problems.Has(diag.Error) {
		r.Problems = append(r.Problems, diag.Errorf(diag.NotChecked, diag.Position{}, "no node was checked: the options select none"))
	}
	r.Groups = slices.Collect(maps.Values(c.groups))
	installed := slices.ContainsFunc(r.Groups, func(g *Group) bool { return g.Installed })
	for _, g := range r.Groups {
		g.Hosts = Fold(g.names)
		if i := slices.IndexFunc(g.Diagnostics, func(d diag.Diagnostic) bool { return d.Code == diag.NotInstalled }); i >= 0 && installed {
			g.Diagnostics[i] = g.Diagnostics[i].As(diag.Error).WithNotes("other nodes have it")
		}
	}
	slices.SortFunc(r.Groups, func(a, b *Group) int { return cmp.Or(len(b.names)-len(a.names), cmp.Compare(a.Hosts, b.Hosts)) })
	var releases []string
	for _, g := range r.Groups {
		if g.Checked && !slices.Contains(releases, g.judge.plan.Release.String()) {
			releases, r.Problems = append(releases, g.judge.plan.Release.String()), append(r.Problems, g.judge.ownProblems()...)
		}
	}
	if installed { // the release was not assumed after all
		r.OpenMPI, r.Problems = releases[0], slices.DeleteFunc(r.Problems, func(d diag.Diagnostic) bool { return d.Code == diag.ReleaseAssumed && d.Severity == diag.Note })
	}
	if len(releases) > 1 && !slices.ContainsFunc(r.Groups, func(g *Group) bool { return g.Diagnostics.Has(diag.Error) }) {
		r.Problems = append(r.Problems, diag.Errorf(diag.ReleaseMismatch, diag.Position{}, "the nodes have different releases installed: %s", strings.Join(releases, ", ")).
			WithHelp("name the right one with --openmpi, to see which nodes lack it"))
	}
	r.Problems = append(r.Problems, r.compareFabrics()...)
	return r
}

// compareFabrics warns if nodes that pass, each by itself, have no fabric in common.
func (r *Report) compareFabrics() diag.List {
	var passing []*Group
	hosts := map[string][]string{}
	for _, g := range r.Groups {
		if g.Fabrics != nil {
			passing = append(passing, g)
			for _, fabric := range g.Fabrics {
				hosts[fabric] = append(hosts[fabric], g.names...)
			}
		}
	}
	d := diag.Errorf(diag.FabricMixed, diag.Position{}, "the nodes have no fabric in common, so one job cannot use them all").As(diag.Warning)
	for _, fabric := range slices.Sorted(maps.Keys(hosts)) {
		if !slices.ContainsFunc(passing, func(g *Group) bool { return !slices.Contains(g.Fabrics, fabric) }) {
			return nil
		}
		d = d.WithNotes(fabric + ": " + Fold(hosts[fabric]))
	}
	if passing == nil {
		return nil
	}
	return diag.List{d}
}
