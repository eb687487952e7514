package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// process is a server under test.
type process struct {
	url  string
	pid  int
	stop func()
}

var firstPort, portsTried int

func freeAddress() string {
	const ports = 90
	for range ports {
		port := 0
		if firstPort > 0 {
			port = firstPort + portsTried%ports
			portsTried++
		}
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			listener.Close()
			return listener.Addr().String()
		}
	}
	check(errors.New("no port is free"))
	return ""
}

// start runs a server, and waits until it answers 200 at the path.
func (b *bench) start(address, readyPath, program string, args ...string) *process {
	output := must(os.CreateTemp(b.scratch, "output-"))
	defer output.Close()
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = output, output
	check(cmd.Start())
	p := &process{"http://" + address, cmd.Process.Pid, sync.OnceFunc(func() {
		impatient := time.AfterFunc(15*time.Second, func() { _ = cmd.Process.Kill() })
		defer impatient.Stop()
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended
		_ = cmd.Wait()                          // reports the signal
	})}
	atExit(p.stop)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if response, err := http.Get(p.url + readyPath); err == nil {
			response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return p
			}
		}
	}
	check(fmt.Errorf("%s did not start:\n%s", program, must(os.ReadFile(output.Name()))))
	return nil
}

// peakMegabytes returns the most memory that the process has had resident, or 0 once it has ended.
func (p *process) peakMegabytes() float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))
	if match := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); match != nil {
		return must(strconv.ParseFloat(string(match[1]), 64)) * 1024 / 1e6
	}
	return 0
}

// cpuTime returns how much CPU time a process has used.
func cpuTime(pid int) time.Duration {
	const userTicks, systemTicks, tick = 13, 14, 10 * time.Millisecond
	fields := strings.Fields(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)))))
	return time.Duration(must(strconv.Atoi(fields[userTicks]))+must(strconv.Atoi(fields[systemTicks]))) * tick
}

// forgetPeak makes the peak of memory start again from what is resident now.
func (p *process) forgetPeak() {
	check(os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", p.pid), []byte("5"), 0))
}

func (p *process) address() string { return strings.TrimPrefix(p.url, "http://") }

// timeCommand runs a program to its end, and returns how long it took and its peak memory.
func timeCommand(env []string, program string, args ...string) (elapsed time.Duration, megabytes float64) {
	// A child's own count of its peak starts from its parent's, so it is read while the child runs.
	cmd := exec.Command(program, args...)
	output := must(os.CreateTemp("", "seedlog-bench-output-"))
	defer os.Remove(output.Name())
	defer output.Close()
	cmd.Env, cmd.Stdout, cmd.Stderr = env, output, output
	start, ended := time.Now(), make(chan error)
	check(cmd.Start())
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			elapsed = time.Since(start)
			if err != nil {
				check(fmt.Errorf("%s: %w\n%.2000s", cmd, err, must(os.ReadFile(output.Name()))))
			}
			return elapsed, megabytes
		case <-time.After(100 * time.Millisecond):
			megabytes = max(megabytes, (&process{pid: cmd.Process.Pid}).peakMegabytes())
		}
	}
}

// diskBytes returns the space that a folder's files take.
func diskBytes(dir string) (total float64) {
	check(filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			total += float64(info.Sys().(*syscall.Stat_t).Blocks) * 512
		}
		return err
	}))
	return total
}
