package profiles

import "strings"

// tooDeep returns the first line that nests deeper than MaxNesting, or 0. The TOML library has
// no limit of its own, and needs gigabytes for a few kilobytes of nested tables or dotted keys.
func tooDeep(text string) int {
	depth, dots := 0, 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '#':
			i += skipTo(text[i:], "\n", false) - 1
		case '"', '\'':
			quote := text[i : i+1]
			if triple := strings.Repeat(quote, 3); strings.HasPrefix(text[i:], triple) {
				quote = triple
			}
			i += len(quote)
			i += skipTo(text[i:], quote, quote[0] == '"') + len(quote) - 1
			for len(quote) == 3 && i+1 < len(text) && text[i+1] == quote[0] {
				i++ // a multi-line string may end in quotes of its own
			}
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case '.':
			dots++
		case '=', ',', '\n':
			dots = 0
		}
		if depth > MaxNesting || dots > MaxNesting {
			return 1 + strings.Count(text[:i], "\n")
		}
	}
	return 0
}

// skipTo returns the offset of end in text, or the length of text.
func skipTo(text, end string, escapes bool) int {
	for i := 0; i < len(text); i++ {
		if strings.HasPrefix(text[i:], end) {
			return i
		}
		if escapes && text[i] == '\\' {
			i++
		}
	}
	return len(text)
}
