package acceptance

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"ompiconf/internal/testenv"
)

// shared holds what several tests use, such as the binary.
var shared string

func TestMain(m *testing.M) {
	var err error
	if shared, err = os.MkdirTemp("", "ompiconf-acceptance-"); err != nil {
		panic(err)
	}
	status := m.Run()
	os.RemoveAll(shared)
	os.Exit(status)
}

var buildBinary = sync.OnceValues(func() (string, error) {
	path := filepath.Join(shared, "bin/ompiconf")
	build := exec.Command("go", "build", "-o", path, "./cmd/ompiconf")
	build.Dir, build.Env = testenv.Root(), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return path, nil
})

// binary is the path of ompiconf, built as users get it.
func binary(t testing.TB) string {
	t.Helper()
	path, err := buildBinary()
	must(t, err)
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(text), 0o777))
}

// result is what a command did.
type result struct {
	status         int
	stdout, stderr string
}

// tail is the end of the output, for a failure message.
func (r result) tail() string {
	last := func(text string) string {
		lines := strings.Split(text, "\n")
		return strings.Join(lines[max(0, len(lines)-25):], "\n")
	}
	return fmt.Sprintf("exit status %d\n%s\n%s", r.status, last(r.stdout), last(r.stderr))
}

// run runs a command in dir. Only a command that cannot be started fails the test.
func run(t testing.TB, dir string, command ...string) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		t.Fatal(err)
	}
	return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// succeed is run for a command that must succeed. It returns the standard output.
func succeed(t testing.TB, dir string, command ...string) string {
	t.Helper()
	r := run(t, dir, command...)
	if r.status != 0 {
		t.Fatalf("%s: %s", strings.Join(command, " "), r.tail())
	}
	return r.stdout
}
