package theme_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/present/theme"
)

func TestPagesRunNoScriptUnlessAsked(t *testing.T) {
	header := http.Header{}
	theme.Secure(header)
	policy := header.Get("Content-Security-Policy")
	if !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "script-src") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
}

func TestAnUnchangedFileIsNotSentAgain(t *testing.T) {
	request, first, second := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder(), httptest.NewRecorder()
	theme.ServeStylesheet.ServeHTTP(first, request)
	request.Header.Set("If-None-Match", first.Header().Get("ETag"))
	theme.ServeStylesheet.ServeHTTP(second, request)
	if !bytes.Equal(first.Body.Bytes(), theme.Stylesheet) || second.Code != http.StatusNotModified {
		t.Errorf("got %d bytes, then status %d", first.Body.Len(), second.Code)
	}
}
