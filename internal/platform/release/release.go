// Package release says which version of the project a program was built from.
package release

import (
	"cmp"
	"runtime/debug"
	"strings"
)

// Module is the project's module path.
const Module = "github.com/seedlog/seedlog"

// version is set by the linker: -X github.com/seedlog/seedlog/internal/platform/release.version=v1.2.3
var version string

// Version names this build: by the linker's word, or else by what the go command recorded.
func Version() string { return cmp.Or(version, recorded(buildInfo())) }

// ModuleVersion returns the version by which the go command can fetch this build's source, or "" if there is none.
func ModuleVersion() string { return fetchable(buildInfo()) }

// InstallCommand returns the command that installs this version whole, or the newest if this one cannot be fetched.
func InstallCommand() string {
	return "go run " + Module + "/scripts/install@" + cmp.Or(ModuleVersion(), "latest")
}

func buildInfo() *debug.BuildInfo {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info
	}
	return new(debug.BuildInfo)
}

func recorded(info *debug.BuildInfo) string {
	if strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	revision, dirty := "devel", ""
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			revision = setting.Value[:min(12, len(setting.Value))]
		case setting.Key == "vcs.modified" && setting.Value == "true":
			dirty = "+dirty"
		}
	}
	return revision + dirty
}

func fetchable(info *debug.BuildInfo) string {
	if !strings.HasPrefix(info.Main.Version, "v") || strings.HasSuffix(info.Main.Version, "+dirty") {
		return ""
	}
	return info.Main.Version
}
