package output

import (
	"io"

	"gdsbench/internal/options"
	"gdsbench/results"
)

// Pair is the places for a report that is not a result document: its text, and its JSON.
type Pair struct{ set *Set }

// NewPair checks the files for the JSON, and creates none of them. "-" is standard output.
func NewPair(jsonPaths []string, stdout, stderr io.Writer) (Pair, error) {
	var outputs []options.Output
	for _, path := range jsonPaths {
		outputs = append(outputs, options.Output{Format: options.JSON, Path: path})
	}
	set, err := NewSet(outputs, false, stdout, stderr)
	return Pair{set}, err
}

// Deliver writes both forms in the way that [Set.Finish] does.
func (p Pair) Deliver(text, json func(io.Writer) error) error {
	form := func(write func(io.Writer) error) writer {
		return func(w io.Writer, _ *results.Document) error { return write(w) }
	}
	if p.set.forPeople = form(text); p.set.toStdout != nil {
		p.set.toStdout = form(json)
	}
	for i := range p.set.files {
		p.set.files[i].write = form(json)
	}
	return p.set.Finish(&results.Document{})
}
