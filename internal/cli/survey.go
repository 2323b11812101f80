package cli

import (
	"io"

	"gdsbench/internal/options"
)

func init() {
	subcommands["survey"] = func(args []string, stdout, stderr io.Writer) int {
		return measure(options.ParseSurvey, args, stdout, stderr)
	}
}
