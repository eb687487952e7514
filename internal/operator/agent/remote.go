package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// Remote looks after the pending calls of a running agent.
type Remote struct{ URL, Token string }

// Pending visits the calls that a filter picks, oldest first.
func (r Remote) Pending(ctx context.Context, filter Filter, visit func(client.PendingCall) error) error {
	query := url.Values{}
	for name, field := range filter.Texts() {
		if *field != nil {
			query.Set(name, **field)
		}
	}
	hasID, err := client.Selection{All: true, IDs: filter.IDs}.Matcher()
	if err != nil {
		return err
	}
	answer, err := r.request(ctx, http.MethodGet, "/v1/pending?"+query.Encode(), nil)
	if err != nil {
		return err
	}
	defer answer.Close()
	for lines := json.NewDecoder(answer); ; {
		var call client.PendingCall
		switch err := lines.Decode(&call); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("the agent's list is not whole: %w", err)
		case !hasID(call):
			continue
		}
		if err := visit(call); err != nil {
			return err
		}
	}
}

// Drop gives up the calls that a filter picks.
func (r Remote) Drop(ctx context.Context, filter Filter) (Dropped, error) {
	return post[Dropped](ctx, r, "/v1/pending/drop", filter)
}

// Retry sends those of them again that were refused.
func (r Remote) Retry(ctx context.Context, filter Filter) (Retried, error) {
	return post[Retried](ctx, r, "/v1/pending/retry", filter)
}

func post[Counts any](ctx context.Context, r Remote, path string, filter Filter) (counts Counts, _ error) {
	body, err := json.Marshal(filter)
	if err != nil {
		return counts, err
	}
	answer, err := r.request(ctx, http.MethodPost, path, body)
	if err != nil {
		return counts, err
	}
	defer answer.Close()
	err = json.NewDecoder(answer).Decode(&counts)
	return counts, err
}

func (r Remote) request(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(r.URL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+r.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, trust.ErrUnreachable.Errorf("cannot reach the agent: %w", err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	refusal := new(api.Error)
	if json.NewDecoder(io.LimitReader(response.Body, maxBodySize)).Decode(refusal) != nil || refusal.Code == "" {
		return nil, fmt.Errorf("%s answers with status %d, and seems to be no agent", r.URL, response.StatusCode)
	}
	return nil, fmt.Errorf("the agent at %s refuses: %w", r.URL, refusal)
}
