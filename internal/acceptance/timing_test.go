package acceptance

import (
	"os/exec"
	"slices"
	"testing"
	"time"
)

// timeOnce times a command that must succeed. Its output is dropped, so that no pipe is timed.
func timeOnce(b *testing.B, dir string, command ...string) time.Duration {
	b.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	start := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatalf("%q: %v", command, err)
	}
	return time.Since(start)
}

// timeLoop is the benchmark's loop over one command. It reports and returns the median.
func timeLoop(b *testing.B, dir string, command ...string) time.Duration {
	ours, _ := timeInTurn(b, dir, command, nil)
	return ours
}

// timeInTurn is timeLoop with a baseline run after each run, so that both meet the same load.
func timeInTurn(b *testing.B, dir string, command, baseline []string) (ours, theirs time.Duration) {
	b.Helper()
	var ourTimes, theirTimes []time.Duration
	for b.Loop() {
		ourTimes = append(ourTimes, timeOnce(b, dir, command...))
		if baseline != nil {
			theirTimes = append(theirTimes, timeOnce(b, dir, baseline...))
		}
	}
	b.ReportMetric(0, "ns/op") // it would include the baseline
	b.ReportMetric(median(ourTimes).Seconds()*1000, "ms")
	return median(ourTimes), median(theirTimes)
}

func median(times []time.Duration) time.Duration {
	if times == nil {
		return 0
	}
	slices.Sort(times)
	return times[len(times)/2]
}
