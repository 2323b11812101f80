package cli

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"gdsbench/internal/compare"
	"gdsbench/internal/fault"
	"gdsbench/internal/prose"
)

const compareHelp = `gdsbench compare OLD NEW tells how bandwidth changed, with a 95% confidence interval.

  gdsbench compare before/ after/                    folders of results: a run is one sample
  gdsbench compare a1.json,a2.json b1.json,b2.json   the same with lists
  gdsbench compare a.json b.json                     one run a side: a within-run interval
  gdsbench compare baseline/ today/ --fail-below 5   a gate for CI

A result is the JSON of gdsbench or of IOR; - is standard input. Tests match by their settings, but
not by seed, path or iteration count. A changed data path, cache policy, library or host is flagged.
Iterations of one run share its drift, so give each side 5 or more runs, made in turns if you can.

  --fail-below PERCENT   exit 4 on a significant drop larger than this, and also if a run in NEW
                         failed, NEW lacks a test of OLD, or there are too few repetitions
  --ignore SETTING,...   match tests that differ in these, as in api,memory
  --json                 write JSON to standard output, and the table to standard error
  -h, --help             show this

Exit status: 0 compared, 2 bad usage, a refused file or nothing to compare, 4 --fail-below is unmet.
`

type compareCommand struct {
	sides      []string
	failBelow  *float64
	ignored    []string
	json, help bool
}

func runCompare(args []string, stdout, stderr io.Writer) int {
	command, err := parseCompare(args[2:])
	switch {
	case err != nil:
	case command.help:
		_, err = io.WriteString(stdout, compareHelp)
	default:
		err = command.run(stdout, stderr)
	}
	return finish(stderr, err)
}

func parseCompare(args []string) (*compareCommand, error) {
	c, flags := new(compareCommand), pflag.NewFlagSet("compare", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	limit := flags.String("fail-below", "", "")
	flags.StringSliceVar(&c.ignored, "ignore", nil, "")
	flags.BoolVar(&c.json, "json", false, "")
	flags.BoolVarP(&c.help, "help", "h", false, "")
	if err := flags.Parse(args); err != nil {
		return nil, fault.New(fault.Usage, "compare: %s", prose.Printable(err.Error())).Advise("It takes --fail-below PERCENT, --ignore SETTING,..., --json and --help.")
	}
	if c.sides = flags.Args(); c.help {
		return c, nil
	}
	// A benchmark spells it --json -.
	if i := slices.Index(c.sides, "-"); c.json && len(c.sides) == 3 && i >= 0 {
		c.sides = slices.Delete(c.sides, i, i+1)
	}
	if flags.Changed("fail-below") {
		percent, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimSpace(*limit), "%"), 64)
		if valid := percent >= 0 && percent < 100; err != nil || !valid {
			return nil, fault.New(fault.Usage, "--fail-below %q is not a percentage from 0 to under 100", *limit).Advise("Give the drop to tolerate, as in --fail-below 5.")
		}
		c.failBelow = &percent
	}
	for i, name := range c.ignored {
		c.ignored[i] = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_")
	}
	return c, c.check()
}

func (c *compareCommand) check() error {
	if len(c.sides) == 2 {
		return compare.CheckIgnored(c.ignored)
	}
	remedy := "For several runs a side, name their folder or join the files with commas."
	if c.json && len(c.sides) == 3 {
		remedy += "\nHere --json takes no file: use --json >FILE."
	}
	return fault.New(fault.Usage, "compare takes two arguments, OLD and NEW, and got %d", len(c.sides)).Advise("%s", remedy)
}

func (c *compareCommand) run(stdout, stderr io.Writer) error {
	before, err := compare.Load(c.sides[0])
	if err != nil {
		return err
	}
	after, err := compare.Load(c.sides[1])
	if err != nil {
		return err
	}
	comparison := compare.New(before, after, c.ignored)
	if c.failBelow != nil {
		comparison.FailBelow(*c.failBelow)
	}
	if err := c.write(comparison, stdout, stderr); err != nil {
		return fault.New(fault.Failure, "cannot write the comparison: %w", err).Advise("")
	}
	if gate := comparison.Gate; gate != nil {
		for _, doubt := range gate.Doubts {
			fmt.Fprintf(stderr, "%s", prose.Wrap("gdsbench: warning: ", doubt))
		}
	}
	return comparison.Err()
}

func (c *compareCommand) write(comparison *compare.Comparison, stdout, stderr io.Writer) error {
	if !c.json {
		return comparison.WriteTable(stdout)
	}
	_ = comparison.WriteTable(stderr) // as for any message, there is nowhere to report a failure
	return comparison.WriteJSON(stdout)
}
