package verify

import (
	"strings"
	"testing"
)

// readings pairs a parameter file with the value that ompi_info shows for it.
var readings = map[string]string{
	`p = "eth0"`:             `"eth0"`,
	"p = eth0 # c":           "eth0 # c",
	"p = eth0\r\n":           "eth0\r",
	"p = a\np = b":           "b",
	"// p = eth0":            "",
	"/*\np = eth0\n*/":       "",
	"/* c */ p = b":          "b",
	"  /* a\n b */\np = b  ": "b",
	"# /*\np = b":            "b",
	"p = a/*\np = b":         "b",
	"--mca p eth0":           "eth0",
	`-mca p "eth0"`:          "eth0",
	"--mca p 'a b'":          "a",
	"--mca p 'a b' ":         "a b",
	"-mca x y -mca p a":      "a",
}

func TestSettingsAreReadAsOpenMPIDoes(t *testing.T) {
	for text, want := range readings {
		if got := parseSettings(text)["p"]; got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func FuzzSettings(f *testing.F) {
	for text := range readings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for name, value := range parseSettings(text) {
			if strings.Contains(name+value, "\n") {
				t.Errorf("%q = %q spans lines", name, value)
			}
		}
	})
}
