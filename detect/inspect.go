package detect

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ompiconf/internal/catalog"
	"ompiconf/internal/loader"
)

// readLinks records what a located library loads, and whether the dynamic loader finds it.
func (p *prober) readLinks(spec *catalog.Library, result *Library) {
	object, err := p.loader.Read(filepath.Join(result.LibDir, "lib"+spec.Libs[0]+".so"))
	if err != nil || spec.LinkOnly {
		return // an archive or a linker script; the link test judges it
	}
	name := object.Soname
	if name == "" {
		name = filepath.Base(object.Path)
	}
	result.Soname = name
	inSystem := p.loader.FindInSystem(name, object.Kind)
	result.RunPath = inSystem == nil || !sameFile(inSystem.Path, result.File)
	if result.RunPath && object.RunPath == nil && object.RPath == nil {
		withRunPath := *object // as the build will load it
		withRunPath.RPath = []string{result.LibDir}
		object = &withRunPath
	}
	result.Links = map[string]string{}
	for _, dependency := range p.loader.Closure(object) {
		result.Links[dependency.Name] = ""
		if dependency.Object != nil {
			result.Links[dependency.Name] = resolve(dependency.Object.Path)
		}
	}
}

// ReadCapabilities finds what a library can do, without running it.
func ReadCapabilities(spec *catalog.Library, result *Library) ([]string, error) {
	var wanted []string
	for _, capability := range spec.Capabilities {
		wanted = append(wanted, capability.Strings...)
	}
	present, err := FindStrings(result.File, wanted)
	var names []string
	for _, capability := range spec.Capabilities {
		loaded, _ := result.Loads(capability.Loads)
		if capability.Files == nil && capability.Strings == nil || loaded != "" ||
			findPlugin(capability, result) != nil ||
			slices.ContainsFunc(capability.Strings, func(text string) bool { return present[text] }) {
			names = append(names, capability.Name)
		}
	}
	return names, err
}

// findPlugin returns the shared library that gives a capability, or nil. One that was renamed or cut short does not count.
func findPlugin(capability catalog.Capability, result *Library) *loader.Object {
	// Plug-ins lie beside the real file, which need not be beside the link to it.
	for _, path := range append(globUnder(result.LibDir, capability.Files), globUnder(filepath.Dir(result.File), capability.Files)...) {
		if strings.HasSuffix(strings.TrimRight(path, ".0123456789"), ".so") {
			if object, err := loader.Read(path); err == nil {
				return object
			}
		}
	}
	return nil
}

// findUnloadable maps each capability whose plug-in cannot be loaded here to the library that it lacks.
func (p *prober) findUnloadable(spec *catalog.Library, result *Library) (unloadable map[string]string) {
	for _, capability := range spec.Capabilities {
		plugin := findPlugin(capability, result)
		if plugin == nil || capability.Driver {
			continue
		}
		for _, dependency := range p.loader.Closure(plugin) {
			// What lies beside the library is loaded by then, or found through its run path.
			if dependency.Object == nil && !isThere(filepath.Join(result.LibDir, dependency.Name)) {
				if unloadable == nil {
					unloadable = map[string]string{}
				}
				unloadable[capability.Name] = dependency.Name
			}
		}
	}
	return unloadable
}

// FindStrings scans a file piece by piece: an unstripped library can be very large.
func FindStrings(path string, wanted []string) (map[string]bool, error) {
	if wanted == nil {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	const pieceSize, overlap = 64 << 10, 128
	present := map[string]bool{}
	piece := make([]byte, pieceSize+overlap)
	for offset := int64(0); ; offset += pieceSize {
		size, err := file.ReadAt(piece, offset)
		for _, text := range wanted {
			present[text] = present[text] || bytes.Contains(piece[:size], []byte(text))
		}
		if err == io.EOF {
			return present, nil
		} else if err != nil {
			return nil, err
		}
	}
}
