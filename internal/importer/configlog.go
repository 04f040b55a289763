package importer

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ompiconf/internal/buildtree"
	"ompiconf/internal/catalog"
	"ompiconf/internal/diag"
	"ompiconf/profiles"
)

// configLog is the variables and macros that configure prints at the end of its log.
type configLog struct{ *buildtree.Tree }

func (l configLog) shows(trace catalog.Trace) answer {
	if _, set := l.Variables[trace.Name]; trace.Kind == catalog.VariableTrace && !set {
		return unknown
	}
	return answerOf(l.ShowsTrace(trace))
}

func (im *importer) readConfigLog(lines []string) bool {
	head := lines[:min(len(lines), 20)]
	at := slices.IndexFunc(head, func(line string) bool { return strings.HasPrefix(line, "It was created by ") })
	command := slices.IndexFunc(head, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "$ ") })
	if at < 0 || command < 0 {
		return false
	}
	product, release, _ := strings.Cut(strings.TrimPrefix(lines[at], "It was created by "), " configure ")
	if product != "Open MPI" {
		im.refuse("it is the config.log of "+product, "give the one at the top of Open MPI's build tree")
		return true
	}
	release, _, _ = strings.Cut(release, ",")
	im.source.kind, im.source.release = "config.log", profiles.Text{Value: release, At: im.at(at+1, lines[at])}
	tree := &buildtree.Tree{Variables: map[string]string{}, Macros: map[string]string{}, Components: map[string]bool{}}
	for _, line := range lines {
		if rest, isMacro := strings.CutPrefix(line, "#define "); isMacro {
			name, value, _ := strings.Cut(rest, " ")
			tree.Macros[name] = value
		} else if name, value, assigns := strings.Cut(line, "="); assigns && syntax.ValidName(name) {
			tree.Variables[name] = strings.Trim(value, "'")
		}
	}
	if slices.Contains(lines, "configure: exit 0") {
		tree.ListComponents()
		im.source.built = configLog{tree}
	}
	// The line at the top has lost its quotes, unless Autoconf is 2.70 or later. From 3.0 a macro keeps them.
	if quoted := tree.Macros["OPAL_CONFIGURE_CLI"]; quoted != "" {
		im.readQuoted("./configure "+unescape(strings.TrimSuffix(strings.TrimPrefix(quoted, `"`), `"`), false), command+1)
	} else if line := strings.TrimSpace(lines[command])[2:]; strings.Contains(line, " '") {
		im.readQuoted(line, command+1)
	} else {
		im.source.words = splitUnquoted(line, im.at(command+1, ""))
	}
	for _, name := range profiles.ToolchainVariables { // those that came from the environment
		given := func(word profiles.Text) bool { return catalog.Arg(word.Value).Key() == name }
		if value := tree.Variables["ac_cv_env_"+name+"_value"]; value != "" && !slices.ContainsFunc(im.source.words, given) {
			im.source.words = append(im.source.words, profiles.Text{Value: name + "=" + value, At: diag.Position{Text: name + " in configure's environment"}})
		}
	}
	return true
}

// splitUnquoted finds the arguments of a line such as "./configure CFLAGS=-O2 -g --prefix=/x".
func splitUnquoted(line string, at diag.Position) (words []profiles.Text) {
	for i, piece := range strings.Fields(line) {
		name, _, assigns := strings.Cut(piece, "=")
		last := len(words) - 1
		switch {
		case i == 0:
			continue
		case last < 0, strings.HasPrefix(piece, "--"), assigns && syntax.ValidName(name), !strings.Contains(words[last].Value, "="):
			words, last = append(words, profiles.Text{Value: piece, At: at}), last+1
		default:
			words[last].Value += " " + piece
		}
		words[last].At.Text = words[last].Value
	}
	return words
}
