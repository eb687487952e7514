// Package files reads paths into an audit: files, folders, zip and gzip archives, and DiceBot's database.
// The browser runs it too, with no disk and no database.
package files

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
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

	"github.com/seedlog/seedlog/internal/records"
)

const (
	maxUnpacked = 8 << 30 // bytes, from all archives together
	// Past their first few megabytes, archives may grow this many times. Real histories grow by 40 at most.
	maxGrowth, freeGrowth = 100, 8 << 20
	maxNesting            = 3 // archives within archives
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
	// AddSeeds takes revealed server seeds from text of any layout.
	AddSeeds(text string)
}

// Reader adds files to an audit.
type Reader struct {
	Audit Audit
	// Progress, if set, hears of every so many bytes that are read.
	Progress func(bytes int)

	packed, unpacked int64
	paths            []string
	start            head // of the file that is being read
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

func isHidden(base string) bool {
	return strings.HasPrefix(base, ".") || base == "__MACOSX" || strings.HasPrefix(base, "~$")
}

func hasHistoryType(name string) bool {
	return slices.Contains(historyTypes, strings.ToLower(path.Ext(name)))
}

// AddChosen is Add for a file that a browser hands over. If it came in a folder, its name is a path from that folder's name on.
func (r *Reader) AddChosen(ctx context.Context, name string, content *io.SectionReader) {
	switch below := strings.Split(name, "/")[1:]; {
	case slices.ContainsFunc(below, isHidden):
	case len(below) > 0 && !hasHistoryType(name):
		r.Audit.Skip(name, records.ErrNotHistory)
	default:
		r.add(ctx, name, content, 0)
	}
}

func (r *Reader) walk(folder fs.FS, root string, add func(name string)) {
	_ = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error { // it reports as it goes
		switch {
		case err != nil:
			r.Audit.Skip(filepath.Join(root, name), err)
		case name != "." && isHidden(path.Base(name)):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir():
		case entry.Type()&^fs.ModeSymlink == 0 && hasHistoryType(name):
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
		err = withRandomAccess(source, content, func(file io.ReaderAt, size int64) error { return r.addZip(ctx, name, file, size, depth) })
	case string(magic) == "SQLite format 3\x00":
		r.Audit.ReadWith(name, func(options records.Options, sink records.Sink) error {
			return readDatabase(ctx, source, content, options, sink)
		})
	default:
		r.Audit.ReadWith(name, func(options records.Options, sink records.Sink) error {
			start := &r.start
			start.Reset()
			err := records.ErrNoHeader
			if first, _ := content.Peek(64); !jsonList.Match(first) {
				err = records.Read(io.TeeReader(content, start), options, sink)
			}
			if errors.Is(err, records.ErrOwnOutput) && depth == 0 {
				// An earlier audit's output is no input, so Protect lets this audit overwrite it.
				r.paths = slices.DeleteFunc(r.paths, func(path string) bool { return path == name })
			}
			if errors.Is(err, records.ErrNoHeader) {
				text, isWhole := start.text(content)
				return r.addHeadless(name, text, isWhole, err)
			}
			return err
		})
	}
	if err != nil {
		r.Audit.Skip(name, err)
	}
}

// addHeadless takes the seeds from a file in which no line names columns. It returns nil for a mere list of them.
func (r *Reader) addHeadless(name, text string, isWhole bool, noHeader error) error {
	hasSeeds, hasNumbers := findSeeds(text)
	if hasSeeds {
		r.Audit.AddSeeds(text)
		noHeader = fmt.Errorf("%w, so it was read only for revealed seeds", noHeader)
	}
	switch {
	case hasSeeds && !hasNumbers && isWhole:
		return nil
	case strings.EqualFold(path.Ext(name), ".txt"): // most likely someone's notes, and no damaged history
		return fmt.Errorf("%w, or %w", records.ErrNotHistory, noHeader)
	}
	return noHeader
}

func withRandomAccess(source, content io.Reader, use func(io.ReaderAt, int64) error) error {
	if chosen, ok := source.(*io.SectionReader); ok {
		return use(chosen, chosen.Size())
	}
	return withCopy(source, content, use)
}

func (r *Reader) addZip(ctx context.Context, name string, file io.ReaderAt, size int64, depth int) error {
	if depth == 0 { // it is read in place, past the meter
		r.packed += size
	}
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return err
	}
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
	if m.depth > 0 && m.unpacked > freeGrowth+maxGrowth*m.packed {
		return 0, fmt.Errorf("it unpacks to over %d times its size, which no history does: is it the right file?", maxGrowth)
	}
	n, err := m.source.Read(buffer)
	if m.depth > 0 {
		m.unpacked += int64(n)
	} else {
		m.packed += int64(n)
	}
	if m.Progress != nil {
		m.Progress(n)
	}
	return n, err
}
