package plan

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"ompiconf/internal/catalog"
	"ompiconf/internal/testenv"
	"ompiconf/profiles"
)

// Loading only a part of the catalog is a matter of speed alone.
func TestTheRecentCatalogGivesTheSamePlan(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		in := drawInput(t, profiles.Required, profiles.Optional, profiles.Off)
		whole := Make(in)
		in.Catalog = catalog.Recent().Covering(in.Release, maps.Keys(in.Settings.Features))
		if part := Make(in); !slices.Equal(part.Args, whole.Args) || !reflect.DeepEqual(part.Diagnostics, whole.Diagnostics) {
			t.Fatalf("%q\n%q\n%v\n%v", part.Args, whole.Args, part.Diagnostics, whole.Diagnostics)
		}
	})
}
