package importer

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// tidy undoes what mail, web pages and word processors do to a command, and fills in RPM macros.
// It keeps each line in its place.
func tidy(lines []string, macros map[string]string) []string {
	pairs := []string{"\u00a0", " ", "\u200b", "", "“", `"`, "”", `"`, "‘", "'", "’", "'", "—", "--", "–-", "--", "–", "--"}
	for _, name := range slices.Sorted(maps.Keys(macros)) {
		pairs = append(pairs, "%{"+name+"}", macros[name], "%{?"+name+"}", macros[name])
	}
	replacer := strings.NewReplacer(pairs...)
	onlyCommand := strings.Count(strings.Join(lines, ""), "/configure") == 1
	tidied := make([]string, len(lines))
	for i, line := range lines {
		line = strings.TrimSpace(replacer.Replace(line))
		for _, prompt := range []string{"==> ", "$ ", "% ", "+ ", "RUN "} {
			line = strings.TrimPrefix(line, prompt)
		}
		if rest, isRoot := strings.CutPrefix(line, "# "); isRoot && strings.Contains(rest, "/configure ") && onlyCommand {
			line = rest // root's prompt, not a comment
		}
		if !strings.HasPrefix(line, "```") {
			tidied[i] = line
		}
	}
	rejoin(tidied)
	return tidied
}

// rejoin puts back the backslashes of a command that was wrapped without them.
func rejoin(lines []string) {
	isScript := strings.HasPrefix(lines[0], "#!") // where VAR=value on a line of its own is a command
	last, amongOptions := -1, false
	for i, line := range lines {
		if line == "" || strings.HasPrefix(line, "#") && !amongOptions {
			continue
		}
		start := strings.TrimLeft(line, `'"`)
		name, _, assigns := strings.Cut(start, "=")
		joins := last >= 0 && (strings.HasPrefix(start, "--") || amongOptions && !isScript && assigns && syntax.ValidName(name))
		for k := last; joins && k < i; k++ {
			if strings.HasPrefix(lines[k], "#") {
				lines[k] = ""
			}
			lines[k] = strings.TrimSuffix(lines[k], `\`) + ` \`
		}
		if strings.HasPrefix(line, "#") {
			continue
		}
		hasOptions := slices.ContainsFunc(strings.Fields(line), func(word string) bool {
			word = strings.Trim(word, `'"`)
			return strings.HasPrefix(word, "--") || path.Base(word) == "configure"
		})
		last, amongOptions = i, (joins || hasOptions) && !strings.ContainsAny(line, ";&|")
	}
}
