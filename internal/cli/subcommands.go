package cli

import (
	"io"

	"gdsbench/internal/options"
)

// subcommand gets the whole command line: the program, its own name, and its arguments.
type subcommand func(args []string, stdout, stderr io.Writer) int

var subcommands = map[string]subcommand{"doctor": runDoctor, "survey": runSurvey, "compare": runCompare, "report": runReport}

func runSurvey(args []string, stdout, stderr io.Writer) int {
	return measure(options.ParseSurvey, args, stdout, stderr)
}
