package profiles

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed builtin/*.toml
var builtin embed.FS

// Builtins lists the names of the built-in profiles in alphabetical order.
func Builtins() []string {
	entries, _ := fs.ReadDir(builtin, "builtin")
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".toml")
	}
	return names
}

// Builtin returns the text of a built-in profile.
func Builtin(name string) (text string, found bool) {
	data, err := builtin.ReadFile("builtin/" + strings.ToLower(name) + ".toml")
	return string(data), err == nil
}

// Summary is the first comment line of a built-in profile.
func Summary(name string) string {
	text, _ := Builtin(name)
	first, _, _ := strings.Cut(text, "\n")
	return strings.TrimPrefix(first, "# ")
}
