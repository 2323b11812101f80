package test

import (
	"strconv"
	"strings"
	"testing"

	"gdsbench/internal/testenv"
)

// reportPeak gives the peak of the process that needs most.
func reportPeak(b *testing.B, s shell, line string) {
	b.Helper()
	s.under("time", "-f", "%M", "-a", "-o", "peaks").ok(line)
	var most float64
	for peak := range strings.FieldsSeq(string(s.read("peaks"))) {
		kib, err := strconv.ParseFloat(peak, 64)
		testenv.Must(b, err)
		most = max(most, kib)
	}
	b.ReportMetric(most/1024, "peak-MiB")
	b.ReportMetric(0, "ns/op")
}

// The target is the same peak at ten times the run time or file size.
func BenchmarkFlatMemory(b *testing.B) {
	const load = "-w -R -z -t 16k --iodepth 8 "
	for _, length := range []string{"-b 64m --duration 3s", "-b 64m --duration 30s", "-b 128m", "-b 1280m"} {
		b.Run("alone "+length, func(b *testing.B) { reportPeak(b, newShell(b), load+length) })
		b.Run("2 ranks "+length, func(b *testing.B) {
			launcher := testenv.Launcher(testenv.Tool(b, "mpirun.openmpi"))
			reportPeak(b, newShell(b).under(launcher.Command(2)...), load+length)
		})
	}
}
