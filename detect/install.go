package detect

import (
	"os"
	"path/filepath"
	"strings"

	"ompiconf/internal/version"
)

// Install is what an install prefix already holds.
type Install struct {
	Prefix     string          `json:"prefix"`
	Found      string          `json:"found,omitempty"` // a file of an Open MPI
	Version    version.Version `json:"version,omitzero"`
	Unreadable string          `json:"unreadable,omitempty"`
}

// Install returns what is known about a prefix, or nil.
func (f *Facts) Install(prefix string) *Install {
	for i := range f.Installs {
		if f.Installs[i].Prefix == prefix {
			return &f.Installs[i]
		}
	}
	return nil
}

func inspectPrefix(prefix string) Install {
	install := Install{Prefix: prefix}
	if _, err := os.ReadDir(prefix); err != nil {
		if !os.IsNotExist(err) {
			install.Unreadable = err.Error()
		}
		return install
	}
	for _, pattern := range []string{"bin/ompi_info", "lib*/libopen-pal.*", "lib*/openmpi/mca_*.so"} {
		if found, _ := filepath.Glob(filepath.Join(prefix, pattern)); found != nil && install.Found == "" {
			install.Found = found[0]
		}
	}
	header := filepath.Join(prefix, "include/mpi.h")
	text, _ := os.ReadFile(header) // without it the version is unknown
	macros := parseMacros(string(text))
	number := strings.Join([]string{macros["OMPI_MAJOR_VERSION"], macros["OMPI_MINOR_VERSION"], macros["OMPI_RELEASE_VERSION"]}, ".")
	if v, err := version.Parse(number); err == nil {
		install.Found, install.Version = header, v
	}
	return install
}
