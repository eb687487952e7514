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
	"regexp"
	"strings"

	"github.com/cenkalti/backoff/v5"

	"github.com/seedlog/seedlog/internal/platform/pause"
	"github.com/seedlog/seedlog/internal/present/words"
)

// WebhookVariable may hold the webhook's URL, which keeps it out of the list of processes.
const WebhookVariable = "SEEDLOG_WEBHOOK"

// These keep a message within Discord's 2,000 characters.
const (
	maxSummary = 1200
	maxLink    = 400
)

// message is a body that Slack, Discord and a program can each read: they pass over the others' fields.
type message struct {
	Text        string `json:"text"` // Slack
	Markup      bool   `json:"mrkdwn"`
	UnfurlLinks bool   `json:"unfurl_links"`

	Content  string `json:"content"` // Discord
	Mentions struct {
		Parse [0]string `json:"parse"`
	} `json:"allowed_mentions"`

	Event Alert `json:"event"`
}

var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func newMessage(alert Alert) message {
	summary, last := words.Safe(alert.Summary), alert.ID
	if alert.Count > 1 {
		summary, last = "The first: "+summary, fmt.Sprintf("%s and %s more", alert.ID, words.Grouped(alert.Count-1))
	}
	if alert.Note != "" {
		summary = fmt.Sprintf("Note: %.*s\n%s", maxSummary/2, words.Safe(alert.Note), summary)
	}
	text := fmt.Sprintf("seedlog %.250s\n%.*s\n%s", words.Safe(alert.Title()), maxSummary, summary, last)
	alert.Evidence = "" // a path on this machine is nobody else's business
	// Discord cannot turn its markup off, but shows a code block as it is.
	m := message{Text: slackEscaper.Replace(text), Content: "```\n" + strings.ReplaceAll(text, "`", "'") + "\n```", Event: alert}
	if alert.Link != "" && len(alert.Link) <= maxLink {
		m.Text += "\n" + slackEscaper.Replace(alert.Link)
		m.Content += "\n<" + alert.Link + ">" // which gets no preview
	}
	return m
}

var (
	discordHost = regexp.MustCompile(`^(?i)((ptb|canary)\.)?discord(app)?\.com$`)
	discordPath = regexp.MustCompile(`^/api(/v\d+)?/webhooks/`)
)

// endpoint returns where to post. The URL that Discord hands out means an old version of its API, which
// gives Retry-After in milliseconds. And only with wait does it say when a message was not saved.
func endpoint(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
		return "", errors.New("the webhook must be an http or https URL")
	}
	if !discordHost.MatchString(u.Hostname()) || !discordPath.MatchString(u.Path) {
		return address, nil
	}
	query := u.Query()
	query.Set("wait", "true")
	u.Path, u.RawQuery = discordPath.ReplaceAllLiteralString(u.Path, "/api/v10/webhooks/"), query.Encode()
	return u.String(), nil
}

// Webhook posts each alert as JSON. The URL is a secret, and no error holds it.
func Webhook(address string) (Sink, error) {
	address, err := endpoint(strings.TrimSpace(address))
	if err != nil {
		return Sink{}, err
	}
	// A redirect would turn the POST into a GET, whose success would lose the alert.
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return Sink{Name: "webhook", Send: func(ctx context.Context, alert Alert) error {
		err := post(ctx, client, address, alert)
		if failure, ok := errors.AsType[*url.Error](err); ok {
			return failure.Err
		}
		return err
	}}, nil
}

func post(ctx context.Context, client *http.Client, address string, alert Alert) error {
	body, err := json.Marshal(newMessage(alert))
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
