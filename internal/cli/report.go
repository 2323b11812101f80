package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"gdsbench/internal/fault"
	"gdsbench/internal/mpi"
	"gdsbench/internal/options"
	"gdsbench/internal/output"
	"gdsbench/internal/prose"
	"gdsbench/internal/target"
	"gdsbench/results"
)

func runReport(args []string, stdout, stderr io.Writer) int {
	if mpi.Detect().Rank != 0 {
		return int(fault.OK)
	}
	return finish(stderr, report(args[2:], stdout, stderr))
}

const reportHelp = `gdsbench report shows a saved result again, or writes it in another form.

  gdsbench report run.json                    print its table
  gdsbench report run.json --html run.html    make a page with plots that works offline
  gdsbench report ior.json --csv -            turn IOR's JSON into CSV

Usage: gdsbench report RESULT.json [options]

  --html FILE   write one self-contained page
  --csv FILE    write a row for each phase
  --json FILE   write gdsbench's result document
  -h, --help    print this

Each may be given several times. A FILE of - is standard output, which then carries nothing else.
Exit status: 0 once all is written, even for a run that failed; 1 a write failed; 2 bad usage or
an unreadable result.
`

func report(args []string, stdout, stderr io.Writer) error {
	input, wanted, err := parseReport(args)
	if errors.Is(err, pflag.ErrHelp) {
		_, err = io.WriteString(stdout, reportHelp)
		return err
	}
	if err != nil {
		return err
	}
	outputs, err := output.NewSet(wanted, true, stdout, stderr)
	if err != nil {
		return err
	}
	doc, err := results.ReadFile(input)
	if err != nil {
		return err
	}
	err = outputs.Finish(doc)
	recall(stderr, doc)
	return err
}

func parseReport(args []string) (input string, wanted []options.Output, err error) {
	const seeHelp = "gdsbench report --help shows how to use it."
	flags := pflag.NewFlagSet("report", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	help := flags.BoolP("help", "h", false, "") // pflag's own would take -html for -h
	for _, format := range []options.Format{options.HTML, options.CSV, options.JSON} {
		flags.Func(string(format), "", func(path string) error {
			if path == "" {
				return errors.New("expected a file name, or - for standard output")
			}
			wanted = append(wanted, options.Output{Format: format, Path: path})
			return nil
		})
	}
	if err := flags.Parse(args); err != nil {
		return "", nil, fault.New(fault.Usage, "%w", err).Advise("%s%s", suggestForm(err), seeHelp)
	}
	if *help {
		return "", nil, pflag.ErrHelp
	}
	if flags.NArg() != 1 {
		return "", nil, fault.New(fault.Usage, "report takes one result file, and got %d", flags.NArg()).Advise(seeHelp)
	}
	for _, o := range wanted {
		if o.Path != "-" && target.Same(o.Path, flags.Arg(0)) {
			return "", nil, fault.New(fault.Usage, "--%s %q would overwrite the result that is being read", o.Format, o.Path).Advise("Name another file.")
		}
	}
	return flags.Arg(0), wanted, nil
}

func suggestForm(err error) string {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return ""
	}
	word := cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName())
	if nearest := options.Nearest(word, []string{"html", "csv", "json", "help"}); nearest != "" {
		return "Did you mean --" + nearest + "? "
	}
	return ""
}

// recall repeats the run's warnings, and how it ended, which the exit status of report does not show.
func recall(stderr io.Writer, doc *results.Document) {
	var text strings.Builder
	warn(&text, doc)
	if doc.Status != results.OK {
		fmt.Fprintf(&text, "gdsbench: the run's status is %q\n", doc.Status)
	}
	if doc.Error != nil {
		fmt.Fprintf(&text, "gdsbench: the run's error was: %s\n", *doc.Error)
	}
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(stderr, prose.Printable(strings.TrimSuffix(line, "\n")))
	}
}
