// Command gdsbench measures how fast data moves between storage and host or GPU memory.
package main

import (
	"os"

	"gdsbench/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args, cli.ClaimStdout(), os.Stderr)) }
