package loader

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Loader resolves library names. It reads each file once and is safe for concurrent use.
type Loader struct {
	libraryPath []string
	system      func() systemPaths
	objects     sync.Map // path -> func() (*Object, error)
}

// New returns a loader for this host. libraryPath is the value of LD_LIBRARY_PATH.
func New(libraryPath string) *Loader {
	return &Loader{libraryPath: filepath.SplitList(libraryPath), system: sync.OnceValue(readSystemPaths)}
}

// Read is the package's Read, remembered.
func (l *Loader) Read(path string) (*Object, error) {
	read, _ := l.objects.LoadOrStore(path, sync.OnceValues(func() (*Object, error) { return Read(path) }))
	return read.(func() (*Object, error))()
}

// Dependency is one library in the closure of a file.
type Dependency struct {
	Name     string      // as DT_NEEDED spells it
	Object   *Object     // nil if it was not found
	NeededBy *Dependency // the first to ask for it; the file itself ends the chain
}

// Closure lists all that loading the file would load, in the loader's breadth-first order.
func (l *Loader) Closure(file *Object) []*Dependency {
	queue := []*Dependency{{Name: filepath.Base(file.Path), Object: file}}
	loaded := map[string]bool{file.Soname: true}
	for i := 0; i < len(queue); i++ {
		parent := queue[i]
		if parent.Object == nil {
			continue
		}
		for _, name := range parent.Object.Needed {
			if loaded[name] {
				continue
			}
			loaded[name] = true
			object := l.find(name, parent)
			if object != nil {
				loaded[object.Soname] = true
			}
			queue = append(queue, &Dependency{name, object, parent})
		}
	}
	return queue[1:]
}

// find follows ld.so(8): RPATH of the whole chain unless there is a RUNPATH, then
// LD_LIBRARY_PATH, the file's own RUNPATH, and the system's paths.
func (l *Loader) find(name string, parent *Dependency) *Object {
	asker := parent.Object
	if strings.Contains(name, "/") {
		return l.firstUsable(asker.Kind, asker.expand([]string{name}))
	}
	var dirs []string
	for link := parent; link != nil && asker.RunPath == nil; link = link.NeededBy {
		if link.Object.RunPath == nil {
			dirs = append(dirs, link.Object.expand(link.Object.RPath)...)
		}
	}
	dirs = slices.Concat(dirs, l.libraryPath, asker.expand(asker.RunPath))
	if object := l.firstUsable(asker.Kind, inDirs(dirs, name)); object != nil {
		return object
	}
	return l.FindInSystem(name, asker.Kind)
}

// FindInSystem returns the library that a name gives with no run path and no LD_LIBRARY_PATH, or nil.
func (l *Loader) FindInSystem(name string, kind Kind) *Object {
	return l.firstUsable(kind, l.system().candidates(name))
}

func (l *Loader) firstUsable(kind Kind, paths []string) *Object {
	for _, path := range paths {
		if object, err := l.Read(path); err == nil && object.Kind == kind {
			return object
		}
	}
	return nil
}

func (o *Object) expand(paths []string) []string {
	expanded := make([]string, len(paths))
	for i, path := range paths {
		origin := filepath.Dir(o.Path)
		expanded[i] = strings.ReplaceAll(strings.ReplaceAll(path, "${ORIGIN}", origin), "$ORIGIN", origin)
	}
	return expanded
}

// inDirs does not clean the paths: "link/.." is for the kernel to resolve.
func inDirs(dirs []string, name string) []string {
	paths := make([]string, len(dirs))
	for i, dir := range dirs {
		if dir == "" {
			dir = "."
		}
		paths[i] = strings.TrimSuffix(dir, "/") + string(os.PathSeparator) + name
	}
	return paths
}
