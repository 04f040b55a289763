// Package templates spells a plan in each output format. It decides nothing.
package templates

import (
	"embed"
	"strings"
	"text/template"

	"ompiconf/internal/diag"
)

//go:embed assets
var assets embed.FS

var functions = template.FuncMap{"sh": Shell, "toml": TOML, "comment": diag.Printable}

// execute parses only the asset that it needs, since start-up time counts.
func execute(asset string, data any) (string, error) {
	t, err := template.New(asset).Funcs(functions).Option("missingkey=error").ParseFS(assets, "assets/"+asset)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = t.Execute(&out, data)
	return out.String(), err
}
