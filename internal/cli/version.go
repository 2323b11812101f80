package cli

import (
	"cmp"
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	"gdsbench/internal/catalog"
	"gdsbench/internal/options"
	"gdsbench/results"
)

// version is set by the Makefile.
var version string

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
