// Package web is the log's pages: an explorer, and a verifier that runs in the player's browser.
package web

import (
	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/verify"
)

// Config says what the pages show.
type Config struct {
	Log        *log.Log
	Policy     *verify.Policy
	PolicyText []byte
}

// Register adds the pages to a log's routes.
func Register(*echo.Echo, Config) {}
