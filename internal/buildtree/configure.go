package buildtree

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Configure is a run of a source tree's configure in the current folder.
type Configure struct {
	Source   string
	Args     []string
	Timeout  time.Duration
	Signals  <-chan os.Signal  // passed on to configure and its children
	Progress func(line string) // sees each line of output
}

// Interrupted is the error of a run that a signal ended.
type Interrupted struct{ Signal syscall.Signal }

func (i Interrupted) Error() string { return "interrupted: " + i.Signal.String() }

// Failure is the error of a configure that ran and failed.
type Failure struct {
	Cause     error
	LastWords []string
}

func (f *Failure) Error() string { return f.Cause.Error() }

// ErrLog wraps a failure to write the output.
var ErrLog = errors.New("cannot write the log")

// UnknownOptions asks this very configure which of the options it does not know. That takes a moment
// and writes nothing. A real run cannot be as strict: from 5.0 the bundled packages would abort.
func (c Configure) UnknownOptions() ([]string, error) {
	const complaint = "unrecognized options: "
	c.Args, c.Progress = slices.Concat(c.Args, []string{"--enable-option-checking=fatal", "--version"}), nil
	err := c.Run(io.Discard)
	if failure := (*Failure)(nil); errors.As(err, &failure) {
		for _, line := range failure.LastWords {
			if _, names, found := strings.Cut(line, complaint); found {
				return strings.Split(names, ", "), nil
			}
		}
	}
	return nil, err
}

// Run runs configure, and writes both its streams to log.
func (c Configure) Run(log io.Writer) error {
	// Automake records the path as it is given; a relative one keeps working when both folders move.
	program := filepath.Join(c.Source, "configure")
	if !strings.Contains(program, "/") {
		program = "./" + program
	}
	output, input, err := os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := exec.Command(program, c.Args...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = input, input, &syscall.SysProcAttr{Setpgid: true}
	err = cmd.Start()
	if input.Close(); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	copied, ended := make(chan []string, 1), make(chan error, 1)
	go func() { copied <- c.copyOutput(log, output, stop) }()
	go func() { ended <- cmd.Wait() }()

	err = c.supervise(ctx, cmd.Process.Pid, ended)
	output.SetReadDeadline(time.Now().Add(time.Second)) // a compiler cache may have left a server that holds the pipe
	lastWords := <-copied
	switch {
	case errors.As(err, new(Interrupted)):
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return &Failure{err, lastWords}
	}
	return nil
}

// supervise waits for the process. If there is cause to end it, its group gets a signal and a moment to clean up.
func (c Configure) supervise(ctx context.Context, pid int, ended <-chan error) (cause error) {
	const grace = 3 * time.Second
	signal := syscall.SIGTERM
	select {
	case err := <-ended:
		return err
	case received := <-c.Signals:
		signal = received.(syscall.Signal)
		cause = Interrupted{signal}
	case <-time.After(c.Timeout):
		cause = fmt.Errorf("it did not finish within %s", c.Timeout)
	case <-ctx.Done():
	}
	syscall.Kill(-pid, signal)
	select {
	case <-ended:
	case <-c.Signals:
	case <-time.After(grace):
	}
	syscall.Kill(-pid, syscall.SIGKILL)
	return cause
}

// copyOutput returns the last lines. Configure explains an abort just before it.
func (c Configure) copyOutput(log io.Writer, output io.Reader, stop context.CancelCauseFunc) (last []string) {
	const kept = 8
	lines := bufio.NewReaderSize(output, 64<<10)
	for {
		data, err := lines.ReadSlice('\n')
		if _, err := log.Write(data); err != nil {
			stop(fmt.Errorf("%w: %w", ErrLog, err))
		}
		if line := strings.TrimSpace(string(data)); line != "" {
			last = append(last[max(0, len(last)-kept+1):], line)
			if c.Progress != nil {
				c.Progress(line)
			}
		}
		if err != nil && err != bufio.ErrBufferFull {
			return last
		}
	}
}
