package loader

import (
	"maps"
	"os"
	"slices"
)

// SystemNames lists, in order, the wanted names among those in ldconfig's cache and the built-in folders.
func (l *Loader) SystemNames(wanted func(string) bool) []string {
	names := slices.Collect(maps.Keys(l.system().cache))
	for _, dir := range l.system().dirs {
		entries, _ := os.ReadDir(dir) // most belong to other distributions
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !wanted(name) })
}
