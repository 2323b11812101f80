// Package cli is the program: it reads a command line, runs it, and reports.
package cli

import (
	"cmp"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"gdsbench/internal/catalog"
	"gdsbench/internal/fault"
	"gdsbench/internal/group"
	"gdsbench/internal/mpi"
	"gdsbench/internal/options"
	"gdsbench/internal/output"
	"gdsbench/internal/progress"
	"gdsbench/internal/run"
	"gdsbench/internal/survey"
	"gdsbench/results"
)

// version is set by the Makefile.
var version string

// Main runs a command line, the program's name included, and gives the exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	if len(args) > 1 && subcommands[args[1]] != nil {
		return subcommands[args[1]](args, stdout, stderr)
	}
	return measure(options.Parse, args, stdout, stderr)
}

// measure runs a command line that moves data, with the other processes of its job.
func measure(parse func([]string) (options.Command, error), args []string, stdout, stderr io.Writer) int {
	launch := mpi.Detect()
	command, err := parse(args)
	if err == nil && (command.Help || command.Version) {
		if launch.Rank != 0 {
			stdout = io.Discard
		}
		return finish(stderr, describe(&command, stdout))
	}
	j, joinErr := join(launch, stderr)
	if joinErr != nil {
		return failToJoin(launch, stderr, joinErr)
	}
	if !j.leads() {
		stdout, stderr, command.Outputs = io.Discard, io.Discard, nil
	}
	if err = j.agreeOn(&command, err); err == nil {
		err = j.benchmark(&command, args, stdout, stderr)
	}
	status := finish(stderr, err)
	j.leave(status)
	return status
}

func finish(stderr io.Writer, err error) int {
	if err != nil {
		complain(stderr, err)
	}
	return int(fault.StatusOf(err))
}

func complain(stderr io.Writer, err error) {
	fmt.Fprintf(stderr, "gdsbench: %s\n", fault.Describe(err))
}

func describe(command *options.Command, stdout io.Writer) error {
	text := command.HelpText()
	if !command.Help {
		text = fmt.Sprintf("gdsbench %s\nbackends: %s\n", tool().Version, strings.Join(tool().Backends, ", "))
	}
	_, err := io.WriteString(stdout, text)
	return err
}

func tool() results.Tool {
	t := results.Tool{Name: "gdsbench", Version: version, Backends: catalog.Backends()}
	if info, ok := debug.ReadBuildInfo(); ok {
		t.Version = cmp.Or(t.Version, info.Main.Version)
	}
	return t
}

func (j job) benchmark(command *options.Command, args []string, stdout, stderr io.Writer) error {
	line := progress.On(stderr)
	stdout, stderr = line.Guard(stdout), line.Guard(stderr)
	tests := command.Tests
	if command.Survey != nil {
		tests = survey.Outline(command.Survey)
	}
	outputs, err := output.NewSet(command.Outputs, !tests[0].IOR, stdout, stderr)
	saves := outputs
	if err == nil && slices.ContainsFunc(tests, func(t options.Test) bool { return t.Sweep > 0 }) {
		// IOR's text lists test after test, so that of a sweep cannot be printed as it grows.
		saves, err = output.NewSet(command.Outputs, false, io.Discard, io.Discard)
	}
	if err := group.Announce(j, err, 0); err != nil {
		return err
	}
	if err := run.Vet(j, tests, group.Share(j, outputs.Paths(), 0)); err != nil {
		return err
	}
	doc := &results.Document{Schema: results.Schema, Tool: tool(), Command: args, Started: time.Now().UTC().Truncate(time.Second), Tests: []results.Test{}}
	var libraries catalog.Catalog
	runner := &run.Runner{
		Group: j.Group, Loaded: j.libraries, Exclusive: j.uncoordinated, Open: libraries.Open, Document: doc, Save: saver(saves, doc),
		Log: stderr, Progress: line,
	}
	ctx, stopWatching := watchSignals(stderr, runner.Abandon)
	defer stopWatching()

	if runner.Skip(command.Skipped...); command.Survey != nil {
		err = survey.Run(ctx, runner, command.Survey, args[0])
	} else {
		err = runner.Run(ctx, tests)
	}
	line.Erase()
	err = cmp.Or(err, group.Agree(j, libraries.Close()))
	saved := doc.Status != ""
	conclude(doc, err)
	deliver := outputs.Finish
	// A slip at the terminal must not replace an earlier result. A job's refusal is news, though.
	if fault.StatusOf(err) == fault.Usage && j.Size() == 1 && !saved {
		deliver = outputs.Print
	}
	undelivered := group.Announce(j, deliver(doc), 0)
	if warn(stderr, doc); tests[0].IOR {
		warnSkipped(stderr, doc)
	}
	if err != nil && undelivered != nil {
		complain(stderr, undelivered)
	}
	return cmp.Or(err, undelivered)
}

func conclude(doc *results.Document, err error) {
	doc.Finished = new(time.Now().UTC().Truncate(time.Second))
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
