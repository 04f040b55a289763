package catalog

import "strings"

// Evidence is a trace that a feature leaves in a configured tree. Alternatives are joined by "|".
//
//	btl:openib                    a component that will be built
//	OPAL_HAVE_RDMACM              a macro of opal_config.h that is defined and not 0
//	PROJECT_OSHMEM_TRUE           an Automake conditional that holds
//	OPAL_3RDPARTY_SUBDIRS~hwloc   a variable of config.status that contains the text
type Evidence string

// TraceKind tells the forms of evidence apart.
type TraceKind int

// The forms, in the order above.
const (
	ComponentTrace TraceKind = iota
	MacroTrace
	ConditionalTrace
	VariableTrace
)

// Trace is one alternative of a piece of evidence.
type Trace struct {
	Kind  TraceKind
	Name  string // the framework, macro, conditional or variable
	Value string // the component, or the text
}

// Traces parses the evidence. Any one of the traces is enough.
func (e Evidence) Traces() (traces []Trace) {
	for text := range strings.SplitSeq(string(e), "|") {
		trace := Trace{Kind: MacroTrace, Name: text}
		if name, value, ok := strings.Cut(text, ":"); ok {
			trace = Trace{ComponentTrace, name, value}
		} else if name, value, ok := strings.Cut(text, "~"); ok {
			trace = Trace{VariableTrace, name, value}
		} else if strings.HasSuffix(text, "_TRUE") {
			trace.Kind = ConditionalTrace
		}
		traces = append(traces, trace)
	}
	return traces
}
