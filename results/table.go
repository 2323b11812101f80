package results

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"

	"gdsbench/internal/prose"
	"gdsbench/internal/units"
)

// WriteTable writes the document for people. It gives the codes of warnings; their messages are
// left to the caller.
func WriteTable(w io.Writer, doc *Document) error {
	var out bytes.Buffer
	for i := range doc.Tests {
		test := &doc.Tests[i]
		if len(test.Phases) == 0 && len(test.Checks) == 0 {
			continue
		}
		if out.Len() > 0 {
			out.WriteString("\n")
		}
		out.WriteString(heading(doc, &test.Settings))
		if err := phaseTable(&out, test); err != nil {
			return err
		}
		if err := summaryTable(&out, test); err != nil {
			return err
		}
		out.WriteString(footnotes(test))
	}
	_, err := out.WriteTo(w)
	return err
}

func heading(doc *Document, s *Settings) string {
	how := []string{s.API, s.Memory + " memory", s.Submit}
	if s.Submit != "sync" {
		how[2] += " of " + strconv.Itoa(s.IODepth)
	}
	if s.ReadPercent != nil {
		how = append(how, fmt.Sprintf("mixed with %d%% reads", *s.ReadPercent))
	}
	if s.Rate != nil {
		how = append(how, "limited to "+units.Count(*s.Rate)+" IOPS")
	}
	where := "no file"
	if s.API != "null" {
		how = append(how, pick(s.ODirect, "O_DIRECT", "page cache"))
		where = fmt.Sprintf("%s (%s, %s)", s.File, strings.Join(doc.fileSystemTypes(), ", "), pick(s.FilePerTask, "a file for each task", "one file"))
	}
	if gpus := doc.gpuNames(); len(gpus) > 0 && s.Memory != "host" {
		how = append(how, gpus...)
	}
	tasks := units.Plural(s.Tasks, "task")
	if s.Ranks > 1 {
		tasks += fmt.Sprintf(" in %d ranks on %s", s.Ranks, units.Plural(len(doc.Hosts), "host"))
	}
	return fmt.Sprintf("%s\n%s\n%s, %s each, in %s transfers of %s\n", prose.Printable(where), prose.Printable(strings.Join(how, ", ")),
		tasks, units.Bytes(s.BlockSize*s.Segments), pick(s.Random, "random", "sequential"), units.Bytes(s.TransferSize))
}

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func phaseTable(out *bytes.Buffer, test *Test) error {
	var rows [][]string
	for i := range test.Phases {
		p := &test.Phases[i]
		p50, p99 := unknown, unknown
		if p.Latency != nil {
			p50, p99 = units.Nanoseconds(float64(p.Latency.P50)), units.Nanoseconds(float64(p.Latency.P99))
		}
		rows = append(rows, []string{
			p.Access, strconv.Itoa(p.Iteration), pick(p.Status == Failed, "FAILED", known(p.BytesPerSecond, rate)), known(p.IOPS, units.Count),
			p50, p99, known(p.CPUSecondsPerGiB, seconds), units.Bytes(p.Bytes), seconds(p.Seconds), p.DataPath, p.verdict(test.dataSize(i)),
		})
	}
	return render(out, []string{"access", "#", "bandwidth", "IOPS", "p50", "p99", "CPU/GiB", "moved", "time", "path", "check"}, rows)
}

func summaryTable(out *bytes.Buffer, test *Test) error {
	var rows [][]string
	for _, s := range test.Summary {
		if s.CI95 != nil {
			rows = append(rows, []string{
				s.Access, strconv.Itoa(s.Iterations), rate(s.Mean), "+-" + rate(s.CI95[1]-s.Mean), rate(s.Min), rate(s.Max), known(s.StdDev, rate),
			})
		}
	}
	return render(out, []string{"access", "runs", "mean", "95% interval", "min", "max", "std dev"}, rows)
}

const unknown = "-"

func known(value *float64, format func(float64) string) string {
	if value == nil {
		return unknown
	}
	return format(*value)
}

func rate(bytesPerSecond float64) string { return units.Bytes(bytesPerSecond) + "/s" }
func seconds(s float64) string           { return units.Nanoseconds(s * 1e9) }

