package detect

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Schema is the snapshot format that this program writes, and the newest that it reads.
const Schema = 1

// MaxSnapshotSize is the limit in bytes; a real snapshot has tens of kilobytes.
const MaxSnapshotSize = 4 << 20

// ParseSnapshot reads the JSON form of Facts.
func ParseSnapshot(text string) (*Facts, error) {
	var facts Facts
	err := json.Unmarshal([]byte(text), &facts) // after a wrong type it decodes the rest, the schema too
	var syntax *json.SyntaxError
	switch {
	case errors.As(err, &syntax):
		return nil, fmt.Errorf("line %d is not JSON: %w", 1+strings.Count(text[:syntax.Offset], "\n"), err)
	case facts.Schema > Schema:
		return nil, fmt.Errorf("it has format %d, and this ompiconf reads up to %d", facts.Schema, Schema)
	case err != nil:
		return nil, err
	case facts.Schema < 1 || facts.System.Arch == "":
		return nil, errors.New(`it lacks the "schema" and "system" of a snapshot`)
	}
	return &facts, nil
}
