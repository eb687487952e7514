package witness

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	maxAnswerSize = 16 << 10
	maxConflicts  = 3 // another replica may move the witness on between two requests
)

// client speaks C2SP tlog-witness to one witness. One goroutine uses it at a time.
type client struct {
	trust.Witness
	log  *log.Log
	size uint64 // the last that the witness is known to hold
}

// aheadError says that the witness has cosigned a larger tree than the one it was offered.
type aheadError struct{ size uint64 }

func (e aheadError) Error() string { return fmt.Sprintf("it is already at size %d", e.size) }

// conflictError says that the witness has cosigned a tree that the offered one does not extend.
type conflictError struct{ size uint64 }

func (e conflictError) Error() string {
	return fmt.Sprintf("it holds another history of size %d", e.size)
}

// cosign returns the witness's verified signature line for a checkpoint that bears only the log's.
func (c *client) cosign(ctx context.Context, checkpoint trust.Checkpoint) (string, error) {
	for range maxConflicts {
		status, answer, err := c.offer(ctx, checkpoint)
		if err != nil {
			return "", err
		}
		switch status {
		case http.StatusOK:
			return c.takeSignature(checkpoint, answer)
		case http.StatusUnprocessableEntity:
			if c.size > 0 {
				return "", conflictError{c.size}
			}
		case http.StatusConflict:
			size, ok := api.ParseNumber(strings.TrimSuffix(answer, "\n"))
			switch {
			case !ok && c.size == checkpoint.Size, ok && size == c.size && size > 0:
				return "", conflictError{c.size}
			case ok && size > checkpoint.Size:
				return "", aheadError{size}
			case ok:
				c.size = size
				continue
			}
		}
		return "", fmt.Errorf("it answered with status %d: %.200q", status, answer)
	}
	return "", fmt.Errorf("its size changed %d times in a row", maxConflicts)
}

func (c *client) offer(ctx context.Context, checkpoint trust.Checkpoint) (status int, answer string, err error) {
	proof, err := c.log.ProveConsistency(ctx, c.size, checkpoint.Size)
	if err != nil {
		return 0, "", err
	}
	body := fmt.Appendf(nil, "old %d\n", c.size)
	for _, hash := range proof.Path {
		body = append(base64.StdEncoding.AppendEncode(body, hash), '\n')
	}
	body = append(append(body, '\n'), checkpoint.Raw...)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+"/add-checkpoint", bytes.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerSize))
	return response.StatusCode, string(text), err
}

func (c *client) takeSignature(checkpoint trust.Checkpoint, lines string) (string, error) {
	opened, err := note.Open(slices.Concat(checkpoint.Raw, []byte(lines)), note.VerifierList(c.Verifier))
	if err != nil {
		return "", fmt.Errorf("its answer holds no valid cosignature by the policy's key: %w", err)
	}
	c.size = checkpoint.Size
	return "— " + opened.Sigs[0].Name + " " + opened.Sigs[0].Base64 + "\n", nil
}
