package results

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// WriteIORCSV writes IOR's summaryFormat=CSV: a header for each test, and a row for each phase.
// Times are to the nanosecond.
func WriteIORCSV(w io.Writer, doc *Document) error {
	out := bufio.NewWriter(w)
	for _, test := range doc.begun() {
		fmt.Fprintln(out, "access,bw(MiB/s),IOPS,Latency,block(KiB),xfer(KiB),open(s),wr/rd(s),close(s),total(s),numTasks,iter")
		for i := range test.Phases {
			p := &test.Phases[i]
			if !p.reportable() {
				continue
			}
			fields := []string{p.Access}
			for _, figure := range test.iorRow(p) {
				fields = append(fields, fmt.Sprintf(pick(figure.key == "latency" || strings.HasSuffix(figure.key, "Time"), "%.9f", "%.4f"), figure.value))
			}
			fmt.Fprintf(out, "%s,%d,%d\n", strings.Join(fields, ","), test.Settings.Tasks, p.Iteration)
		}
	}
	return out.Flush()
}

// WriteIORRanks writes IOR's saveRankPerformanceDetailsCSV. As there, a task's rates take it to have
// moved an equal share of the bytes.
func WriteIORRanks(w io.Writer, doc *Document) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "access,rank,runtime-with-openclose,runtime,throughput-withopenclose,throughput")
	for _, test := range doc.Tests {
		for _, p := range test.Phases {
			share := float64(p.Bytes) / float64(len(p.Tasks))
			for i := 0; i < len(p.Tasks) && p.reportable(); i++ {
				k := &p.Tasks[i]
				fmt.Fprintf(out, "%s,%d,%.10e,%.10e,%.10e,%.10e\n", p.Access, k.Task, k.Seconds, k.TransferSeconds, share/k.Seconds, share/k.TransferSeconds)
			}
		}
	}
	return out.Flush()
}
