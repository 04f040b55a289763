package detect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// TimeoutVariable sets the time limit of each child process, as a Go duration such as 2m.
const TimeoutVariable = "OMPICONF_TIMEOUT"

const defaultTimeout = 20 * time.Second

// runner runs compilers in a scratch folder, each with a time limit.
type runner struct {
	ctx     context.Context
	giveUp  context.CancelCauseFunc
	dir     string
	env     []string
	timeout time.Duration
	slots   chan struct{}
	files   atomic.Int64
}

// failure is a program that ran and said no. Any other error means that nothing was learnt.
type failure struct{ words string }

func (f *failure) Error() string { return f.words }

func newRunner(ctx context.Context) (*runner, error) {
	r := &runner{timeout: defaultTimeout, slots: make(chan struct{}, max(4, runtime.NumCPU()))}
	if text := os.Getenv(TimeoutVariable); text != "" {
		var err error
		if r.timeout, err = time.ParseDuration(text); err != nil {
			return nil, fmt.Errorf("%s: %w", TimeoutVariable, err)
		}
	}
	dir, err := os.MkdirTemp("", "ompiconf-")
	if err != nil {
		return nil, err
	}
	r.dir, r.env = dir, append(os.Environ(), "LC_ALL=C", "TMPDIR="+dir)
	r.ctx, r.giveUp = context.WithCancelCause(ctx)
	return r, nil
}

func (r *runner) close() {
	r.giveUp(nil)
	os.RemoveAll(r.dir)
}

// fileName returns a name that no other probe uses.
func (r *runner) fileName() string { return fmt.Sprintf("probe%d", r.files.Add(1)) }

// run returns a command's output, both streams together.
func (r *runner) run(command ...string) (string, error) {
	r.slots <- struct{}{}
	defer func() { <-r.slots }()
	// After one time-out nothing can pass, so the other probes are not waited for.
	timer := time.AfterFunc(r.timeout, func() { r.giveUp(fmt.Errorf("%s did not finish within %s", command[0], r.timeout)) })
	defer timer.Stop()

	output := &head{}
	cmd := exec.CommandContext(r.ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.dir, r.env, output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a compiler has children of its own
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	err := cmd.Run()

	var exit *exec.ExitError
	switch text := output.String(); {
	case r.ctx.Err() != nil:
		return "", context.Cause(r.ctx)
	case errors.Is(err, exec.ErrWaitDelay): // it left a server running, as a compiler cache does
		return text, nil
	case errors.As(err, &exit) && exit.Exited() && !strings.Contains(text, "No space left on device"):
		return text, &failure{r.words(text, command[0], exit)}
	case err != nil:
		return "", fmt.Errorf("%s: %w", strings.TrimSpace(command[0]+" "+r.words(text, "", nil)), err)
	default:
		return text, nil
	}
}

// words picks the lines of a compiler's output that say what is wrong, free of scratch file names.
func (r *runner) words(output, program string, exit error) string {
	const mostLines, longestLine = 4, 300
	output = regexp.MustCompile(regexp.QuoteMeta(r.dir)+`/[\w.-]+`).ReplaceAllString(output, "probe.o")
	output = regexp.MustCompile(`probe\d+`).ReplaceAllString(output, "probe")
	var lines []string
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		context := strings.HasPrefix(line, " ") || strings.HasPrefix(line, "In file") || strings.HasSuffix(line, ":") || strings.HasPrefix(line, "collect2")
		if line != "" && !context && len(lines) < mostLines {
			lines = append(lines, strings.ToValidUTF8(line[:min(len(line), longestLine)], "?"))
		}
	}
	if lines == nil && exit != nil {
		return fmt.Sprintf("%s: %v", program, exit)
	}
	return strings.Join(lines, "\n")
}

// head keeps the start of a stream, so that a runaway child cannot fill memory.
type head struct{ strings.Builder }

func (h *head) Write(data []byte) (int, error) {
	const limit = 1 << 20
	h.Builder.Write(data[:min(len(data), limit-h.Len())])
	return len(data), nil
}

// outcome turns the result of a run into a status and its detail.
func outcome(err error) (Status, string) {
	var failed *failure
	switch {
	case err == nil:
		return Usable, ""
	case errors.As(err, &failed):
		return Unusable, failed.words
	}
	return CouldNotLook, err.Error()
}
