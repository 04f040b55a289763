package catalog

import "strings"

// Arg is one word of a configure command: an option, or VAR=value.
type Arg string

// Name is the word up to its value.
func (a Arg) Name() string {
	name, _, _ := strings.Cut(string(a), "=")
	return name
}

// IsOption tells an option from a variable.
func (a Arg) IsOption() bool { return strings.HasPrefix(string(a), "--") }

// IsSwitch reports whether the word sets a --with or --enable option, in any of its spellings.
func (a Arg) IsSwitch() bool {
	key := a.Key()
	return strings.HasPrefix(key, "with_") || strings.HasPrefix(key, "enable_")
}

// Key is the shell variable that configure sets from the word. So --with-ucx=DIR,
// --without-ucx and with_ucx=no share a key, and the last of them wins.
func (a Arg) Key() string {
	key, _ := a.parse()
	return key
}

// Value is the value that configure gives that variable.
func (a Arg) Value() string {
	_, value := a.parse()
	return value
}

func (a Arg) parse() (key, value string) {
	name, value, hasValue := strings.Cut(string(a), "=")
	if !a.IsOption() {
		return name, value
	}
	key = strings.ReplaceAll(name[2:], "-", "_")
	if rest, ok := strings.CutPrefix(key, "without_"); ok {
		return "with_" + rest, "no"
	}
	if rest, ok := strings.CutPrefix(key, "disable_"); ok {
		return "enable_" + rest, "no"
	}
	if !hasValue {
		value = "yes"
	}
	return key, value
}
