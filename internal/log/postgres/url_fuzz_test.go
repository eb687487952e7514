package postgres

import (
	"regexp"
	"strings"
	"testing"
)

// namesAFile finds what may be an option whose file the driver reads.
var namesAFile = regexp.MustCompile(`%|cert|sslkey|passfile|service`)

// FuzzURL demands that no part of a password gets into an error, or into a name that errors show.
func FuzzURL(f *testing.F) {
	f.Add("a", "", "db:5432/log?sslmode=require&keepalives_idle=30")
	f.Add("a@", "", "db/log")
	f.Add("1/", "?x", "db/log")
	f.Add("", "", "a,b/log?hostaddr=127.0.0.1,127.0.0.2&ssl_min_protocol_version=TLSv1.3")
	f.Add("", "", "/log?hostaddr=127.0.0.1&keepalives=x")
	f.Fuzz(func(t *testing.T, before, after, rest string) {
		const secret = "hunter2"
		// With an = in its password, a URL can be a well-formed one of another meaning.
		if others := before + after + rest; namesAFile.MatchString(others) || strings.Contains(others, secret) || strings.Contains(before+after, "=") {
			return
		}
		config, err := parseURL("postgres://seedlog:" + before + secret + after + "@" + rest)
		var shown []string
		if err != nil {
			shown = append(shown, err.Error())
		} else {
			shown = append(shown, config.ConnConfig.User, config.ConnConfig.Database)
			for _, host := range hostsOf(&config.ConnConfig.Config) {
				shown = append(shown, host.name)
			}
		}
		if strings.Contains(strings.Join(shown, " "), secret) {
			t.Errorf("the password shows in %q", shown)
		}
	})
}
