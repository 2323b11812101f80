package test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"gdsbench/backend"
	"gdsbench/internal/standin"
	"gdsbench/internal/testenv"
	"gdsbench/results"
)

// Speed targets are ratios of medians, with the contenders taking turns so that drift hits all alike.
const rounds = 5

// figures are one run's. What a peer does not tell is NaN.
type figures struct {
	bytesPerSecond, iops float64
	p99                  float64 // microseconds
	cpu                  float64 // microseconds for each request
	depth                float64 // requests in flight, in all
}

type contender struct {
	name, program string // the peer that it needs
	run           func() figures
}

// race reports how many times as fast the first contender is as each of the others.
func race(b *testing.B, target float64, contenders ...contender) {
	b.Helper()
	for _, c := range contenders {
		if _, err := exec.LookPath(c.program); c.program != "" && err != nil {
			b.Skipf("skipped for want of %s", c.program)
		}
	}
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
		b.Logf("%-18s %7.2f GiB/s (%.2f-%.2f) %9.0f IOPS  p99 %7.1f us  CPU %7.2f us/request  depth %.1f", c.name, median.bytesPerSecond/(1<<30),
			runs[i][0].bytesPerSecond/(1<<30), runs[i][rounds-1].bytesPerSecond/(1<<30), median.iops, median.p99, median.cpu, median.depth)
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
	return figures{*p.BytesPerSecond, *p.IOPS, float64(p.Latency.P99) / 1e3, p.CPUSeconds / float64(p.Operations) * 1e6, *p.IOPS * p.Latency.Mean / 1e9}
}

func (s shell) gdsbench(name, line string) contender {
	return contender{name, "", func() figures { return figuresOf(&s.ok(line).Phases[0]) }}
}

func (s shell) peer(name, line string) ([]byte, *os.ProcessState) {
	s.Helper()
	args := slices.Concat(s.prefix, []string{name}, strings.Fields(line))
	cmd := exec.CommandContext(s.Context(), args[0], args[1:]...)
	cmd.Dir = s.dir
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%v: %v\n%s", args, err, out)
	}
	return out, cmd.ProcessState
}

func (s shell) fio(line string) contender {
	return contender{"fio", "fio", func() figures {
		var report struct {
			Jobs []struct {
				User   float64 `json:"usr_cpu"`
				System float64 `json:"sys_cpu"`
				Read   struct {
					Bandwidth float64 `json:"bw_bytes"`
					IOPS      float64
					Latency   struct {
						Mean       float64
						Percentile map[string]float64
					} `json:"clat_ns"`
				}
			}
		}
		out, _ := s.peer("fio", "--name=peer --filename=testFile --output-format=json --time_based --runtime=2 --size=1g --bs=4k --invalidate=0 "+line)
		testenv.Must(s, json.Unmarshal(out, &report))
		job := report.Jobs[0]
		return figures{job.Read.Bandwidth, job.Read.IOPS, job.Read.Latency.Percentile["99.000000"] / 1e3, (job.User + job.System) * 1e4 / job.Read.IOPS, job.Read.IOPS * job.Read.Latency.Mean / 1e9}
	}}
}

// ior makes four passes, since it cannot run for a given time.
func (s shell) ior(line string) contender {
	return contender{"ior", "ior", func() figures {
		out, _ := s.peer("ior", "-r -k -t 4k -b 1g -i 4 "+line)
		mibPerSecond, err := strconv.ParseFloat(rows(string(out))[4][3], 64)
		testenv.Must(s, err)
		return figures{mibPerSecond * mib, mibPerSecond * 256, math.NaN(), math.NaN(), 1}
	}}
}

var gdsioLine = regexp.MustCompile(`Throughput: ([\d.]+) GiB/sec.* ops: (\d+) total_time ([\d.]+)`)

// gdsio reads at random. Its CPU time includes its start-up.
func (s shell) gdsio(mode, workers int, size string) contender {
	return contender{fmt.Sprintf("gdsio-x%d-w%d", mode, workers), "gdsio", func() figures {
		out, state := s.peer("gdsio", fmt.Sprintf("-f testFile -d 0 -I 2 -T 2 -x %d -w %d -s %dM -i %s", mode, workers, 1024/workers, size))
		var n [3]float64
		for i, text := range gdsioLine.FindStringSubmatch(string(out))[1:] {
			n[i], _ = strconv.ParseFloat(text, 64)
		}
		if usage, _ := state.SysUsage().(*syscall.Rusage); mode != 4 && float64(usage.Inblock)*512 < 0.9*n[0]*n[2]*(1<<30) {
			s.Logf("gdsio -x %d read only %.0f%% of its data from the disk", mode, float64(usage.Inblock)*512*100/(n[0]*n[2]*(1<<30)))
		}
		return figures{n[0] * (1 << 30), n[1] / n[2], math.NaN(), (state.UserTime() + state.SystemTime()).Seconds() / n[1] * 1e6, float64(workers)}
	}}
}

