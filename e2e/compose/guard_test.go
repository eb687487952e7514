//go:build linux

package compose

import (
	"strings"

	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// whileStopped runs a script on the log's volume.
func (s *stack) whileStopped(script string) {
	s.compose("stop", "log")
	s.compose("run", "--rm", "--no-deps", "-T", "log", "sh", "-ec", "cd /data; "+script)
	s.compose("start", "log")
}

func (s *stack) awaitLogLine(words string) {
	testenv.Eventually(s.t, "the log says: "+words, func() bool { return strings.Contains(s.compose("logs", "log"), words) })
}

// rollBack puts a snapshot back, which the witness refuses. Docker must not start logd again.
func (s *stack) rollBack() {
	s.whileStopped("for file in log.db high-water; do cat $file >$file.old; done")
	s.await(s.log+"/readyz", "ok")
	s.playOneSeed()
	s.whileStopped("for file in log.db high-water; do cat $file.old >$file; done")
	s.awaitLogLine("logd stays stopped")
	state := s.run(0, s.dir, "docker", "inspect", "--format={{.RestartCount}} {{.State.Status}}", s.compose("ps", "-q", "log"))
	if _, serves := s.visit(s.log+"/checkpoint", nil); serves || state != "0 running" {
		s.t.Errorf("after the refusal, the container's restarts and status are %q, and serving is %v", state, serves)
	}
	s.compose("exec", "-T", "log", "logd", "overrule", "witnesses")
	s.compose("restart", "log")
	s.await(s.log+"/readyz", "ok")
}

func (s *stack) loseTheVolume() {
	s.compose("down")
	s.run(0, s.dir, "docker", "volume", "rm", s.project+"_log")
	s.compose("up", "--detach", "log")
	s.awaitLogLine("its volume is empty now")
	if _, serves := s.visit(s.log+"/checkpoint", nil); serves {
		s.t.Error("a new log is served in place of the lost one")
	}
}
