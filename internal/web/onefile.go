package web

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html/template"
	"regexp"
	"strings"
)

// inlined is what other pages load from static/.
type inlined struct {
	Icon   template.URL
	Style  template.CSS
	Script template.JS
	Files  map[string]template.HTML // what the script loads, in base64
}

// OneFile returns the verifier as a page that holds all that it needs, trusts no log, and may connect to nothing.
func OneFile() ([]byte, error) {
	files := assets(built)
	if !isBuilt(files) {
		return nil, errUnbuilt
	}
	p, _ := verifierPages(trustView{})
	script, err := bundle(files, p.Script)
	if err != nil {
		return nil, err
	}
	worker, err := bundle(files, "worker.js")
	if err != nil {
		return nil, err
	}
	style := string(files["theme.css"]) + string(files["verifier.css"])
	encode := base64.StdEncoding.EncodeToString
	p.Inline = &inlined{
		Icon: template.URL("data:image/svg+xml;base64," + encode(files["icon.svg"])), Style: template.CSS(style), Script: template.JS(script),
		Files: map[string]template.HTML{
			"worker.js":          template.HTML(encode([]byte(worker))),
			"verifier.wasm.gzip": template.HTML(encode(files["verifier.wasm.gzip"])),
			"beacon.wasm.gzip":   template.HTML(encode(files["beacon.wasm.gzip"])),
		},
	}
	only := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + encode(sum[:]) + "'"
	}
	p.Title = "Check your bets"
	p.ContentPolicy = strings.Join([]string{
		"default-src 'none'", "connect-src 'none'", "script-src " + only(script) + " 'wasm-unsafe-eval'", "worker-src blob:",
		"style-src " + only(style), "img-src data:", "base-uri 'none'", "form-action 'none'",
	}, "; ")
	return p.render()
}

// The forms of import and export that the files of static/ keep to.
var (
	importLine = regexp.MustCompile(`(?m)^import (?:(\{[\w, ]+\}) from )?"\./([\w.]+)";$`)
	exportLine = regexp.MustCompile(`(?m)^export ((?:async function|function|const) (\w+))`)
	// unbundled finds any other form, and what would end a script element or change its hash.
	unbundled = regexp.MustCompile(`(?m)^(?:import|export)\b.*|(?i:</script)|<!--|\r`)
)

// bundle joins a module and those that it imports into one script. Each keeps its own scope.
func bundle(files map[string][]byte, entry string) (string, error) {
	script := "\"use strict\";\nconst modules = {};\n"
	added := map[string]bool{}
	var add func(name string) error
	add = func(name string) error {
		if added[name] {
			return nil
		}
		added[name] = true
		source := string(files[name])
		if source == "" {
			return fmt.Errorf("a module imports %s, which is not there", name)
		}
		for _, found := range importLine.FindAllStringSubmatch(source, -1) {
			if err := add(found[2]); err != nil {
				return err
			}
		}
		var exported []string
		for _, found := range exportLine.FindAllStringSubmatch(source, -1) {
			exported = append(exported, found[2])
		}
		source = importLine.ReplaceAllString(source, `const $1 = modules["$2"];`)
		source = strings.ReplaceAll(source, "const  = ", "") // of an import that names nothing
		source = exportLine.ReplaceAllString(source, "$1")
		if found := unbundled.FindString(source); found != "" {
			return fmt.Errorf("%s cannot be inlined, as it has %q", name, found)
		}
		script += fmt.Sprintf("modules[%q] = (() => {\n%s\nreturn { %s };\n})();\n", name, source, strings.Join(exported, ", "))
		return nil
	}
	err := add(entry)
	return script, err
}
