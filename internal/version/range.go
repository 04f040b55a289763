package version

import (
	"fmt"
	"slices"
	"strings"
)

// Range is a set of versions: ">=1.12", ">=4.0.3,<4.1", "4.0.0-4.0.5", or alternatives joined by "|".
// A bound covers every version that it is the start of, so "4.1" and "<=4.1" both hold 4.1.8.
// The zero Range holds every version.
type Range struct {
	text         string
	alternatives [][]Bound
}

// Bound is one comparison of a Range.
type Bound struct {
	Operator string // one of >=, <=, !=, >, <, =
	Version  Version
}

// ParseRange reads a range.
func ParseRange(text string) (Range, error) {
	r := Range{text: strings.TrimSpace(text)}
	for alternative := range strings.SplitSeq(text, "|") {
		var bounds []Bound
		for term := range strings.SplitSeq(alternative, ",") {
			parsed, ok := parseTerm(strings.TrimSpace(term))
			if !ok {
				return Range{}, fmt.Errorf(`%q is not a version range such as ">=1.12", "4.1" or ">=4.0.3,<5"`, text)
			}
			bounds = append(bounds, parsed...)
		}
		r.alternatives = append(r.alternatives, bounds)
	}
	return r, nil
}

func parseTerm(term string) ([]Bound, bool) {
	if low, high, isSpan := strings.Cut(term, "-"); isSpan {
		from, okFrom := parseBound(">=" + low)
		to, okTo := parseBound("<=" + high)
		return []Bound{from, to}, okFrom && okTo && to.holds(from.Version)
	}
	bound, ok := parseBound(term)
	return []Bound{bound}, ok
}

func parseBound(term string) (Bound, bool) {
	number := strings.TrimLeft(term, "<>=!")
	operator := term[:len(term)-len(number)]
	if operator == "" || operator == "==" {
		operator = "="
	}
	v, err := Parse(strings.TrimSuffix(strings.TrimSuffix(number, ".x"), ".*"))
	known := slices.Contains([]string{">=", "<=", "!=", ">", "<", "="}, operator)
	return Bound{operator, v}, known && err == nil && v.Suffix == ""
}

func (b Bound) holds(v Version) bool {
	order := v.compareFirst(len(b.Version.Parts), b.Version)
	switch b.Operator {
	case ">=":
		return order >= 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case "<":
		return order < 0
	case "!=":
		return order != 0
	}
	return order == 0
}

// Contains reports whether v is in the range.
func (r Range) Contains(v Version) bool {
	return r.IsZero() || slices.ContainsFunc(r.alternatives, func(bounds []Bound) bool {
		return !slices.ContainsFunc(bounds, func(b Bound) bool { return !b.holds(v) })
	})
}

// IsZero reports whether the range sets no limit.
func (r Range) IsZero() bool { return r.alternatives == nil }

func (r Range) String() string { return r.text }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Range) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRange(string(text))
	return err
}

// Miss says how a version falls outside the range: "too old", "too new" or "excluded".
func (r Range) Miss(v Version) string {
	var below, above bool
	for _, bounds := range r.alternatives {
		for _, b := range bounds {
			if !b.holds(v) {
				order := v.compareFirst(len(b.Version.Parts), b.Version)
				below = below || order < 0 || b.Operator == ">"
				above = above || order > 0 || b.Operator == "<"
			}
		}
	}
	switch {
	case below && !above:
		return "too old"
	case above && !below:
		return "too new"
	}
	return "excluded"
}
