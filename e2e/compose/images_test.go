//go:build linux

package compose

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/web/mkwasm/compiler"
)

// The base images are stand-ins made of this machine's own files, so the test pulls nothing.

// image is a root file system on its way into docker import.
type image struct {
	t     *testing.T
	tar   *tar.Writer
	added map[string]bool
}

// importImage makes an image with a shell, wget and whatever fill adds. Changes are Dockerfile lines.
func importImage(t *testing.T, tag string, fill func(*image), changes ...string) {
	cmd := exec.Command("docker", "import")
	for _, change := range changes {
		cmd.Args = append(cmd.Args, "--change", change)
	}
	cmd.Args, cmd.Stderr = append(cmd.Args, "-", tag), t.Output()
	input, err := cmd.StdinPipe()
	must(t, errors.Join(err, cmd.Start()))
	defer input.Close()
	i := &image{t, tar.NewWriter(input), map[string]bool{}}
	i.folder("/tmp", 0o1777, 0)
	i.text("/etc/passwd", "root:x:0:0::/:\nservice:x:70:70::/tmp:\n")
	i.text("/etc/group", "root:x:0:\nservice:x:70:\n")
	for _, name := range []string{"sh", "cat", "mkdir", "sleep", "wget"} {
		i.program(testenv.Program(t, name), "/bin/"+name)
	}
	fill(i)
	must(t, errors.Join(i.tar.Close(), input.Close(), cmd.Wait()))
}

func (i *image) folder(name string, mode int64, owner int) {
	must(i.t, i.tar.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name[1:], Mode: mode, Uid: owner, Gid: owner}))
}

func (i *image) write(name string, size int64, content io.Reader) {
	for dir := path.Dir(name); dir != "/" && !i.added[dir]; dir = path.Dir(dir) {
		i.added[dir] = true
		i.folder(dir, 0o755, 0)
	}
	// Go would drop files with an old date from its cache.
	must(i.t, i.tar.WriteHeader(&tar.Header{Name: name[1:], Mode: 0o755, Size: size, ModTime: time.Now()}))
	_, err := io.Copy(i.tar, content)
	must(i.t, err)
}

func (i *image) text(name, text string) { i.write(name, int64(len(text)), strings.NewReader(text)) }

// file copies a file, following links. It passes over one that is absent.
func (i *image) file(from, to string) {
	file, err := os.Open(from)
	if err != nil {
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && !i.added[to] {
		i.added[to] = true
		i.write(to, info.Size(), file)
	}
}

// tree copies a folder, but for the paths within it that match skip.
func (i *image) tree(from, to, skip string) {
	skipped := regexp.MustCompile(skip)
	must(i.t, fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if !skipped.MatchString(name) {
			i.file(filepath.Join(from, name), path.Join(to, name))
		} else if entry.IsDir() {
			return fs.SkipDir
		}
		return err
	}))
}

// program copies a program with its shared libraries.
func (i *image) program(from, to string) {
	i.file(from, to)
	linked, _ := exec.Command("ldd", from).Output() // it fails for a static one
	for _, library := range regexp.MustCompile(`/\S+`).FindAllString(string(linked), -1) {
		i.file(library, library)
	}
}

const goEnvironment = "ENV PATH=/goroot/bin:/bin GOPROXY=off GOTOOLCHAIN=local GOMODCACHE=/modules GOCACHE=/cache"

