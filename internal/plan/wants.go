package plan

import (
	"fmt"
	"slices"
	"strings"

	"ompiconf/detect"
	"ompiconf/internal/catalog"
	"ompiconf/internal/diag"
	"ompiconf/profiles"
)

// readWants decides each feature by itself, from the profile, the defaults and the hardware.
func (p *planner) readWants() {
	inUse := p.hardwareInUse()
	for i := range p.Catalog.Features {
		spec := &p.Catalog.Features[i]
		f := &Feature{Name: spec.Name, Spec: spec, Request: p.Settings.Features[spec.Name], builds: spec.BuildsFor(p.Release)}
		p.Features = append(p.Features, f)
		if f.builds != nil {
			f.Build = f.builds[0]
		}
		switch f.Request.Want {
		case "":
			p.useDefault(f)
		case profiles.Off:
			p.switchOff(f)
		case profiles.Auto:
			p.followHardware(f, inUse)
		case profiles.Optional:
			p.switchOnIfPossible(f, fmt.Sprintf("optional in %s", f.Request.At))
		case profiles.Required:
			p.switchOn(f, fmt.Sprintf("required by %s", f.Request.At))
		}
	}
}

func (p *planner) useDefault(f *Feature) {
	switch {
	case f.Build != nil && f.Build.Default == catalog.DefaultInternal:
		p.switchOn(f, "internal by default")
	case f.Build != nil && f.Build.Default == catalog.DefaultOptional:
		f.Request.Want = profiles.Optional
		p.switchOnIfPossible(f, "optional by default")
	default:
		f.Reason = "not requested"
	}
}

func (p *planner) switchOff(f *Feature) {
	f.Reason = fmt.Sprintf("switched off by %s", f.Request.At)
	if f.Build != nil && f.Build.Off == nil {
		p.report(diag.Errorf(diag.FeatureConflict, diag.Position{}, "Open MPI cannot be built without %s", f.Name).
			WithHelp(`choose "internal" or "external"`), f)
	}
}

func (p *planner) switchOn(f *Feature, reason string) {
	f.Reason = reason
	switch {
	case f.Build != nil:
		f.Enabled, f.External = true, f.Request.Source == profiles.External
	case f.Request.Source == profiles.Internal: // what the release lacks, it takes from nowhere else either
		f.Reason = fmt.Sprintf("Open MPI %s does not have it", p.Release)
	default:
		p.report(cannot(diag.FeatureUnsupported, f, "Open MPI %s does not have it", p.Release).
			WithNotes("it is in "+p.Catalog.Span(f.Spec)).WithHelp(f.Spec.Instead), f)
	}
}

func (p *planner) switchOnIfPossible(f *Feature, reason string) {
	why, givenUp := p.givenUp[f.Name]
	if !givenUp {
		f.yields = f
		p.switchOn(f, reason)
		return
	}
	f.Reason = reason + ", and " + why
	f.Enabled = f.Build != nil && f.Build.Bundled() // the internal copy remains
}

// followHardware decides "auto". The hardware also says what the library must be able to do.
func (p *planner) followHardware(f *Feature, inUse []detect.Sign) {
	var reason string
	var titles []string
	for _, name := range f.Spec.Serves {
		hardware := p.Catalog.HardwareNamed(name)
		titles = append(titles, hardware.Title)
		if i := slices.IndexFunc(inUse, func(s detect.Sign) bool { return s.Name == name }); i >= 0 {
			reason = fmt.Sprintf("auto in %s, and %s is in use: %s", f.Request.At, hardware.Title, inUse[i].Evidence)
			if k := slices.IndexFunc(hardware.Carriers, func(u catalog.Use) bool { return u.Feature == f.Name }); k >= 0 {
				f.need(hardware.Carriers[k].Needs)
			}
		}
	}
	switch {
	case titles == nil:
		p.report(diag.Errorf(diag.InvalidValue, diag.Position{}, `%s serves no hardware or scheduler, so "auto" cannot decide it`, f.Name).
			WithHelp(`use "required", "optional" or "off"`), f)
	case reason != "":
		p.switchOn(f, reason)
	case p.Facts == nil && p.Nodes == nil:
		f.Reason = fmt.Sprintf("auto in %s, and the host was not read", f.Request.At)
	default:
		f.Reason = fmt.Sprintf("auto in %s, and no sign of %s", f.Request.At, strings.Join(titles, " or "))
	}
}

