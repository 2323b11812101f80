// Command gdsbench measures how fast data moves between storage and host or GPU memory.
package main

import (
	"os"
	"runtime"

	"gdsbench/internal/cli"
)

// Linux sends a signal to the first thread if it can, so that one must not become a task's.
func init() { runtime.LockOSThread() }

func main() { os.Exit(cli.Main(os.Args, cli.ClaimStdout(), os.Stderr)) }
