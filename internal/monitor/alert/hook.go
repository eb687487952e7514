package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Hook runs a program for each alert, with no shell and no arguments, and with the alert as a line
// of JSON on its standard input. What it prints goes to output.
func Hook(program string, output io.Writer) (Sink, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return Sink{}, fmt.Errorf("the hook cannot be run: %w\n"+
			"name one program, such as ./alert.sh: no shell reads it, so put any arguments in a script", err)
	}
	return Sink{Name: "hook", Send: func(ctx context.Context, alert Alert) error {
		line, err := json.Marshal(alert)
		if err != nil {
			return err
		}
		cmd := exec.CommandContext(ctx, path)
		cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, WebhookVariable+"=") })
		cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(append(line, '\n')), output, output
		cmd.WaitDelay = time.Second
		return cmd.Run()
	}}, nil
}
