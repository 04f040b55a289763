package verify

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"ompiconf/detect"
	"ompiconf/internal/buildtree"
	"ompiconf/internal/textfile"
)

// reply is the parsable output of ompi_info, prte_info or pmix_info.
type reply struct {
	lines []string
	err   error
}

// components reads lines such as mca:pml:ucx:version:"mca:2.1.0".
func (r reply) components() (components []string) {
	for _, line := range r.lines {
		if fields := strings.SplitN(line, ":", 5); len(fields) == 5 && fields[0] == "mca" && fields[3] == "version" {
			components = append(components, fields[1]+":"+fields[2])
		}
	}
	return components
}

func (in *Installation) askOwn() reply { return in.askBeside(in.file(anchor)) }

// askBeside runs the info program that belongs to a library, once.
func (in *Installation) askBeside(library *file) reply {
	program := filepath.Join(filepath.Dir(library.path), "../bin", library.part.Info)
	if own := in.file(library.part.Info); own != nil {
		program = own.path
	}
	return in.ask(program)
}

func (in *Installation) ask(program string) reply {
	if _, asked := in.answers[program]; !asked {
		text, err := in.run(program)
		if in.answers[program] = (reply{lines: strings.Split(text, "\n")}); err != nil {
			in.answers[program] = reply{err: fmt.Errorf("%s could not be asked: %w", program, err)}
		}
	}
	return in.answers[program]
}

func (in *Installation) run(program string) (string, error) {
	limit, err := time.ParseDuration(cmp.Or(os.Getenv(detect.TimeoutVariable), "20s"))
	if err != nil {
		return "", fmt.Errorf("%s: %w", detect.TimeoutVariable, err)
	}
	ctx, cancel := context.WithTimeoutCause(in.ctx, limit, fmt.Errorf("it did not finish within %s", limit))
	defer cancel()
	cmd := exec.CommandContext(ctx, in.loader.Resolve(program), "--all", "--parsable")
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
	} else if err == nil && (reply{lines: strings.Split(text, "\n")}).components() == nil {
		err = fmt.Errorf("it lists no component")
	}
	return text, err
}

const textLimit = 8 << 20

// readText reads a small text file of the installation.
func readText(path string) (string, error) { return buildtree.ReadText(path, textLimit) }
