// Package output delivers the result document to the terminal and to files.
package output

import (
	"bytes"
	"errors"
	"io"
	"slices"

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

func (write writer) of(doc *results.Document) content {
	return func(w io.Writer) error { return write(w, doc) }
}

type resultFile struct {
	destination
	write writer
}

// Set is all the places where a result goes.
type Set struct {
	stdout, stderr io.Writer
	toStdout       writer // nil for the form for people
	forPeople      writer // may be nil
	live           bool   // it is also written as phases finish
	files          []resultFile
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
		s.files = append(s.files, resultFile{d, writers[o.Format]})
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
			err = errors.Join(err, d.describe(d.replace(d.write.of(doc))))
		}
	}
	return err
}

// Finish delivers the final document everywhere, even if some places fail.
func (s *Set) Finish(doc *results.Document) error {
	err := s.Save(doc)
	for _, d := range s.files {
		if d.stream {
			err = errors.Join(err, d.describe(d.pour(d.write.of(doc))))
		}
	}
	return errors.Join(err, s.Print(doc))
}

// Print writes to standard output alone. If another form goes there, the form for people goes to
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
