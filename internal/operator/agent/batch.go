package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/platform/httpapi"
)

// Limits on a request with many calls.
const (
	maxBatchCalls = 1000
	maxBatchSize  = 1 << 20
)

// batchAnswer answers many calls. Some twenty share an entry, so each receipt is given once.
type batchAnswer struct {
	Answers  []callAnswer   `json:"answers"`
	Receipts []*api.Receipt `json:"receipts"`
}

// callAnswer is what the call's own route would have answered, with its status.
type callAnswer struct {
	Status    int             `json:"status"`
	Index     *uint64         `json:"index,omitzero"`
	Receipt   *int            `json:"receipt,omitzero"` // its place in Receipts
	Round     uint64          `json:"round,omitzero"`
	Due       time.Time       `json:"due,omitzero"`
	Unchecked bool            `json:"unchecked,omitzero"`
	Code      api.Code        `json:"code,omitzero"`
	Message   string          `json:"message,omitzero"`
	Lines     []api.LineError `json:"lines,omitzero"`
}

// batched is one call of many, or why it is none.
type batched struct {
	kind string
	call client.Call
	err  error
}

func (a *agent) batch(c echo.Context) error {
	text, err := httpapi.ReadBody(c, maxBatchSize)
	if err != nil {
		return err
	}
	batch, err := a.readBatch(text)
	if err != nil {
		return err
	}
	calls := make([]client.Call, 0, len(batch))
	for _, b := range batch {
		if b.err == nil {
			calls = append(calls, b.call)
		}
	}
	results := a.Outbox.Do(c.Request().Context(), calls...)

	answer := batchAnswer{Answers: make([]callAnswer, len(batch))}
	places := map[*api.Receipt]*int{}
	for i, b := range batch {
		result := client.Result{Err: b.err}
		if b.err == nil {
			result, results = results[0], results[1:]
		}
		answer.Answers[i] = a.answerFor(result)
		a.metrics.count(b.kind, answer.Answers[i].Status)
		if receipt := result.Receipt; receipt != nil {
			if places[receipt] == nil {
				places[receipt], answer.Receipts = new(len(answer.Receipts)), append(answer.Receipts, receipt)
			}
			answer.Answers[i].Index, answer.Answers[i].Receipt = &receipt.Index, places[receipt]
		}
	}
	return a.sendBatch(c, answer)
}

// sendBatch splices the receipts in, as the encoder would go through each again.
func (a *agent) sendBatch(c echo.Context, answer batchAnswer) error {
	answers, err := json.Marshal(answer.Answers)
	if err != nil {
		return err
	}
	parts := [][]byte{[]byte(`{"answers":`), answers, []byte(`,"receipts":[`)}
	for i, receipt := range answer.Receipts {
		encoded, err := a.encode(receipt)
		if err != nil {
			return err
		}
		if i > 0 {
			parts = append(parts, []byte(","))
		}
		parts = append(parts, encoded)
	}
	return sendJSON(c, append(parts, []byte("]}"))...)
}

func (a *agent) answerFor(result client.Result) callAnswer {
	answer := callAnswer{Status: statusOf(result.Err)}
	switch {
	case result.Draw != nil:
		answer.Round, answer.Due = result.Draw.Round, result.Draw.Due
	case answer.Status == http.StatusAccepted:
		answer.Message, answer.Unchecked = result.Err.Error(), errors.Is(result.Err, client.ErrUnchecked)
	case result.Err != nil:
		_, refusal := httpapi.Describe(withCode(result.Err))
		answer.Code, answer.Message, answer.Lines = refusal.Code, refusal.Message, refusal.Lines
		if refusal.Code == api.CodeInternal {
			a.Logger.Error("a call failed", "error", result.Err)
		}
	}
	return answer
}

// readBatch reads an array such as [{"commit": {...}}, {"rotate": {...}}]. A fault within one call's body is that call's
// alone. Any other refuses the whole, before anything is done.
func (a *agent) readBatch(text []byte) (batch []batched, _ error) {
	if !utf8.Valid(text) {
		return nil, errNotUTF8
	}
	decoder := newDecoder(text)
	if !isNext(decoder, '[') {
		return nil, misshapenBatch("the body is no array")
	}
	for decoder.More() {
		if len(batch) == maxBatchCalls {
			return nil, api.Errorf(api.CodeTooLarge, "there are more than %d calls, and none was taken: send fewer at a time", maxBatchCalls)
		}
		b, isSound := a.readBatched(decoder)
		if !isSound {
			return nil, misshapenBatch("item " + strconv.Itoa(len(batch)+1) + " is not one call")
		}
		batch = append(batch, b)
	}
	if !isNext(decoder, ']') || len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		return nil, misshapenBatch("the body is not one array")
	}
	return batch, nil
}

func (a *agent) readBatched(decoder *json.Decoder) (b batched, isSound bool) {
	if !isNext(decoder, '{') {
		return b, false
	}
	key, _ := decoder.Token() // a fault leaves no kind
	b.kind, _ = key.(string)
	read := callKinds[b.kind]
	if read == nil {
		return b, false
	}
	start, isBroken := decoder.InputOffset(), false
	b.call, b.err = read(a, func(body any) error {
		err := decoder.Decode(body)
		_, isSyntax := errors.AsType[*json.SyntaxError](err)
		isBroken = isSyntax || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || decoder.InputOffset() == start
		return err
	})
	if decoder.InputOffset()-start > maxBodySize {
		b.err = api.Errorf(api.CodeTooLarge, "the call is larger than %d bytes", maxBodySize)
	}
	return b, !isBroken && isNext(decoder, '}')
}

func isNext(decoder *json.Decoder, delimiter json.Delim) bool {
	token, _ := decoder.Token() // a fault gives no token
	return token == delimiter
}

func misshapenBatch(fault string) error {
	return api.Errorf(api.CodeBadRequest, `%s, so nothing was taken: send an array such as [{"commit": {...}}], in which each object has one of the keys %s`,
		fault, strings.Join(slices.Sorted(maps.Keys(callKinds)), ", "))
}
