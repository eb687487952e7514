// Package witnesstest is a C2SP tlog-witness for one log, which a test can slow down, take away or make lie.
package witnesstest

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"filippo.io/torchwood"
	"github.com/transparency-dev/merkle/proof"
	"github.com/transparency-dev/merkle/rfc6962"

	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Manner is how a witness behaves. The zero Manner is a prompt and honest one.
type Manner struct {
	Delay time.Duration // before each answer
	Skew  time.Duration // of its clock

	// A Status other than zero is the answer to every request, or to the next Times of them.
	Status           int
	Body, RetryAfter string
	Times            int

	OtherLines string // that come before its cosignature
}

// Away is the manner of a witness whose proxy cannot reach it.
var Away = Manner{Status: http.StatusServiceUnavailable}

// Witness is an http.Handler.
type Witness struct {
	Name, VKey string
	URL        string // set by Listen

	key ed25519.PrivateKey
	id  uint32

	mu       sync.Mutex
	manner   Manner
	requests []time.Time
	cosigned []trust.Checkpoint
}

// New returns a witness that has cosigned nothing.
func New(t testing.TB, name string) *Witness {
	_, key, _ := ed25519.GenerateKey(nil) // the system's randomness does not fail
	signer, err := torchwood.NewCosignatureSigner(name, key)
	if err != nil {
		t.Fatal(err)
	}
	return &Witness{Name: name, VKey: signer.Verifier().String(), URL: "http://" + name, key: key, id: signer.KeyHash()}
}

// Listen returns a new witness that serves on loopback until the test ends.
func Listen(t testing.TB, name string) *Witness {
	w := New(t, name)
	server := httptest.NewServer(w)
	t.Cleanup(server.Close)
	w.URL = server.URL
	return w
}

// Flag returns the witness as logd takes it.
func (w *Witness) Flag() string { return "--witness=" + w.VKey + "@" + w.URL }

// Behave changes the witness's manner from its next request on.
func (w *Witness) Behave(manner Manner) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.manner = manner
}

// Requests returns when each request came.
func (w *Witness) Requests() []time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.requests)
}

// Cosigned returns every checkpoint that the witness has cosigned, in order.
func (w *Witness) Cosigned() []trust.Checkpoint {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.cosigned)
}

// Size returns the size of the last of those.
func (w *Witness) Size() uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.last().Size
}

func (w *Witness) last() trust.Checkpoint {
	if len(w.cosigned) == 0 {
		return trust.Checkpoint{}
	}
	return w.cosigned[len(w.cosigned)-1]
}

func (w *Witness) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return
	}
	manner, status, answer := w.answer(string(body))
	select {
	case <-time.After(manner.Delay):
	case <-request.Context().Done():
	}
	if manner.RetryAfter != "" {
		response.Header().Set("Retry-After", manner.RetryAfter)
	}
	if status == http.StatusConflict {
		response.Header().Set("Content-Type", "text/x.tlog.size")
	}
	response.WriteHeader(status)
	_, _ = io.WriteString(response, answer) // the log may have hung up
}

func (w *Witness) answer(request string) (manner Manner, status int, answer string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.requests = append(w.requests, time.Now())
	manner = w.manner
	if manner.Status != 0 {
		w.manner.Times--
		if w.manner.Times == 0 {
			w.manner = Manner{}
		}
		return manner, manner.Status, manner.Body
	}
	old, path, offered, err := parse(request)
	switch last := w.last(); {
	case err != nil || old > offered.Size:
		return manner, http.StatusBadRequest, ""
	case old != last.Size, old == offered.Size && old > 0 && offered.Root != last.Root:
		return manner, http.StatusConflict, fmt.Sprintln(last.Size)
	case old > 0 && proof.VerifyConsistency(rfc6962.DefaultHasher, old, offered.Size, path, last.Root[:], offered.Root[:]) != nil:
		return manner, http.StatusUnprocessableEntity, ""
	}
	w.cosigned = append(w.cosigned, offered)
	return manner, http.StatusOK, manner.OtherLines + w.cosign(offered, time.Now().Add(manner.Skew))
}

func parse(request string) (old uint64, path [][]byte, offered trust.Checkpoint, err error) {
	head, signed, _ := strings.Cut(request, "\n\n")
	lines := strings.Split(head, "\n")
	if _, err := fmt.Sscanf(lines[0], "old %d", &old); err != nil {
		return 0, nil, offered, err
	}
	for _, line := range lines[1:] {
		hash, err := base64.StdEncoding.DecodeString(line)
		if err != nil {
			return 0, nil, offered, err
		}
		path = append(path, hash)
	}
	offered, err = trust.ParseCheckpoint([]byte(signed))
	return old, path, offered, err
}

// cosign makes the line by hand, as the libraries sign only the true time.
func (w *Witness) cosign(checkpoint trust.Checkpoint, at time.Time) string {
	signature := binary.BigEndian.AppendUint32(nil, w.id)
	signature = binary.BigEndian.AppendUint64(signature, uint64(at.Unix()))
	signature = append(signature, ed25519.Sign(w.key, fmt.Appendf(nil, "cosignature/v1\ntime %d\n%s", at.Unix(), checkpoint.Text()))...)
	return fmt.Sprintf("— %s %s\n", w.Name, base64.StdEncoding.EncodeToString(signature))
}