// dataSize is how much there is to check at a phase: what its iteration wrote, or else the whole test.
func (t *Test) dataSize(phase int) int64 {
	size := int64(t.Settings.Tasks) * t.Settings.BlockSize * t.Settings.Segments
	for _, p := range t.Phases[max(phase-1, 0) : phase+1] {
		if p.Iteration == t.Phases[phase].Iteration && (p.Access == "write") == (t.Settings.ReadPercent == nil || phase%2 == 0) {
			size = min(size, p.Bytes)
		}
	}
	return size
}

func (v *Verification) verdict(dataSize int64) string {
	switch {
	case v.VerifyErrors == nil:
		return unknown
	case *v.VerifyErrors > 0:
		return "CORRUPT"
	case v.VerifiedBytes < dataSize:
		return "part ok"
	default:
		return "ok"
	}
}

func render(out *bytes.Buffer, header []string, rows [][]string) error {
	if len(rows) == 0 {
		return nil
	}
	var drawn strings.Builder
	table := tablewriter.NewTable(&drawn,
		tablewriter.WithRendition(tw.Rendition{Borders: tw.BorderNone, Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.LinesNone}}),
		tablewriter.WithHeaderAutoFormat(tw.Off),
		tablewriter.WithPadding(tw.Padding{Right: "  ", Overwrite: true}),
		tablewriter.WithAlignment(append(tw.Alignment{tw.AlignLeft}, tw.MakeAlign(len(header)-1, tw.AlignRight)...)),
	)
	table.Header(header)
	if err := table.Bulk(rows); err != nil {
		return err
	}
	if err := table.Render(); err != nil {
		return err
	}
	out.WriteString("\n")
	for line := range strings.Lines(drawn.String()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return nil
}

func footnotes(test *Test) string {
	var notes []string
	for _, c := range test.Checks {
		if c.Status != OK || len(test.Phases) == 0 || test.Phases[0].Access != "write" {
			notes = append(notes, fmt.Sprintf("check %d: %s, %s compared", c.Iteration, c.Status, units.Bytes(c.VerifiedBytes)))
		}
	}
	codes := map[string][]string{}
	for i := range test.Phases {
		p := &test.Phases[i]
		codes[p.Access] = appendNew(codes[p.Access], p.warningCodes()...)
		if p.Status == Interrupted {
			notes = append(notes, fmt.Sprintf("%s %d was interrupted", p.Access, p.Iteration))
		}
	}
	if last := len(test.Phases) - 1; last >= 0 && test.Settings.IODepth > 1 && test.Phases[last].Depth != nil {
		notes = append(notes, fmt.Sprintf("depth achieved in the last phase: %.1f", *test.Phases[last].Depth))
	}
	notes = append(notes, hostSpread(test)...)
	for _, access := range []string{"write", "read"} {
		if len(codes[access]) > 0 {
			notes = append(notes, access+" warnings: "+strings.Join(codes[access], ", "))
		}
	}
	if len(notes) == 0 {
		return ""
	}
	return "\n" + strings.Join(notes, "\n") + "\n"
}

// hostSpread names the slowest and the fastest host in the last phase of each access.
func hostSpread(test *Test) (notes []string) {
	for i := max(len(test.Phases)-2, 0); i < len(test.Phases); i++ {
		p := &test.Phases[i]
		if len(p.Hosts) < 2 || p.BytesPerSecond == nil || p.Iteration != test.Phases[len(test.Phases)-1].Iteration {
			continue
		}
		byRate := func(a, b HostShare) int { return cmp.Compare(*a.BytesPerSecond, *b.BytesPerSecond) }
		slowest, fastest := slices.MinFunc(p.Hosts, byRate), slices.MaxFunc(p.Hosts, byRate)
		notes = append(notes, prose.Printable(fmt.Sprintf("%s %d by host: from %s (%s) to %s (%s)",
			p.Access, p.Iteration, rate(*slowest.BytesPerSecond), slowest.Host, rate(*fastest.BytesPerSecond), fastest.Host)))
	}
	return notes
}
