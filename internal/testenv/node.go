package testenv

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Node builds a synthetic node in root from testdata/nodes: the file "healthy", then those named. A line
// is "PATH = TEXT" for a file, to which later lines add; "PATH -> TARGET" for a link; or "PATH/" for a folder.
// After "in DIR", paths are under DIR.
func Node(root string, trees ...string) error {
	for _, name := range append([]string{"healthy"}, trees...) {
		tree, err := os.ReadFile(filepath.Join(Root(), "internal/testenv/testdata/nodes", name))
		if err != nil {
			return err
		}
		dir := root
		for line := range strings.Lines(string(tree)) {
			path, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
			if path == "in" {
				dir = filepath.Join(root, rest)
			} else if path != "" && path != "#" {
				err = errors.Join(err, makeEntry(filepath.Join(dir, path), rest))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func makeEntry(path, what string) error {
	if what == "" {
		return os.MkdirAll(path, 0o777)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if target, isLink := strings.CutPrefix(what, "-> "); isLink {
		return os.Symlink(target, path)
	}
	old, _ := os.ReadFile(path)
	return os.WriteFile(path, []byte(string(old)+strings.TrimSpace(what[1:])+"\n"), 0o666)
}
