package cli

import "io"

// subcommand gets the whole command line: the program, its own name, and its arguments.
type subcommand func(args []string, stdout, stderr io.Writer) int

var subcommands = map[string]subcommand{}