// pinnedCopies is the ceiling of staging: large copies to the GPU, back to back.
func pinnedCopies(b *testing.B) contender {
	b.Helper()
	gpu := standin.Bind(b, standin.Hardware.Enter(b))
	buffers, err := backend.NewBuffers(backend.Config{Memory: backend.GPUMemory, TransferSize: 256 * mib, Depth: 1}, gpu, true)
	testenv.Must(b, err)
	stream, err := gpu.NewStream()
	testenv.Must(b, err)
	b.Cleanup(func() { testenv.Must(b, errors.Join(stream.Close(), buffers.Close())) })
	return contender{"ceiling", "", func() figures {
		const copies = 64
		start := time.Now()
		for range copies {
			testenv.Must(b, stream.ToDevice(buffers.Device, buffers.Host))
		}
		testenv.Must(b, stream.Wait())
		rate := copies / time.Since(start).Seconds()
		return figures{rate * 256 * mib, rate, math.NaN(), math.NaN(), 1}
	}}
}

const (
	cached     = " --odirect=false --cache keep"
	twoSeconds = " --duration 2s"
)

func BenchmarkOneCoreFromMemory(b *testing.B) {
	s := newShell(b).under("taskset", "-c", "0")
	s.dir = testenv.MemoryDir(b)
	s.ok("-w -k -G 1" + cached)
	s.ok("-o ofIOR -w -k -G 1 -l t -t 4k" + cached)
	small := "-r -t 4k" + cached + twoSeconds
	b.Run("4k-fio", func(b *testing.B) { race(b, 1.15, s.gdsbench("gdsbench", small), s.fio("--ioengine=psync --rw=read")) })
	b.Run("4k-ior", func(b *testing.B) { race(b, 1.35, s.gdsbench("gdsbench", small), s.ior("")) })
	b.Run("4k-checked", func(b *testing.B) { race(b, 1.6, s.gdsbench("gdsbench", small+" -R"), s.ior("-o ofIOR -R -G 1")) })
	b.Run("null", func(b *testing.B) {
		race(b, 5, s.gdsbench("gdsbench", "-a null -r -z -t 4k"+twoSeconds), s.fio("--ioengine=null --rw=randread --norandommap"))
	})
	large := cached + twoSeconds
	b.Run("1m-checked", func(b *testing.B) {
		race(b, 0.85, s.gdsbench("checked", "-R -z"+large), s.gdsbench("unchecked", "-r -z"+large))
	})
	b.Run("1m-write", func(b *testing.B) {
		race(b, 0.85, s.gdsbench("unique", "-w -E -z"+large), s.gdsbench("constant", "-o ofIOR -w -E -z -l t"+large))
	})
}

func BenchmarkQueuedDisk(b *testing.B) {
	s := newShell(b)
	s.ok("-w -k")
	race(b, 1, s.gdsbench("gdsbench", "-r -z -t 4k --iodepth 32"+twoSeconds),
		s.fio("--ioengine=io_uring --rw=randread --direct=1 --iodepth=32 --fixedbufs --registerfiles"))
}

func BenchmarkGPUFromDisk(b *testing.B) {
	s := newShell(b).on(standin.Hardware)
	s.ok("-w -k")
	const eight = "--gpuDirect -r -z -b 128m --threads 8" + twoSeconds
	b.Run("sync", func(b *testing.B) { race(b, 0.95, s.gdsbench("gdsbench", eight), s.gdsio(0, 8, "1M")) })
	b.Run("batch", func(b *testing.B) {
		race(b, 0.95, s.gdsbench("gdsbench", "--gpuDirect -r -z --iodepth 8"+twoSeconds), s.gdsio(6, 8, "1M"))
	})
	b.Run("stream", func(b *testing.B) {
		race(b, 0.95, s.gdsbench("gdsbench", eight+" --submit stream"), s.gdsio(5, 8, "1M"))
	})
}

func BenchmarkGPUStagedFromCache(b *testing.B) {
	s := newShell(b).on(standin.Hardware).with("CUFILE_FORCE_COMPAT_MODE=true", "HIPFILE_FORCE_COMPAT_MODE=true")
	s.ok("-w -k" + cached)
	const read = "-r -z" + cached + twoSeconds
	staged := s.gdsbench("staged", read+" -b 128m --threads 8 --memory gpu")
	b.Run("1m-bounce", func(b *testing.B) {
		race(b, 1.3, staged, s.gdsbench("bounce", read+" -b 128m --threads 8 --gpuDirect"))
	})
	b.Run("1m-gdsio", func(b *testing.B) { race(b, 1.35, staged, s.gdsio(4, 8, "1M")) })
	b.Run("best", func(b *testing.B) {
		race(b, 0.9, s.gdsbench("staged", read+" -b 80m -t 4m --threads 12 --memory gpu"), pinnedCopies(b))
	})
	b.Run("4k", func(b *testing.B) {
		race(b, 4, s.gdsbench("staged", read+" -b 128m --threads 8 --memory gpu -t 4k --iodepth 64"), s.gdsio(4, 4, "4K"), s.gdsio(4, 8, "4K"), s.gdsio(4, 16, "4K"))
	})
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
