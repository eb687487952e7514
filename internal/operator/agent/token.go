package agent

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/files"
)

// TokenVariable names the environment variable that holds the bearer token.
const TokenVariable = "SEEDLOG_AGENT_TOKEN"

// Token returns the bearer token and where it came from: the environment, or else a file that only
// its owner can read, which is made if need be.
func Token(path string) (token, source string, err error) {
	token, source, err = ReadToken(path)
	if errors.Is(err, os.ErrNotExist) {
		token = rand.Text()
		return token, path, files.Write(path, []byte(token+"\n"), files.Private)
	}
	return token, source, err
}

// ReadToken is Token for a caller of the agent, and makes no file.
func ReadToken(path string) (token, source string, err error) {
	token = strings.TrimSpace(os.Getenv(TokenVariable))
	if token != "" {
		return token, "$" + TokenVariable, nil
	}
	text, err := os.ReadFile(path)
	token = strings.TrimSpace(string(text))
	if err == nil && token == "" {
		err = fmt.Errorf("%s holds no token: remove it to get a new one", path)
	}
	return token, path, err
}

func requireToken(token string) echo.MiddlewareFunc {
	want := sha256.Sum256([]byte(token)) // so that the comparison hides the length too
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if c.Path() == healthRoute {
				return next(c)
			}
			scheme, given, _ := strings.Cut(c.Request().Header.Get(echo.HeaderAuthorization), " ")
			if got := sha256.Sum256([]byte(given)); subtle.ConstantTimeCompare(got[:], want[:]) == 1 && strings.EqualFold(scheme, "Bearer") {
				return next(c)
			}
			c.Response().Header().Set(echo.HeaderWWWAuthenticate, "Bearer")
			return api.Errorf(api.CodeUnauthorized, "send the agent's token in the header Authorization: Bearer TOKEN")
		}
	}
}
