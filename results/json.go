package results

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"slices"
)

// WriteJSON writes the whole document. The tasks, which are nearly all of a large job's document, get
// a line each and are never in memory together. A timeline gets one line.
func WriteJSON(w io.Writer, doc *Document) error {
	outline, phases := withoutLists(doc)
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(outline); err != nil {
		return err
	}
	// The markers cannot occur within a string, where quotes are escaped. Write errors show at Flush.
	out, rest := bufio.NewWriter(w), text.Bytes()
	for _, phase := range phases {
		var before []byte
		if phase.cpuSeconds() == nil {
			before, rest, _ = bytes.Cut(rest, []byte(`"cpu_seconds": 0`))
			_, _ = out.Write(slices.Concat(before, []byte(`"cpu_seconds": null`)))
		}
		if phase.Timeline != nil {
			before, rest, _ = bytes.Cut(rest, []byte(`"bytes": null`))
			line, _ := json.Marshal(phase.Timeline.Bytes) // integers cannot fail
			_, _ = out.Write(slices.Concat(before, []byte(`"bytes": `), line))
		}
		tasks := phase.Tasks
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

func withoutLists(doc *Document) (outline Document, phases []*Phase) {
	outline = *doc
	outline.Tests = slices.Clone(doc.Tests)
	for i := range outline.Tests {
		test := &outline.Tests[i]
		test.Phases = slices.Clone(test.Phases)
		for j := range test.Phases {
			p := &test.Phases[j]
			phases, p.Tasks = append(phases, &doc.Tests[i].Phases[j]), nil
			if p.cpuSeconds() == nil {
				p.CPUSeconds = 0 // -0 would not be found
			}
			if p.Timeline != nil {
				p.Timeline = &Timeline{IntervalSeconds: p.Timeline.IntervalSeconds}
			}
		}
	}
	return outline, phases
}
