package verify

import (
	"slices"
	"strings"

	"ompiconf/internal/catalog"
)

// answer is what a build says to one question. Absent is not the same as unknown.
type answer int

const (
	absent answer = iota
	unknown
	present
)

// finding is an answer with what was seen, or why nothing was.
type finding struct {
	answer answer
	detail string
}

func findingIf(holds bool, yes, no string) finding {
	if holds {
		return finding{present, yes}
	}
	return finding{absent, no}
}

// witness is something that can be asked for evidence.
type witness interface {
	shows(catalog.Trace) finding
}

// showsAny is the best of the findings on the traces of some evidence.
func showsAny(w witness, evidence ...catalog.Evidence) finding {
	var findings []finding
	for _, e := range evidence {
		for _, trace := range e.Traces() {
			findings = append(findings, w.shows(trace))
		}
	}
	if findings == nil {
		return finding{}
	}
	return join(findings, slices.MaxFunc(findings, byAnswer).answer)
}

// showsAll is the worst of the findings on each piece of evidence.
func showsAll(w witness, evidence []catalog.Evidence) finding {
	findings := []finding{{answer: present}}
	for _, e := range evidence {
		findings = append(findings, showsAny(w, e))
	}
	return join(findings, slices.MinFunc(findings, byAnswer).answer)
}

func byAnswer(a, b finding) int { return int(a.answer - b.answer) }

// join merges the details of the findings that have one answer.
func join(findings []finding, answer answer) finding {
	var details []string
	for _, f := range findings {
		if f.answer == answer && f.detail != "" && !slices.Contains(details, f.detail) {
			details = append(details, f.detail)
		}
	}
	return finding{answer, strings.Join(details, ", ")}
}
