package diag

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
)

// Document is a report in the JSON format. A command with more to say embeds it.
type Document struct {
	Schema      int                `json:"schema"`
	OK          bool               `json:"ok"`
	OpenMPI     string             `json:"openmpi"`
	Features    map[string]Outcome `json:"features"`
	Diagnostics []Entry            `json:"diagnostics"`
}

// Entry is a diagnostic in the JSON format.
type Entry struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	Feature  string   `json:"feature,omitempty"`
	Message  string   `json:"message"`
	Help     string   `json:"help,omitempty"`
	File     string   `json:"file,omitempty"`
	Line     int      `json:"line,omitempty"`
	Related  []string `json:"related,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

// Entries returns the diagnostics in the JSON format; never nil.
func (l List) Entries() []Entry {
	entries := make([]Entry, len(l))
	for i, d := range l {
		entries[i] = Entry{d.Code, d.Severity, d.Feature, d.Message, d.Help, d.At.File, d.At.Line, nil, d.Notes}
		for _, at := range d.Also {
			entries[i].Related = append(entries[i].Related, at.String())
		}
	}
	return entries
}

// Document returns the report in the JSON format.
func (r Report) Document() Document {
	doc := Document{1, r.ExitStatus() == ExitOK, r.OpenMPI, map[string]Outcome{}, r.Diagnostics.Entries()}
	for _, f := range r.Features {
		doc.Features[f.Name] = f
	}
	return doc
}

// JSON renders a value as every command does: indented, with a final newline.
func JSON(value any) string {
	var encoded, out strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		panic(err) // only a type that cannot be encoded, which is a bug
	}
	out.Grow(encoded.Len())
	for _, r := range encoded.String() {
		if r >= 0x7f && unicode.IsControl(r) { // legal in JSON, but terminals obey them
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
