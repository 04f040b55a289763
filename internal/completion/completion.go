// Package completion writes shell completion scripts. They hold all their words, so
// pressing Tab never runs ompiconf and never evaluates the command line.
package completion

import (
	"embed"
	"strings"
	"text/template"
)

//go:embed *.tmpl
var scripts embed.FS

// Shells lists the shells that have a script.
var Shells = []string{"bash", "zsh", "fish"}

// Command is a subcommand and what may follow it.
type Command struct {
	Name    string
	Usage   string
	Options []Option
	Words   []string // for its argument
	Files   bool     // its argument may be a file too
}

// Option is a long option.
type Option struct {
	Name       string
	TakesValue bool
	Words      []string // for its value; a file if there are none
}

// Script returns the script for one of Shells. Words must need no quoting.
func Script(shell string, commands []Command) (string, error) {
	functions := template.FuncMap{
		"words": func(words []string) string { return strings.Join(words, " ") },
		"plain": strings.NewReplacer("'", "", `\`, "", ":", ",", "`", "").Replace,
	}
	t, err := template.New(shell+".tmpl").Funcs(functions).ParseFS(scripts, shell+".tmpl")
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = t.Execute(&out, commands)
	return out.String(), err
}
