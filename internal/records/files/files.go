// Package files reads paths into an audit: files, folders, zip and gzip archives, and DiceBot's database.
package files

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/seedlog/seedlog/internal/records"
)

const (
	maxUnpacked = 8 << 30 // bytes, from all archives together
	maxNesting  = 3       // archives within archives
)

// historyTypes are the files that are taken from a folder or an archive.
var historyTypes = []string{
	".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson", ".db", ".sqlite", ".zip", ".gz", ".xlsx", ".xls", ".ods",
}

// Audit takes the files that a Reader finds.
type Audit interface {
	// ReadWith adds the file that the function reads.
	ReadWith(name string, read func(records.Options, records.Sink) error)
	// Skip notes a file that could not be read.
	Skip(name string, err error)
}

// Reader adds files to an audit.
type Reader struct {
	Audit Audit
	// Progress, if set, hears of every so many bytes that are read.
	Progress func(bytes int)

	unpacked int64
	paths    []string
}

// Add reads a file, or the histories in a folder and below. It fails only for a path that is not
// there: what is wrong with a file goes into the report.
func (r *Reader) Add(ctx context.Context, root string) error {
	info, err := os.Stat(root)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		r.addPath(ctx, root)
		return nil
	}
	r.walk(os.DirFS(root), root, func(name string) { r.addPath(ctx, filepath.Join(root, name)) })
	return nil
}

// Protect refuses outputs that would overwrite each other, a file that was read, or one of the
// other inputs. It passes over empty paths.
func (r *Reader) Protect(inputs []string, outputs ...string) error {
	for i, output := range outputs {
		info, err := os.Stat(output)
		isSame := func(path string) bool {
			other, otherErr := os.Stat(path)
			return filepath.Clean(path) == filepath.Clean(output) || (err == nil && otherErr == nil && os.SameFile(info, other))
		}
		if output != "" && slices.ContainsFunc(slices.Concat(r.paths, inputs, outputs[:i]), isSame) {
			return fmt.Errorf("%s is one of the audit's other files, and would be overwritten: choose another name", output)
		}
	}
	return nil
}

func (r *Reader) walk(folder fs.FS, root string, add func(name string)) {
	_ = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error { // it reports as it goes
		switch base := path.Base(name); {
		case err != nil:
			r.Audit.Skip(filepath.Join(root, name), err)
		case name != "." && (base[0] == '.' || base == "__MACOSX" || strings.HasPrefix(base, "~$")):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir():
		case entry.Type()&^fs.ModeSymlink == 0 && slices.Contains(historyTypes, strings.ToLower(path.Ext(name))):
			add(name)
		default:
			r.Audit.Skip(filepath.Join(root, name), records.ErrNotHistory)
		}
		return nil
	})
}

func (r *Reader) addPath(ctx context.Context, name string) {
	file, err := os.Open(name)
	if err != nil {
		r.Audit.Skip(name, err)
		return
	}
	defer file.Close()
	r.paths = append(r.paths, name)
	r.add(ctx, name, file, 0)
}

// AddStream reads what Add would find in one file, as from standard input.
func (r *Reader) AddStream(ctx context.Context, name string, stream io.Reader) {
	r.add(ctx, name, struct{ io.Reader }{stream}, 0)
}

// add goes by a file's content, not by its name.
func (r *Reader) add(ctx context.Context, name string, source io.Reader, depth int) {
	content := bufio.NewReader(&meter{r, source, depth})
	magic, _ := content.Peek(16) // the next read meets its error again
	isZip, isGzip := bytes.HasPrefix(magic, []byte("PK\x03\x04")), bytes.HasPrefix(magic, []byte("\x1f\x8b"))
	var err error
	switch {
	case (isZip || isGzip) && depth == maxNesting:
		err = errors.New("it is packed too many times over: unpack it first")
	case isGzip:
		var unpacked io.Reader
		unpacked, err = gzip.NewReader(content)
		if err == nil {
			r.add(ctx, name, unpacked, depth+1)
		}
	case isZip:
		err = onDisk(source, content, func(path string) error { return r.addZip(ctx, name, path, depth) })
	case string(magic) == "SQLite format 3\x00":
		r.Audit.ReadWith(name, func(options records.Options, sink records.Sink) error {
			return onDisk(source, content, func(path string) error { return readDiceBot(ctx, path, options, sink) })
		})
	default:
		r.Audit.ReadWith(name, func(options records.Options, sink records.Sink) error {
			err := records.Read(content, options, sink)
			if errors.Is(err, records.ErrOwnOutput) && depth == 0 {
				// An earlier audit's output is no input, so Protect lets this audit overwrite it.
				r.paths = slices.DeleteFunc(r.paths, func(path string) bool { return path == name })
			}
			if errors.Is(err, records.ErrNoHeader) && strings.EqualFold(path.Ext(name), ".txt") {
				return fmt.Errorf("%w, or %w", records.ErrNotHistory, err) // most likely someone's notes, and no damaged history
			}
			return err
		})
	}
	if err != nil {
		r.Audit.Skip(name, err)
	}
}

func (r *Reader) addZip(ctx context.Context, name, path string, depth int) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	if slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == "[Content_Types].xml" || f.Name == "mimetype" }) {
		return errors.New("it is a spreadsheet or a document: use the file as it was downloaded, or save it as CSV")
	}
	r.walk(archive, name, func(member string) {
		file, err := archive.Open(member)
		if err != nil {
			r.Audit.Skip(filepath.Join(name, member), err)
			return
		}
		defer file.Close()
		r.add(ctx, filepath.Join(name, member), file, depth+1)
	})
	return nil
}

// onDisk gives a path to what cannot be read as a stream: the file's own, or a private copy's.
func onDisk(source, content io.Reader, use func(path string) error) error {
	if file, ok := source.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return use(file.Name())
		}
	}
	dir, err := os.MkdirTemp("", "seedlog-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	file, err := os.Create(filepath.Join(dir, "history"))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return use(file.Name())
}

// meter reports progress, and stops an archive that unpacks without end.
type meter struct {
	*Reader
	source io.Reader
	depth  int
}

func (m *meter) Read(buffer []byte) (int, error) {
	if m.depth > 0 && m.unpacked > maxUnpacked {
		return 0, fmt.Errorf("the archives unpack to over %d gigabytes: unpack them first", maxUnpacked>>30)
	}
	n, err := m.source.Read(buffer)
	if m.depth > 0 {
		m.unpacked += int64(n)
	}
	if m.Progress != nil {
		m.Progress(n)
	}
	return n, err
}
