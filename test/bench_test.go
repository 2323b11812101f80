package test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gdsbench/internal/standin"
	"gdsbench/internal/testenv"
	"gdsbench/results"
)

// Speed targets are ratios of medians, with the contenders taking turns so that drift hits all alike.
const rounds = 7

// figures are one run's.
type figures struct {
	bytesPerSecond, iops float64
	p99                  float64 // microseconds
	cpu                  float64 // microseconds for each request
}

type contender struct {
	name string
	run  func() figures
}

// race reports how many times as fast the first contender is as each of the others.
func race(b *testing.B, target float64, contenders ...contender) {
	b.Helper()
	runs := make([][]figures, len(contenders))
	for range rounds {
		for i, c := range contenders {
			runs[i] = append(runs[i], c.run())
		}
	}
	var ours float64
	for i, c := range contenders {
		slices.SortFunc(runs[i], func(a, b figures) int { return int(a.bytesPerSecond - b.bytesPerSecond) })
		median := runs[i][rounds/2]
		b.Logf("%-18s %7.2f GiB/s (%.2f-%.2f) %9.0f IOPS  p99 %7.1f us  CPU %7.2f us/request", c.name, median.bytesPerSecond/(1<<30),
			runs[i][0].bytesPerSecond/(1<<30), runs[i][rounds-1].bytesPerSecond/(1<<30), median.iops, median.p99, median.cpu)
		if i == 0 {
			ours = median.bytesPerSecond
		} else {
			b.ReportMetric(ours/median.bytesPerSecond, "x-"+c.name)
		}
	}
	b.ReportMetric(target, "target")
	b.ReportMetric(0, "ns/op")
}

func figuresOf(p *results.Phase) figures {
	return figures{*p.BytesPerSecond, *p.IOPS, float64(p.Latency.P99) / 1e3, p.CPUSeconds / float64(p.Operations) * 1e6}
}

func (s shell) gdsbench(name, line string) contender {
	return contender{name, func() figures { return figuresOf(&s.ok(line).Phases[0]) }}
}

func (s shell) peer(name, line string) []byte {
	s.Helper()
	args := slices.Concat(s.prefix, []string{testenv.Tool(s, name)}, strings.Fields(line))
	cmd := exec.CommandContext(s.Context(), args[0], args[1:]...)
	cmd.Dir = s.dir
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%v: %v\n%s", args, err, out)
	}
	return out
}

func (s shell) fio(line string) contender {
	return contender{"fio", func() figures {
		var report struct {
			Jobs []struct {
				User   float64 `json:"usr_cpu"`
				System float64 `json:"sys_cpu"`
				Read   struct {
					Bandwidth float64 `json:"bw_bytes"`
					IOPS      float64
					Latency   struct{ Percentile map[string]float64 } `json:"clat_ns"`
				}
			}
		}
		testenv.Must(s, json.Unmarshal(s.peer("fio", "--name=peer --filename=testFile --output-format=json --time_based "+line), &report))
		job := report.Jobs[0]
		return figures{job.Read.Bandwidth, job.Read.IOPS, job.Read.Latency.Percentile["99.000000"] / 1e3, (job.User + job.System) * 1e4 / job.Read.IOPS}
	}}
}

func BenchmarkSmallReadsFromMemory(b *testing.B) {
	s := newShell(b).under("taskset", "-c", "0")
	s.dir = testenv.MemoryDir(b)
	s.ok("-w -k -b 1g --odirect=false")
	race(b, 1.1,
		s.gdsbench("gdsbench", "-r -b 1g -t 4k --odirect=false --cache keep --duration 2s"),
		s.fio("--ioengine=psync --rw=read --bs=4k --size=1g --runtime=2 --invalidate=0"))
}

func BenchmarkGPUStagedAgainstBounce(b *testing.B) {
	s := newShell(b).on(standin.Hardware).with("CUFILE_FORCE_COMPAT_MODE=true", "HIPFILE_FORCE_COMPAT_MODE=true")
	const file = "-b 128m --threads 8 --odirect=false --cache keep "
	s.ok(file + "-w -k")
	race(b, 1.3, s.gdsbench("staged", file+"-r -z --duration 2s --memory gpu"), s.gdsbench("bounce", file+"-r -z --duration 2s --gpuDirect"))
}

// The target is under 30 MiB beyond the buffers.
func BenchmarkHostMemory(b *testing.B) {
	for _, c := range []struct{ threads, depth, blockMiB int }{{1, 1, 256}, {1, 1, 2560}, {8, 16, 128}, {128, 1, 8}} {
		b.Run(fmt.Sprintf("threads=%d,depth=%d,block=%dm", c.threads, c.depth, c.blockMiB), func(b *testing.B) {
			// A direct child would inherit this process's own peak.
			s := newShell(b).under("time", "-f", "%M", "-o", "peak")
			s.ok(fmt.Sprintf("-w -R -z --threads %d --iodepth %d -b %dm", c.threads, c.depth, c.blockMiB))
			kib, err := strconv.ParseFloat(strings.TrimSpace(string(s.read("peak"))), 64)
			testenv.Must(b, err)
			b.ReportMetric(kib/1024-float64(c.threads*c.depth), "MiB-beyond-buffers")
			b.ReportMetric(0, "ns/op")
		})
	}
}
