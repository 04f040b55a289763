package importer

import (
	"path"
	"slices"
	"strings"

	"ompiconf/internal/catalog"
	"ompiconf/profiles"
)

// info is the output of ompi_info, plain or parsable.
type info struct {
	lines      []string
	components map[string]bool // as framework:component
	signs      []catalog.InfoLine
}

func (im *importer) readInfo(lines []string) bool {
	in := &info{components: map[string]bool{}, signs: im.data.InfoLines}
	for _, line := range lines {
		in.lines = append(in.lines, strings.TrimSpace(line))
		in.readComponent(strings.TrimSpace(line))
	}
	if release, at := in.find("Open MPI:", "ompi:version:full:"); at >= 0 && strings.IndexAny(release, "0123456789") == 0 {
		im.source.release = profiles.Text{Value: release, At: im.at(at+1, in.lines[at])}
	}
	command, at := in.find("Configure command line:", "config:cli:")
	if at < 0 && (im.source.release.At.IsZero() || len(in.components) == 0) {
		return false
	}
	im.source.kind = "the output of ompi_info"
	if in.components[im.data.AlwaysBuilt] {
		im.source.built = in
	}
	if at < 0 { // before 3.0 there is no command line
		im.takeInfoSettings(in)
		return true
	}
	if strings.HasPrefix(command, `"`) { // the parsable form of a value with a colon
		command = strings.ReplaceAll(strings.TrimSuffix(command[1:], `"`), `\"`, `"`)
	}
	wrapped := []string{"./configure " + command}
	for open := strings.Count(command, "'")%2 == 1; at+len(wrapped) < len(in.lines) && len(wrapped) < maxWords; {
		next := in.lines[at+len(wrapped)]
		if !open && !strings.HasPrefix(next, "'") {
			break
		}
		wrapped, open = append(wrapped, next), open != (strings.Count(next, "'")%2 == 1)
	}
	im.readQuoted(strings.Join(wrapped, " "), at+1)
	return true
}

// readQuoted reads a command that Open MPI itself has recorded.
func (im *importer) readQuoted(command string, line int) {
	if len(command) > maxScript {
		im.refuse("its configure line is longer than the limit of 256 KiB", "")
		return
	}
	im.readShell([]string{command}, line)
}

func (im *importer) takeInfoSettings(in *info) {
	for _, argument := range im.data.InfoArguments {
		if value, at := in.find(argument.Starts...); value != "" && value != "none" {
			im.source.words = append(im.source.words, profiles.Text{Value: argument.Name + "=" + value, At: im.at(at+1, in.lines[at])})
		}
	}
}

func (in *info) readComponent(line string) {
	if rest, plain := strings.CutPrefix(line, "MCA "); plain && strings.Contains(line, "(MCA") {
		if words := strings.Fields(rest); len(words) > 1 {
			in.components[words[0]+words[1]] = true
		}
	} else if parts := strings.SplitN(line, ":", 5); len(parts) == 5 && parts[0] == "mca" && parts[3] == "version" {
		in.components[parts[1]+":"+parts[2]] = true
	} else if _, rest, unloadable := strings.Cut(line, "unable to open "); unloadable { // built, but not listed
		file, _, _ := strings.Cut(rest, ":")
		in.components[strings.Replace(strings.TrimPrefix(path.Base(file), "mca_"), "_", ":", 1)] = true
	}
}

// find returns the rest of the first line that starts in one of these ways, and its index or -1.
func (in *info) find(starts ...string) (string, int) {
	for i, line := range in.lines {
		for _, start := range starts {
			if rest, found := strings.CutPrefix(line, start); found {
				return strings.TrimSpace(rest), i
			}
		}
	}
	return "", -1
}

func (in *info) shows(trace catalog.Trace) answer {
	if trace.Kind == catalog.ComponentTrace {
		return answerOf(in.components[trace.Name+":"+trace.Value])
	}
	result := unknown
	for _, sign := range in.signs {
		if !slices.Contains(sign.Evidence, trace.Name) {
			continue
		}
		for _, line := range in.lines {
			for _, start := range sign.Starts {
				if rest, found := strings.CutPrefix(line, start); found && result != yes {
					result = answerOf(strings.Contains(rest, sign.Holds))
				}
			}
		}
	}
	return result
}