// goToolchain adds Go, the packages that the Dockerfile builds from, and their compiled forms, which
// spare it minutes.
func goToolchain(i *image) {
	run := func(env []string, args ...string) []string {
		cmd := exec.Command("go", args...)
		cmd.Dir, cmd.Env, cmd.Stderr = testenv.Root(i.t), append(append(os.Environ(), "CGO_ENABLED=0"), env...), i.t.Output()
		out, err := cmd.Output()
		must(i.t, err)
		return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
	}
	folders := run(nil, "env", "GOROOT", "GOMODCACHE", "GOCACHE")
	root, modules, cache := folders[0], folders[1], folders[2]
	i.tree(root, "/goroot", `^(api|doc|test|src|bin/gofmt)$|/(cgo|cover|fix|vet|preprofile)$`)
	for _, name := range []string{"/src/go.mod", "/src/vendor/modules.txt"} {
		i.file(root+name, "/goroot"+name)
	}

	const files = `{{.Export}}{{"\n"}}{{range .GoFiles}}F{{end}}{{range .SFiles}}F{{end}}` +
		`{{range .HFiles}}F{{end}}{{range .EmbedFiles}}F{{end}}`
	list := []string{"list", "-trimpath", "-export", "-deps", "-f", strings.ReplaceAll(files, "}}F{{", `}}{{$.Dir}}/{{.}}{{"\n"}}{{`)}
	needed := run(nil, append(list, "./cmd/logd", "./cmd/logcli", "./deploy/witness", "./examples/casino", "./internal/web/...", "tool")...)
	needed = append(needed, run([]string{"GOOS=js", "GOARCH=wasm"}, slices.Concat(list, compiler.Flags(), []string{"./cmd/verifier/..."})...)...)
	compiled := map[string]bool{}
	for _, file := range needed {
		if name, found := strings.CutPrefix(file, root); found {
			i.file(file, "/goroot"+name)
		} else if name, found := strings.CutPrefix(file, modules); found {
			i.file(file, "/modules"+name)
		} else if name, found := strings.CutPrefix(file, cache); found {
			i.file(file, "/cache"+name)
			compiled[strings.TrimSuffix(path.Base(name), "-d")] = true
		}
	}
	i.tree(filepath.Join(modules, "cache", "download"), "/modules/cache/download", `^sumdb$|\.(zip|lock|tmp)$`)
	for _, pattern := range []string{"*", "*/*", "*/*/*", "*/*/*/*", "*/*/*/*/*/*/*"} {
		found, _ := fs.Glob(os.DirFS(modules), pattern+"@*/go.mod")
		for _, name := range found {
			i.file(filepath.Join(modules, name), "/modules/"+name)
		}
	}
	actions, _ := fs.Glob(os.DirFS(cache), "*/*-a") // each reads "v1 ACTION OUTPUT ..."
	for _, name := range actions {
		text, _ := os.ReadFile(filepath.Join(cache, name))
		if words := strings.Fields(string(text)); len(words) > 2 && compiled[words[2]] {
			i.text("/cache/"+name, string(text))
		}
	}
}

// nginx stands in for the official image, which reads conf.d.
func nginx(i *image) {
	i.program(testenv.Program(i.t, "nginx"), "/bin/nginx")
	i.text("/etc/nginx/nginx.conf",
		"user service;\npid /tmp/nginx.pid;\nevents {}\nhttp {\n  access_log off;\n  include /etc/nginx/conf.d/*.conf;\n}\n")
	for _, dir := range []string{"/var/cache/nginx", "/var/lib/nginx"} {
		i.text(dir+"/.keep", "")
	}
}

// postgresStart does what the compose file expects of the official image.
const postgresStart = `set -e
if [ ! -e "$PGDATA/PG_VERSION" ]; then
  echo "$POSTGRES_PASSWORD" >/tmp/password
  initdb --no-sync --username="$POSTGRES_USER" --pwfile=/tmp/password --auth=scram-sha-256 $POSTGRES_INITDB_ARGS
  echo 'host all all all scram-sha-256' >>"$PGDATA/pg_hba.conf"
  echo "CREATE DATABASE $POSTGRES_USER" | postgres --single postgres
fi
exec postgres -c listen_addresses='*' -c unix_socket_directories=/tmp -c jit=off
`

// postgres returns what makes a stand-in for the official image, and its Dockerfile lines.
func postgres(t *testing.T) (fill func(*image), changes []string) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) == 0 {
		testenv.Missing(t, "PostgreSQL is not installed")
	}
	bin := filepath.Dir(found[len(found)-1])
	home, share := filepath.Dir(bin), "/usr/share/postgresql/"+filepath.Base(filepath.Dir(bin))
	return func(i *image) {
			for _, name := range []string{"initdb", "postgres", "pg_isready", "pg_controldata"} {
				i.program(bin+"/"+name, bin+"/"+name)
			}
			i.tree(home+"/lib", home+"/lib", `^bitcode$|llvm`)
			i.tree(share, share, `^man$`)
			i.file("/usr/share/zoneinfo/UTC", "/usr/share/zoneinfo/UTC")
			i.text("/var/lib/postgresql/start", postgresStart)
			i.folder("/var/lib/postgresql/data", 0o700, 70)
		}, []string{
			"ENV PATH=" + bin + ":/bin PGDATA=/var/lib/postgresql/data", "USER 70:70",
			`CMD ["sh", "/var/lib/postgresql/start"]`,
		}
}
