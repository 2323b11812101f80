// Package cli is the program: it reads a command line, runs it, and reports.
package cli

import (
	"cmp"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"time"

	"gdsbench/internal/catalog"
	"gdsbench/internal/fault"
	"gdsbench/internal/group"
	"gdsbench/internal/options"
	"gdsbench/internal/output"
	"gdsbench/internal/run"
	"gdsbench/results"
)

// version is set by the Makefile.
var version string

// Main runs a command line, the program's name included, and gives the exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	err := dispatch(args, stdout, stderr)
	if err != nil {
		complain(stderr, err)
	}
	return int(fault.StatusOf(err))
}

func complain(stderr io.Writer, err error) {
	fmt.Fprintf(stderr, "gdsbench: %s\n", fault.Describe(err))
}

func dispatch(args []string, stdout, stderr io.Writer) error {
	command, err := options.Parse(args[1:])
	switch {
	case err != nil:
	case command.Help:
		_, err = io.WriteString(stdout, options.Help())
	case command.Version:
		_, err = fmt.Fprintf(stdout, "gdsbench %s\nbackends: %s\n", tool().Version, strings.Join(tool().Backends, ", "))
	default:
		err = benchmark(&command, args, stdout, stderr)
	}
	return err
}

func tool() results.Tool {
	t := results.Tool{Name: "gdsbench", Version: version, Backends: catalog.Backends()}
	if info, ok := debug.ReadBuildInfo(); ok {
		t.Version = cmp.Or(t.Version, info.Main.Version)
	}
	return t
}

func benchmark(command *options.Command, args []string, stdout, stderr io.Writer) error {
	outputs, err := output.NewSet(command.Outputs, stdout, stderr)
	if err != nil {
		return err
	}
	doc := &results.Document{Schema: results.Schema, Tool: tool(), Command: args, Started: time.Now().UTC().Truncate(time.Second)}
	var libraries catalog.Catalog
	runner := &run.Runner{
		Group: group.Local{}, Open: libraries.Open, Document: doc, Save: saver(outputs, doc),
		Reserved: outputs.Paths(), Log: stderr, Verbose: command.Verbose,
	}
	ctx, stopWatching := watchSignals(stderr, runner.Abandon)
	defer stopWatching()

	err = runner.Run(ctx, command.Tests)
	err = cmp.Or(err, libraries.Close())
	conclude(doc, err)
	deliver := outputs.Finish
	if fault.StatusOf(err) == fault.Usage {
		deliver = outputs.Print // a refused command must not replace an earlier result
	}
	undelivered := deliver(doc)
	warn(stderr, doc)
	if err != nil && undelivered != nil {
		complain(stderr, undelivered)
	}
	return cmp.Or(err, undelivered)
}

func conclude(doc *results.Document, err error) {
	switch {
	case err == nil:
		doc.Status, doc.Error = results.OK, nil
	case fault.StatusOf(err).Interrupted():
		doc.Status, doc.Error = results.Interrupted, new(fault.Describe(err))
	default:
		doc.Status, doc.Error = results.Failed, new(fault.Describe(err))
	}
}

// saver writes the result files as phases finish, marked as what they are if the run is killed.
// A failure to write shows at the end, if it lasts.
func saver(outputs *output.Set, doc *results.Document) func() {
	// Each save writes all phases so far, so a run of very many short ones saves only now and then.
	const always, pause = 100, 5 * time.Second
	saves, last := 0, time.Now()
	return func() {
		if saves++; saves > always && time.Since(last) < pause {
			return
		}
		doc.Status, doc.Error = results.Interrupted, new("the run had not ended when this was written")
		_ = outputs.Save(doc)
		last = time.Now()
	}
}

// warn prints the first warning of each code in each test, once if it is the same for both accesses.
func warn(stderr io.Writer, doc *results.Document) {
	for i := range doc.Tests {
		seen := map[string]bool{}
		for _, phase := range doc.Tests[i].Phases {
			for _, w := range phase.Warnings {
				if !seen[phase.Access+w.Code] && !seen[w.Code+w.Message] {
					fmt.Fprintf(stderr, "gdsbench: warning: %s: %s\n", w.Code, w.Message)
				}
				seen[phase.Access+w.Code], seen[w.Code+w.Message] = true, true
			}
		}
	}
}
