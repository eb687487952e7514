package web

//go:generate go run -trimpath ./mkwasm built

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzhttp"
	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/internal/platform/release"
	"github.com/seedlog/seedlog/internal/present/chart"
	"github.com/seedlog/seedlog/internal/present/theme"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// isBuilt reports whether the assets hold the WebAssembly. The worker unpacks it, so any file server sends
// it compressed. The names do not end in .gz, for which some servers would have the browser unpack it first.
func isBuilt(assets map[string][]byte) bool {
	return assets["verifier.wasm.gzip"] != nil && assets["beacon.wasm.gzip"] != nil
}

var errUnbuilt = errors.New("the WebAssembly has not been built: run make wasm")

var (
	//go:embed static
	static embed.FS
	// built holds what go generate has made, if it has run.
	//go:embed all:built
	built embed.FS
)

var contentTypes = map[string]string{
	".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml", ".gzip": echo.MIMEOctetStream,
}

// compressText leaves the WebAssembly alone, which is packed already. The options are valid, so there is no error.
var compressText, _ = gzhttp.NewWrapper(gzhttp.ExceptContentTypes([]string{echo.MIMEOctetStream}), gzhttp.EnableZstd(false))

// assets returns the files of static/ by name.
func assets(built fs.FS) map[string][]byte {
	files := map[string][]byte{"theme.css": slices.Concat(theme.Stylesheet, []byte(chart.CSS)), "icon.svg": theme.Icon}
	for folder, source := range map[string]fs.FS{"static": static, "built": built} {
		entries, _ := fs.ReadDir(source, folder) // embedded files can be read
		for _, entry := range entries {
			if contentTypes[path.Ext(entry.Name())] != "" {
				files[entry.Name()], _ = fs.ReadFile(source, path.Join(folder, entry.Name()))
			}
		}
	}
	return files
}

// scriptDirectives let a page run the verifier, which may talk to its own host and to the policy's logs only,
// of which the first few may be its own host.
// The worker starts from a blob so that it inherits them, also from a host that sets no headers.
// Should the script fail to load, no form can send what was typed into it.
func scriptDirectives(policy *trust.Policy, own int) []string {
	connect := "'self'"
	for _, log := range policy.Logs[own:] {
		if address, err := url.Parse(log.URL); err == nil && address.Host != "" && !strings.ContainsAny(address.Host, ";,'*") {
			connect += " " + address.Scheme + "://" + address.Host
		}
	}
	return []string{"script-src 'self' 'wasm-unsafe-eval'", "worker-src 'self' blob:", "connect-src " + connect, "form-action 'none'"}
}

// trustView is what a verifier's page is pinned to. It is part of the page, so no link can change it.
type trustView struct {
	*trust.Policy // nil for a page that knows no log
	Text          string
	LogURL        string // relative to the page
}

func verifierPages(trust trustView) (verifier, demo page) {
	return page{Template: "verify", Title: "Verify a bet", Script: "verify.js", Data: trust},
		page{Template: "demo", Title: "See it happen", Script: "demo.js", Data: trust}
}

func registerVerifier(get func(string, echo.HandlerFunc), origin string, trust trustView, built fs.FS) {
	files := assets(built)
	for name, content := range files {
		get("/static/"+name, echo.WrapHandler(compressText(theme.File(contentTypes[path.Ext(name)], content))))
	}
	verifier, demo := verifierPages(trust)
	directives := scriptDirectives(trust.Policy, 1)
	for route, p := range map[string]page{"/verify": verifier, "/see-it-happen": demo} {
		p.Origin = origin
		if !isBuilt(files) {
			p.Template, p.Script, p.Data = "unbuilt", "", release.InstallCommand()
		}
		get(route, func(c echo.Context) error { return new(p).send(c, http.StatusOK, directives...) })
		get(route+"/", func(c echo.Context) error { return c.Redirect(http.StatusMovedPermanently, ".."+route) })
	}
}

// WriteSite writes the verifier into a folder as a static site that trusts the policy.
func WriteSite(dir string, policyText []byte) error {
	files, err := siteFiles(policyText, built)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, "static"), 0o755); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func siteFiles(policyText []byte, built fs.FS) (map[string][]byte, error) {
	policy, err := trust.ParsePolicy(policyText)
	if err != nil {
		return nil, err
	}
	log := policy.Logs[0]
	if log.URL == "" {
		return nil, fmt.Errorf("the policy gives no URL for the log %s: add one at the end of its line", log.Key.Name)
	}
	served := assets(built)
	if !isBuilt(served) {
		return nil, errUnbuilt
	}
	files := map[string][]byte{}
	for name, content := range served {
		files["static/"+name] = content
	}
	verifier, demo := verifierPages(trustView{policy, string(policyText), log.URL})
	for name, p := range map[string]page{"index.html": verifier, "see-it-happen.html": demo} {
		p.Root, p.Origin, p.Standalone = "./", log.Key.Name, true
		p.ContentPolicy = theme.ContentPolicy(scriptDirectives(policy, 0)...)
		files[name], err = p.render()
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
