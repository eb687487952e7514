package release

import (
	"runtime/debug"
	"testing"
)

func TestVersions(t *testing.T) {
	changed := []debug.BuildSetting{{Key: "vcs.revision", Value: "0123456789abcdef"}, {Key: "vcs.modified", Value: "true"}}
	for _, c := range []struct {
		module         string
		settings       []debug.BuildSetting
		shown, fetched string
	}{
		{"v1.2.3", nil, "v1.2.3", "v1.2.3"},
		{"v1.2.3+dirty", changed, "v1.2.3+dirty", ""},
		{"(devel)", changed, "0123456789ab+dirty", ""},
		{"(devel)", nil, "devel", ""},
		{"", nil, "devel", ""},
	} {
		info := &debug.BuildInfo{Main: debug.Module{Version: c.module}, Settings: c.settings}
		if recorded(info) != c.shown || fetchable(info) != c.fetched {
			t.Errorf("%q is shown as %q and fetched as %q", c.module, recorded(info), fetchable(info))
		}
	}
}
