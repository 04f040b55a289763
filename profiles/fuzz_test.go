package profiles

import (
	"strings"
	"testing"

	"ompiconf/internal/catalog"
	"ompiconf/internal/diag"
)

func FuzzProfile(f *testing.F) {
	for _, name := range Builtins() {
		text, _ := Builtin(name)
		f.Add(text)
	}
	f.Add("[openmpi]\nprefix = '~/x'\n[features.ucx]\nneeds = 'verbs'\n[configure]\nextra = [\n'--a',\n]\n[when.'5'.mca]\na = 1.5")
	f.Add(`a = """x"""" # '''` + "\nb = [[{c.d = '\\'}]]")
	c := catalog.Embedded()
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "extends") {
			return // it would read files
		}
		profile, problems := Parse(c, "fuzz.toml", text)
		if shown := problems.Text(diag.Style{}); strings.ContainsAny(shown, "\x1b\r\x00") {
			t.Errorf("a control character in %q", shown)
		}
		if problems != nil {
			return
		}
		settings := profile.For(c.Newest())
		if err := CheckPath(settings.Prefix.Value); err != nil {
			t.Error(err)
		}
		for _, option := range settings.Extra {
			if strings.Contains(option.Value, "\n") || option.At.Line == 0 {
				t.Errorf("%+v", option)
			}
		}
	})
}

func TestNestingIsMeasuredOutsideStringsAndComments(t *testing.T) {
	deep := strings.Repeat("{a=", 4000)
	for text, line := range map[string]int{
		"x = 1\ny = " + deep:                        2,
		strings.Repeat("a.", 4000) + "a = 1":        1,
		"[" + strings.Repeat(`"a".`, 4000) + "a]":   1,
		`x = ["""a"""", ` + deep:                    1,
		`x = ['\', ` + deep:                         1,
		`x = ["", ` + deep:                          1,
		"# " + deep + "\nx = '" + deep + "'":        0,
		"x = \"\"\"\\\"\"\"\n" + deep + "\"\"\"":    0,
		"x = [" + strings.Repeat("1.5, ", 40) + "]": 0,
	} {
		if got := tooDeep(text); got != line {
			t.Errorf("%.30q: line %d, want %d", text, got, line)
		}
	}
}
