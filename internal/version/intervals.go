package version

import "slices"

// Interval is the versions from From up to, but without, Below. A zero end is open.
// Package managers spell these, where they have no way to spell a Range.
type Interval struct{ From, Below Version }

// Intervals returns the versions that all the ranges hold; none if they exclude each other.
func Intervals(ranges ...Range) []Interval {
	all := []Interval{{}}
	for _, r := range ranges {
		if r.IsZero() {
			continue
		}
		var union []Interval
		for _, bounds := range r.alternatives {
			part := all
			for _, bound := range bounds {
				part = intersect(part, bound.intervals())
			}
			union = append(union, part...)
		}
		all = union
	}
	return all
}

func (b Bound) intervals() []Interval {
	first, next := b.Version, Version{Parts: slices.Clone(b.Version.Parts)}
	next.Parts[len(next.Parts)-1]++
	switch b.Operator {
	case ">=":
		return []Interval{{From: first}}
	case ">":
		return []Interval{{From: next}}
	case "<=":
		return []Interval{{Below: next}}
	case "<":
		return []Interval{{Below: first}}
	case "!=":
		return []Interval{{Below: first}, {From: next}}
	}
	return []Interval{{first, next}}
}

func intersect(these, those []Interval) (common []Interval) {
	for _, a := range these {
		for _, b := range those {
			if b.From.Compare(a.From) < 0 {
				b.From = a.From
			}
			if b.Below.IsZero() || !a.Below.IsZero() && a.Below.Compare(b.Below) < 0 {
				b.Below = a.Below
			}
			if b.Below.IsZero() || b.From.Compare(b.Below) < 0 {
				common = append(common, b)
			}
		}
	}
	return common
}

// Last returns the shortest number that, with every version that starts with it, ends the interval:
// 4.2.2 below 4.2.3, and 1 below 2.0. It is zero if there is no end.
func (i Interval) Last() Version {
	parts := slices.Clone(i.Below.Parts)
	for len(parts) > 0 && parts[len(parts)-1] == 0 {
		parts = parts[:len(parts)-1]
	}
	if len(parts) > 0 {
		parts[len(parts)-1]--
	}
	return Version{Parts: parts}
}