func (f *Feature) need(capabilities []string) {
	for _, name := range capabilities {
		if !slices.Contains(f.Request.Needs, name) {
			f.Request.Needs = append(slices.Clip(f.Request.Needs), name)
		}
	}
}

// bringImplied switches on what each feature cannot work without. Required features go
// first, so that what both kinds bring is required.
func (p *planner) bringImplied() {
	for _, required := range []bool{true, false} {
		for _, f := range p.Features {
			if f.Enabled && f.Required() == required {
				p.bring(f)
			}
		}
	}
}

func (p *planner) bring(f *Feature) {
	for _, implied := range f.Build.Implies {
		other := p.pickImplied(strings.Split(implied, "|"))
		switch {
		case other.Request.Want == profiles.Off:
			if !f.failed {
				p.report(cannot(diag.FeatureConflict, f, "it needs %s, which is switched off", other.Name).
					WithHelp(fmt.Sprintf("switch %s on, or %s off", other.Name, f.Name)), f, other)
			}
		case other.Required(), other.Enabled && f.yields != nil:
		case p.givenUp[other.Name] != "" && f.yields != nil:
			p.report(cannot(diag.FeatureConflict, f, "it needs %s, which is off", other.Name), f)
		default:
			other.yields, other.Request.At = f.yields, f.Request.At
			p.switchOn(other, "needed by "+f.Name)
			if other.Enabled {
				p.bring(other)
			}
		}
	}
}

// pickImplied returns the alternative that is on already, else the first that is not switched off.
func (p *planner) pickImplied(names []string) *Feature {
	for _, fits := range []func(*Feature) bool{
		func(f *Feature) bool { return f.Enabled },
		func(f *Feature) bool { return f.Request.Want != profiles.Off },
	} {
		if i := slices.IndexFunc(names, func(name string) bool { return fits(p.Feature(name)) }); i >= 0 {
			return p.Feature(names[i])
		}
	}
	return p.Feature(names[0])
}

// settleBundled follows an external package to those that it was built with, and to the features inside it.
func (p *planner) settleBundled() {
	for _, f := range p.Features {
		if !f.External {
			continue
		}
		for _, name := range f.Build.BringsExternal {
			if other := p.Feature(name); other.Enabled && other.Request.Source == "" {
				other.External, other.yields, other.Request.At = true, f.yields, f.Request.At
				other.Reason = "external, because " + f.Name + " is"
			}
		}
	}
	for _, f := range p.Features {
		if f.Build == nil || f.Build.PartOf == "" {
			continue
		}
		whole := p.Feature(f.Build.PartOf)
		f.Delegated = whole.External
		if f.Enabled && !whole.Enabled && !whole.failed {
			p.report(cannot(diag.FeatureConflict, f, "it is part of %s, which is switched off", whole.Name), f, whole)
		}
	}
}

// addDemands passes on what required features ask of others, such as CUDA of UCX, and keeps
// for each feature the builds that can meet its needs.
func (p *planner) addDemands() {
	for _, f := range p.Features {
		if !f.Enabled {
			continue
		}
		for _, demand := range f.Build.Demands {
			if other := p.Feature(demand.Feature); other.Enabled && (f.Required() || p.Facts == nil || !p.probed(other)) {
				other.need(demand.Needs)
			}
		}
	}
	for _, f := range p.Features {
		if !f.NeedsLibrary() {
			continue
		}
		able := slices.DeleteFunc(slices.Clone(f.builds), func(b *catalog.Build) bool {
			return b.OnRequest && len(f.Request.Needs) == 0 ||
				slices.ContainsFunc(f.Request.Needs, func(need string) bool { return p.Catalog.Library(b.Library).Capability(need) == nil })
		})
		if len(able) > 0 {
			f.builds, f.Build = able, able[0]
		}
	}
}

// checkFormat refuses what the output format cannot deliver.
func (p *planner) checkFormat() {
	for _, f := range p.Features {
		if f.Enabled && !f.failed && p.Format.Cannot != nil {
			if why := p.Format.Cannot(&p.Plan, f); why != "" {
				p.report(cannot(diag.FormatCannot, f, "%s", why), f)
			}
		}
	}
}
