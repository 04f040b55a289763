package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"ompiconf/detect"
	"ompiconf/internal/buildtree"
	"ompiconf/internal/diag"
	"ompiconf/internal/textfile"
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
	limit, err := time.ParseDuration(cmp.Or(os.Getenv(detect.TimeoutVariable), "20s"))
	if err != nil {
		return "", fmt.Errorf("%s: %w", detect.TimeoutVariable, err)
	}
	ctx, cancel := context.WithTimeoutCause(in.ctx, limit, fmt.Errorf("it did not finish within %s", limit))
	defer cancel()
	cmd := exec.CommandContext(ctx, in.loader.Resolve(program), args...)
	if in.loader.Stage != "" && strings.HasPrefix(program, in.Prefix) {
		cmd.Env = append(os.Environ(), "OPAL_DESTDIR="+in.loader.Stage, "LD_LIBRARY_PATH="+strings.TrimSuffix(in.LibDir+":"+os.Getenv("LD_LIBRARY_PATH"), ":"))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, func() { output.Close() })()
	text, err := textfile.ReadAll(output, textLimit)
	if err != nil && ctx.Err() == nil {
		cancel()
		cmd.Wait()
		return "", err
	}
	if err = cmd.Wait(); ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return text, err
}

const textLimit = 8 << 20

// readText reads a small text file of the installation.
func readText(path string) (string, error) { return buildtree.ReadText(path, textLimit) }
