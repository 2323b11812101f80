// Package output delivers the result document to the terminal and to files.
package output

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"gdsbench/internal/fault"
	"gdsbench/internal/options"
	"gdsbench/internal/target"
	"gdsbench/results"
)

type writer func(io.Writer, *results.Document) error

var writers = map[options.Format]writer{
	options.JSON: results.WriteJSON, options.CSV: results.WriteCSV, options.HTML: results.WriteHTML,
	options.IORJSON: results.WriteIORJSON, options.IORCSV: results.WriteIORCSV, options.IORRanks: results.WriteIORRanks, options.IORText: results.WriteIORText,
}

type destination struct {
	write writer
	path  string
	// A descriptor, pipe or device is written once, at the end. A regular file is replaced as phases finish.
	stream bool
}

// Set is all the places where a result goes.
type Set struct {
	stdout, stderr io.Writer
	toStdout       writer // nil for the form for people
	forPeople      writer // may be nil
	live           bool   // it is also written as phases finish
	files          []destination
}

// NewSet checks the destinations, and changes none of them. Without table, people get only what outputs asks for.
func NewSet(outputs []options.Output, table bool, stdout, stderr io.Writer) (*Set, error) {
	s := &Set{stdout: stdout, stderr: stderr}
	if table {
		s.forPeople = results.WriteTable
	}
	for _, o := range outputs {
		// Descriptor 1 leads to standard error while gdsbench runs.
		if fd, ok := target.Descriptor(target.Resolve(o.Path)); o.Path == "-" || ok && fd == unix.Stdout {
			if o.Format == options.IORText {
				s.forPeople, s.live = growing(results.WriteIORText), true
				continue
			}
			if s.toStdout != nil {
				return nil, fault.New(fault.Usage, "two results are to go to standard output").Advise("Give one of them a file name.")
			}
			s.toStdout = writers[o.Format]
			continue
		}
		d, err := check(o.Path)
		if err != nil {
			return nil, fault.New(fault.Usage, "cannot write --%s to %s: %w", o.Format, o.Path, err).
				Advise("Name a file that you may write, in a directory that exists.")
		}
		if !d.stream && slices.Contains(s.Paths(), d.path) {
			return nil, fault.New(fault.Usage, "two results are to go to %s", o.Path).Advise("Give each its own file.")
		}
		d.write = writers[o.Format]
		s.files = append(s.files, d)
	}
	return s, nil
}

// growing writes only what a form has gained since the last call.
func growing(form writer) writer {
	written := 0
	return func(w io.Writer, doc *results.Document) error {
		var text bytes.Buffer
		if err := form(&text, doc); err != nil {
			return err
		}
		n, err := w.Write(text.Bytes()[min(written, text.Len()):])
		written += n
		return err
	}
}

// Check finds whether a file could be written in the way that results are.
func Check(path string) error {
	_, err := check(path)
	return err
}

// Write writes a small file in the way that results are.
func Write(path string, data []byte) error {
	d, err := check(path)
	if err != nil {
		return err
	}
	d.write = func(w io.Writer, _ *results.Document) error {
		_, err := w.Write(data)
		return err
	}
	if d.stream {
		return d.pour(nil)
	}
	return d.replace(nil)
}

func check(path string) (destination, error) {
	if fd, ok := target.Descriptor(target.Resolve(path)); ok {
		// Descriptors that close on exec were not inherited: they are gdsbench's own.
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err != nil || flags&unix.FD_CLOEXEC != 0 {
			return destination{}, unix.EBADF
		}
		return destination{path: path, stream: true}, nil
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return destination{}, errors.Unwrap(err)
	case info.IsDir():
		return destination{}, unix.EISDIR
	case info.Mode().Type() == fs.ModeDevice:
		return destination{}, errors.New("it is a block device")
	case !info.Mode().IsRegular():
		return destination{path: path, stream: true}, unix.Access(path, unix.W_OK)
	default:
		if err := unix.Access(path, unix.W_OK); err != nil {
			return destination{}, err
		}
	}
	d := destination{path: target.Resolve(path)}
	return d, d.try()
}

// try writes a temporary file, since permissions tell root nothing, and nobody of a full disk.
func (d destination) try() error {
	pending, err := d.begin()
	if err == nil {
		defer pending.Cleanup()
		_, err = pending.WriteString("\n")
	}
	return bare(err)
}

func (d destination) begin() (*renameio.PendingFile, error) {
	return renameio.NewPendingFile(d.path, renameio.WithTempDir(filepath.Dir(d.path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
}

// bare drops the name of a temporary file from an error.
func bare(err error) error {
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		return errno
	}
	return err
}

// Paths are the files that will be written.
func (s *Set) Paths() (paths []string) {
	for _, d := range s.files {
		paths = append(paths, d.path)
	}
	return paths
}

// Save replaces the regular files, each in one step, so that a killed run leaves whole ones.
func (s *Set) Save(doc *results.Document) (err error) {
	if s.live {
		_ = s.forPeople(s.people(), doc) // Print tries again
	}
	for _, d := range s.files {
		if !d.stream {
			err = errors.Join(err, d.describe(d.replace(doc)))
		}
	}
	return err
}

// Finish delivers the final document everywhere, even if some places fail.
func (s *Set) Finish(doc *results.Document) error {
	err := s.Save(doc)
	for _, d := range s.files {
		if d.stream {
			err = errors.Join(err, d.describe(d.pour(doc)))
		}
	}
	return errors.Join(err, s.Print(doc))
}

// Print writes to standard output alone. If JSON or CSV goes there, the form for people goes to
// standard error.
func (s *Set) Print(doc *results.Document) (err error) {
	if s.forPeople != nil {
		err = s.forPeople(s.people(), doc)
	}
	if s.toStdout != nil {
		err = s.toStdout(s.stdout, doc)
	}
	return destination{path: "standard output"}.describe(err)
}

func (s *Set) people() io.Writer {
	if s.toStdout != nil {
		return s.stderr
	}
	return s.stdout
}

func (d destination) describe(err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.Failure, "cannot write the result to %s: %w", d.path, bare(err)).Advise("")
}

func (d destination) replace(doc *results.Document) error {
	pending, err := d.begin()
	if err != nil {
		return err
	}
	defer pending.Cleanup()
	buffered := bufio.NewWriter(pending)
	if err := errors.Join(d.write(buffered, doc), buffered.Flush()); err != nil {
		return err
	}
	if err := pending.CloseAtomicallyReplace(); !errors.Is(err, unix.EBUSY) && !errors.Is(err, unix.EPERM) {
		return err
	}
	// A file that is mounted into a container cannot be renamed over, nor can another user's in /tmp.
	file, err := os.OpenFile(d.path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	return errors.Join(d.write(file, doc), file.Close())
}

func (d destination) pour(doc *results.Document) error {
	file, err := d.open()
	if err != nil {
		return err
	}
	return errors.Join(d.write(file, doc), file.Close())
}

// open shares a descriptor's position, which opening its name would not.
func (d destination) open() (*os.File, error) {
	if fd, ok := target.Descriptor(target.Resolve(d.path)); ok {
		copied, err := unix.Dup(fd)
		return os.NewFile(uintptr(copied), d.path), err
	}
	return os.OpenFile(d.path, os.O_WRONLY, 0)
}
