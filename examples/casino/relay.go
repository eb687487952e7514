package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// relay is the URL of a drand chain's HTTP API. It need not be trusted, as each signature is verified.
type relay string

func (r relay) signature(ctx context.Context, round uint64) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprint(strings.TrimRight(string(r), "/"), "/public/", round), nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the beacon answers %s for round %d", response.Status, round)
	}
	var answer struct {
		Signature string `json:"signature"`
	}
	err = json.NewDecoder(io.LimitReader(response.Body, 4<<10)).Decode(&answer)
	return answer.Signature, err
}
