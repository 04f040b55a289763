// Package child runs the short-lived programs that are asked a question: compilers, ompi_info and its kin.
package child

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const timeoutVariable = "OMPICONF_TIMEOUT"

// TimeLimit is how long each child may take. The variable holds a Go duration such as 2m.
func TimeLimit() (time.Duration, error) {
	limit, err := time.ParseDuration(cmp.Or(os.Getenv(timeoutVariable), "20s"))
	if err != nil {
		return 0, fmt.Errorf("%s: %w", timeoutVariable, err)
	}
	return limit, nil
}

// Command is a program to run in a process group of its own, since it may have children too.
type Command struct {
	Args       []string
	Dir        string
	Env        []string
	WithErrors bool   // standard error is part of the output
	Keep       int    // output past this many bytes is dropped, so that a runaway cannot fill memory
	Overflow   func() // if not nil, hears of that
}

// Output runs the command. The end of ctx kills its group, and the cause of that is then the error.
func (c Command) Output(ctx context.Context) (string, error) {
	output := &head{room: c.Keep, overflow: c.Overflow}
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	if cmd.Dir, cmd.Env, cmd.Stdout = c.Dir, c.Env, output; c.WithErrors {
		cmd.Stderr = output
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case errors.Is(err, exec.ErrWaitDelay): // it left a server running, as a compiler cache does
		err = nil
	}
	return string(output.data), err
}

// head keeps the start of a stream.
type head struct {
	data     []byte
	room     int
	overflow func()
}

func (h *head) Write(data []byte) (int, error) {
	kept := min(len(data), h.room)
	if h.data, h.room = append(h.data, data[:kept]...), h.room-kept; kept < len(data) && h.overflow != nil {
		h.overflow()
	}
	return len(data), nil
}
