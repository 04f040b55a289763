package importer

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// expansion turns a word into fields as a shell would, but runs nothing, matches no files,
// and records what it cannot know instead of making it empty.
type expansion struct {
	*script
	fields []field
	size   int
}

func (s *script) expand(word *syntax.Word) []field {
	e := expansion{script: s, fields: []field{{}}}
	e.add(word.Parts, false)
	for i := range e.fields {
		e.fields[i].At = s.at(s.line(word), s.written(word))
	}
	return slices.DeleteFunc(e.fields, func(f field) bool { return f.Value == "" && f.unresolved == nil })
}

func (e *expansion) add(parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			e.write(unescape(p.Value, false))
		case *syntax.SglQuoted:
			if p.Dollar && strings.Contains(p.Value, `\`) {
				e.unknown(e.written(p))
			}
			e.write(p.Value)
		case *syntax.DblQuoted:
			for _, inner := range p.Parts {
				if literal, isLiteral := inner.(*syntax.Lit); isLiteral {
					e.write(unescape(literal.Value, true))
				} else {
					e.add([]syntax.WordPart{inner}, true)
				}
			}
		case *syntax.ParamExp:
			e.parameter(p, quoted)
		default:
			e.unknown(e.written(p))
		}
	}
}

func (e *expansion) parameter(p *syntax.ParamExp, quoted bool) {
	if p.Param == nil || p.Exp != nil || p.Repl != nil || p.Slice != nil || p.Index != nil || p.Length || p.Excl {
		e.unknown(e.written(p))
		return
	}
	value, known := e.values[p.Param.Value]
	if given, isGiven := e.Values[p.Param.Value]; isGiven && (!known || value.unresolved != nil) {
		value, known = field{}, true
		value.Value = given
	}
	if e.size += len(value.Value); !known || e.size > maxScript {
		e.unknown("$" + p.Param.Value)
		return
	}
	e.unknown(value.unresolved...)
	if quoted {
		e.write(value.Value)
		return
	}
	for i, piece := range strings.Split(strings.NewReplacer("\n", " ", "\t", " ").Replace(value.Value), " ") {
		if i > 0 {
			e.fields = append(e.fields, field{})
		}
		e.write(piece)
	}
}

func (e *expansion) write(text string) { e.fields[len(e.fields)-1].Value += text }

func (e *expansion) unknown(names ...string) {
	last := &e.fields[len(e.fields)-1]
	for _, name := range names {
		if len(last.unresolved) < maxUnresolved && !slices.Contains(last.unresolved, name) {
			last.unresolved = append(last.unresolved, name)
		}
	}
}

// unescape removes backslashes, which between double quotes protect only a few characters.
func unescape(text string, inQuotes bool) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!inQuotes || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
