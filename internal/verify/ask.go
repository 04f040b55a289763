package verify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ompiconf/internal/buildtree"
	"ompiconf/internal/child"
	"ompiconf/internal/diag"
)

// reply is the output of ompi_info, prte_info or pmix_info.
type reply struct {
	lines []string
	err   error
}

// components reads lines such as "MCA pml: ucx (MCA v2.1.0, ...". The parsable form is of no use:
// prte_info refuses the option.
func (r reply) components() (components []string) {
	for _, line := range r.lines {
		if words := strings.Fields(line); len(words) > 3 && words[0] == "MCA" && words[3] == "(MCA" {
			components = append(components, words[1]+words[2])
		}
	}
	return components
}

// askOwn returns all that ompi_info knows, one fact a line.
func (in *Installation) askOwn() reply {
	return in.ask(in.infoProgram(in.file(anchor)), "--all", "--parsable")
}

// infoProgram is the program that lists the components of a library.
func (in *Installation) infoProgram(library *file) string {
	if own := in.file(library.part.Info); own != nil {
		return own.path
	}
	return filepath.Join(filepath.Dir(library.path), "../bin", library.part.Info)
}

// ask runs a command once. Output without a single component is no answer.
func (in *Installation) ask(command ...string) reply {
	key := strings.Join(command, " ")
	if _, asked := in.answers[key]; !asked {
		text, err := in.run(command[0], command[1:])
		answer := reply{lines: strings.Split(text, "\n")}
		if _, parsable := valueAfter(answer.lines, "mca:"); err == nil && !parsable && answer.components() == nil {
			err = errors.New("it lists no component")
		}
		if err != nil {
			answer = reply{err: fmt.Errorf("%s could not be asked: %w", command[0], diag.Cause(err))}
		}
		in.answers[key] = answer
	}
	return in.answers[key]
}

func (in *Installation) run(program string, args []string) (string, error) {
	limit, err := child.TimeLimit()
	if err != nil {
		return "", err
	}
	ctx, refuse := context.WithCancelCause(in.ctx)
	defer refuse(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it did not finish within %s", limit))
	defer cancel()
	command := child.Command{
		Args: append([]string{in.loader.Resolve(program)}, args...), Keep: textLimit,
		Overflow: func() { refuse(fmt.Errorf("it wrote more than %d MiB", textLimit>>20)) },
	}
	if in.loader.Stage != "" && strings.HasPrefix(program, in.Prefix) {
		command.Env = append(os.Environ(), "OPAL_DESTDIR="+in.loader.Stage, "LD_LIBRARY_PATH="+strings.TrimSuffix(in.LibDir+":"+os.Getenv("LD_LIBRARY_PATH"), ":"))
	}
	return command.Output(ctx)
}

const textLimit = 8 << 20

// readText reads a small text file of the installation.
func readText(path string) (string, error) { return buildtree.ReadText(path, textLimit) }
