package results

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"slices"
)

// WriteJSON writes the whole document. The tasks, which are nearly all of a large job's document, get
// a line each and are never in memory together.
func WriteJSON(w io.Writer, doc *Document) error {
	outline, lists := withoutTasks(doc)
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(outline); err != nil {
		return err
	}
	// The marker cannot occur within a string, where quotes are escaped. Write errors show at Flush.
	out, rest := bufio.NewWriter(w), text.Bytes()
	for _, tasks := range lists {
		var before []byte
		before, rest, _ = bytes.Cut(rest, []byte(`"tasks": null`))
		indent := before[bytes.LastIndexByte(before, '\n'):]
		_, _ = out.Write(before)
		_, _ = out.WriteString(`"tasks": [`)
		for i := range tasks {
			line, err := json.Marshal(&tasks[i])
			if err != nil {
				return err
			}
			if i < len(tasks)-1 {
				line = append(line, ',')
			}
			_, _ = out.Write(slices.Concat(indent, []byte("  "), line))
		}
		_, _ = out.Write(slices.Concat(indent, []byte("]")))
	}
	_, _ = out.Write(rest)
	return out.Flush()
}

func withoutTasks(doc *Document) (outline Document, lists [][]Task) {
	outline = *doc
	outline.Tests = slices.Clone(doc.Tests)
	for i := range outline.Tests {
		test := &outline.Tests[i]
		test.Phases = slices.Clone(test.Phases)
		for j := range test.Phases {
			lists, test.Phases[j].Tasks = append(lists, test.Phases[j].Tasks), nil
		}
	}
	return outline, lists
}
