package witness

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/platform/pause"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

const (
	requestTimeout = 10 * time.Second
	// maxAnswerSize holds 16 signature lines of ML-DSA-44, at 3.3 KB each, with room to spare.
	maxAnswerSize = 128 << 10
	// maxRequests bounds one exchange: one request learns the witness's size, and a replica may move it on once more.
	maxRequests = 3
)

// exchange gets one cosignature from one witness, by C2SP tlog-witness.
type exchange struct {
	*Config
	witness  trust.Witness
	size     uint64 // what the witness is thought to hold; it learns better on the way
	requests int    // that it has made
}

// cosignature is a witness's verified signature line on one of the log's checkpoints.
type cosignature struct {
	size uint64
	line string
	time time.Time // by the witness's clock
}

func (c cosignature) precedes(other cosignature) bool {
	return c.size < other.size || c.size == other.size && c.time.Before(other.time)
}

// busyError is a witness's wish to be left alone. Its wait is zero if it has named none.
type busyError struct {
	status int
	wait   time.Duration
}

func (e busyError) Error() string {
	return fmt.Sprintf("it asks for fewer requests, with status %d", e.status)
}

// run offers a checkpoint that bears only the log's signature. The error is a log.Refusal if the
// witness says that it has cosigned what the database lacks.
func (e *exchange) run(ctx context.Context, checkpoint trust.Checkpoint) (cosignature, error) {
	for range maxRequests {
		status, answer, err := e.offer(ctx, checkpoint)
		if err != nil {
			return cosignature{}, err
		}
		size, namesSize := api.ParseNumber(strings.TrimSuffix(answer, "\n"))
		switch {
		case status == http.StatusOK:
			e.size = checkpoint.Size
			return e.takeSignature(checkpoint, answer)
		case status == http.StatusConflict && namesSize && size != e.size:
			checkpoint, err = e.reach(ctx, checkpoint, size)
			if err != nil {
				return cosignature{}, err
			}
			e.size = size
		case e.size > 0 && status == http.StatusUnprocessableEntity, // the proof does not start at its root
			e.size > 0 && status == http.StatusConflict && e.size == checkpoint.Size: // the same size has another root
			return cosignature{}, log.Refusal{Witness: e.witness.Name, Signed: e.size, Size: checkpoint.Size}
		default:
			return cosignature{}, fmt.Errorf("it answered with status %d: %.200q", status, answer)
		}
	}
	return cosignature{}, fmt.Errorf("its size changed %d times in a row", maxRequests)
}

// reach returns a checkpoint of at least the witness's size. A witness that is ahead of the offered
// one may only have heard from another replica, so the database decides.
func (e *exchange) reach(ctx context.Context, offered trust.Checkpoint, size uint64) (trust.Checkpoint, error) {
	if size <= offered.Size {
		return offered, nil
	}
	if err := e.Log.Refresh(ctx); err != nil {
		return offered, err
	}
	latest, _ := e.Log.Latest()
	if latest.Size < size {
		return offered, log.Refusal{Witness: e.witness.Name, Signed: size, Size: latest.Size}
	}
	return latest, nil
}

func (e *exchange) offer(ctx context.Context, checkpoint trust.Checkpoint) (status int, answer string, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	proof, err := e.Log.ProveConsistency(ctx, e.size, checkpoint.Size)
	if err != nil {
		return 0, "", err
	}
	body := fmt.Appendf(nil, "old %d\n", e.size)
	for _, hash := range proof.Path {
		body = fmt.Appendln(body, base64.StdEncoding.EncodeToString(hash))
	}
	body = fmt.Appendf(body, "\n%s", checkpoint.Raw)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.witness.URL+"/add-checkpoint", bytes.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	e.requests++
	response, err := (&http.Client{Transport: e.Transport}).Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerSize))
	status, wait := response.StatusCode, pause.Asked(response.Header.Get("Retry-After"))
	if status == http.StatusTooManyRequests || status >= http.StatusInternalServerError && wait > 0 {
		return 0, "", busyError{status, wait}
	}
	return status, string(text), err
}

func (e *exchange) takeSignature(checkpoint trust.Checkpoint, lines string) (cosignature, error) {
	signature, found := cosignatureIn(slices.Concat(checkpoint.Raw, []byte(lines)), e.witness)
	if !found {
		return cosignature{}, errors.New("its answer holds no valid cosignature by the policy's key")
	}
	return signature, nil
}

// cosignatureIn finds a witness's cosignature on a signed checkpoint. Other lines are ignored.
func cosignatureIn(signed []byte, witness trust.Witness) (cosignature, bool) {
	opened, err := note.Open(signed, note.VerifierList(witness.Verifier))
	if err != nil {
		return cosignature{}, false
	}
	// After an empty line, a witness would sign more than the checkpoint, and its line would spoil everyone's.
	checkpoint, err := trust.ParseCheckpoint(signed)
	if err != nil || opened.Text != checkpoint.Text() {
		return cosignature{}, false
	}
	// After the key's id come the time and the signature. Encoding them anew gives the one form that clients take.
	raw, err := base64.StdEncoding.DecodeString(opened.Sigs[0].Base64)
	if err != nil {
		return cosignature{}, false
	}
	line := fmt.Sprintf("— %s %s\n", opened.Sigs[0].Name, base64.StdEncoding.EncodeToString(raw))
	return cosignature{checkpoint.Size, line, time.Unix(int64(binary.BigEndian.Uint64(raw[4:])), 0)}, true
}
