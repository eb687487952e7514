package alert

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

	"github.com/cenkalti/backoff/v5"

	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/platform/pause"
	"github.com/seedlog/seedlog/internal/present/words"
)

// WebhookVariable may hold the webhook's URL, which keeps it out of the list of processes.
const WebhookVariable = "SEEDLOG_WEBHOOK"

// maxSummary keeps a message within Discord's 2,000 characters.
const maxSummary = 1400

// message is a body that Slack, Discord and a program can each read: they pass over the others' fields.
type message struct {
	Text        string `json:"text"` // Slack
	Markup      bool   `json:"mrkdwn"`
	UnfurlLinks bool   `json:"unfurl_links"`

	Content  string `json:"content"` // Discord
	Mentions struct {
		Parse [0]string `json:"parse"`
	} `json:"allowed_mentions"`

	Event monitor.Event `json:"event"`
}

var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func newMessage(event monitor.Event) message {
	text := fmt.Sprintf("seedlog %s\n%.*s\n%s", words.Safe(event.Title()), maxSummary, words.Safe(event.Summary), event.ID)
	event.Evidence = "" // a path on this machine is nobody else's business
	// Discord cannot turn its markup off, but shows a code block as it is.
	return message{Text: slackEscaper.Replace(text), Content: "```\n" + strings.ReplaceAll(text, "`", "'") + "\n```", Event: event}
}

// Webhook posts each event as JSON. The URL is a secret, and no error holds it.
func Webhook(address string) (Sink, error) {
	address = strings.TrimSpace(address)
	if u, err := url.Parse(address); err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
		return Sink{}, errors.New("the webhook must be an http or https URL")
	}
	// A redirect would turn the POST into a GET, whose success would lose the alert.
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return Sink{Name: "webhook", Send: func(ctx context.Context, event monitor.Event) error {
		err := post(ctx, client, address, event)
		if failure, ok := errors.AsType[*url.Error](err); ok {
			return failure.Err
		}
		return err
	}}, nil
}

func post(ctx context.Context, client *http.Client, address string, event monitor.Event) error {
	body, err := json.Marshal(newMessage(event))
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // only so that the connection can be used again
	if response.StatusCode/100 == 2 {
		return nil
	}
	if asked := pause.Asked(response.Header.Get("Retry-After")); asked > 0 {
		return fmt.Errorf("HTTP status %d: %w", response.StatusCode, &backoff.RetryAfterError{Duration: min(asked, maxPause)})
	}
	return fmt.Errorf("HTTP status %d", response.StatusCode)
}
