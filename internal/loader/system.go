package loader

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
)

// systemPaths is where the loader looks last: ldconfig's cache, then its built-in folders.
type systemPaths struct {
	cache    map[string][]string
	dirs     []string
	libNames []string // what $LIB may stand for
}

func readSystemPaths() systemPaths {
	// The built-in folders depend on the distribution. A file of the wrong kind is skipped, so listing all is safe.
	multiarch, _ := filepath.Glob("/usr/lib/*-linux-gnu*")
	data, _ := os.ReadFile("/etc/ld.so.cache") // the loader, too, does without a cache
	s := systemPaths{cache: parseCache(data)}
	for _, dir := range multiarch {
		s.libNames = append(s.libNames, strings.TrimPrefix(dir, "/usr/"))
	}
	s.libNames = append(s.libNames, "lib64", "lib")
	for _, name := range s.libNames {
		s.dirs = append(s.dirs, "/"+name, "/usr/"+name)
	}
	return s
}

func (s systemPaths) candidates(name string) []string {
	return append(append([]string(nil), s.cache[name]...), inDirs(s.dirs, name)...)
}

// parseCache reads the format of glibc's sysdeps/generic/dl-cache.h. Before glibc 2.32
// a table in an older format comes first; offsets count from the newer header.
func parseCache(data []byte) map[string][]string {
	const magic, headerSize, entrySize = "glibc-ld.so.cache1.1", 48, 24
	start := bytes.Index(data, []byte(magic))
	if start < 0 || len(data)-start < headerSize {
		return nil
	}
	data = data[start:]
	text := func(field []byte) string {
		offset := min(int(binary.NativeEndian.Uint32(field)), len(data))
		value, _, _ := bytes.Cut(data[offset:], []byte{0})
		return string(value)
	}
	cache := map[string][]string{}
	entries := data[headerSize:]
	for count := binary.NativeEndian.Uint32(data[len(magic):]); count > 0 && len(entries) >= entrySize; count-- {
		// Copies for particular processors are left out: every node can load the plain one.
		if name := text(entries[4:]); binary.NativeEndian.Uint64(entries[16:]) == 0 {
			cache[name] = append(cache[name], text(entries[8:]))
		}
		entries = entries[entrySize:]
	}
	return cache
}
