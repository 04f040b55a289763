package templates

import (
	"fmt"
	"strings"
	"unicode"
)

// Shell quotes one word for a POSIX shell, interactive ones too. Of NAME=value only the value is
// quoted, so that the word stays readable and, before a command, an assignment.
func Shell(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@%="
	isPlain := func(text string) bool { return strings.Trim(text, plain) == "" }
	if word != "" && word[0] != '=' && isPlain(word) {
		return word
	}
	var name string
	if before, value, ok := strings.Cut(word, "="); ok && before != "" && isPlain(before) {
		name, word = before+"=", value
	}
	return name + "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// TOML quotes a string for a profile.
func TOML(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case unicode.IsControl(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}
