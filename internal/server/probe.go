package server

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/server/routes"
	"github.com/seedlog/seedlog/internal/verify/online"
)

const probeTimeout = 5 * time.Second

// Probe returns nil if the folder's log is ready at that URL, and otherwise why it is not.
func Probe(ctx context.Context, folder datadir.Options, url string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	answer, err := online.HTTP(folder.Transport())(ctx, strings.TrimRight(url, "/")+routes.ReadyPath, nil)
	if err != nil {
		return fmt.Errorf("no log answers at %s: %w", url, err)
	}
	if answer.Status == http.StatusOK {
		return nil
	}
	refusal := api.Errorf(api.CodeUnavailable, "HTTP status %d", answer.Status)
	_ = json.Unmarshal(answer.Body, refusal) // a proxy's page leaves the status as the cause
	return fmt.Errorf("the log at %s is not ready: %w", url, refusal)
}
