package version

import "testing"

func TestRanges(t *testing.T) {
	for _, test := range []struct{ versions, version, miss string }{
		{">=1.12", "1.12.0", ""},
		{">=1.12", "1.9.1", "too old"},
		{">=1.0", "1.22.0amzn4.0", ""},
		{">=1.0", "23.11.4-1", ""},
		{"4.1", "4.1.8", ""},
		{"4.1.x", "4.10.0", "too new"},
		{"<=4.1", "4.1.8", ""},
		{">4.1", "4.1.8", "too old"},
		{"<5", "5.0.0rc1", "too new"},
		{"!=1.8", "1.8.1", "excluded"},
		{">= 1.5, < 3", "3.0", "too new"},
		{"4.0.6-4.0.7|4.1.1-5.0.6", "4.1.0", "excluded"},
		{"4.0.6-4.0.7|4.1.1-5.0.6", "v5.0.6", ""},
		{"1.8-1.10", "1.10.7", ""},
	} {
		r, err := ParseRange(test.versions)
		v, err2 := Parse(test.version)
		if err != nil || err2 != nil {
			t.Fatal(err, err2)
		}
		if r.Contains(v) != (test.miss == "") || test.miss != "" && r.Miss(v) != test.miss {
			t.Errorf("%s in %s: contains %v, miss %q; want miss %q", v, r, r.Contains(v), r.Miss(v), test.miss)
		}
	}
}

func TestRefusedRanges(t *testing.T) {
	for _, text := range []string{"", "five", "=>1", ">=1,", "5-4", ">=1 <2", "4..1", "~1.2", "99999999999999999999"} {
		if r, err := ParseRange(text); err == nil {
			t.Errorf("%q was read as %+v", text, r)
		}
	}
}

func FuzzVersion(f *testing.F) {
	for _, seed := range []string{"4.1.7rc1", "v5", "1.22.0amzn4.0", ">=1,<2|3-4"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := ParseRange(text); err == nil && r.IsZero() {
			t.Errorf("%q sets no limit", text)
		}
		if v, err := Parse(text); err == nil {
			if again, err := Parse(v.String()); err != nil || again.Compare(v) != 0 || again.Suffix != v.Suffix {
				t.Errorf("%q is written as %q, which reads as %v, %v", text, v, again, err)
			}
		}
	})
}
