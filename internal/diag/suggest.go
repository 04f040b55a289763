package diag

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns `did you mean "x"?` for the nearest candidate, or fallback if none is near.
func Suggest(word string, candidates []string, fallback string) string {
	best, limit := "", min(3, 1+(len(word)+1)/3)
	for _, candidate := range candidates {
		if len(word) > len(candidate)+limit {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), candidate); distance < limit {
			best, limit = candidate, distance
		} else if limit > 1 && isSwap(strings.ToLower(word), candidate) {
			best, limit = candidate, 1
		}
	}
	if best == "" {
		return fallback
	}
	return fmt.Sprintf("did you mean %q?", best)
}

// isSwap reports whether two neighbouring letters changed places, which edit distance counts twice.
func isSwap(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}
