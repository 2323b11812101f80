package test

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"gdsbench/internal/standin"
	"gdsbench/internal/testenv"
	"gdsbench/results"
)

// untilWriting waits for pattern data past the first block.
func (s shell) untilWriting(name string) {
	s.Helper()
	s.until("a write", func() bool {
		data, _ := os.ReadFile(s.path(name))
		return len(data) > 4096 && data[4096] == 'G'
	})
}

func TestASignalEndsAPhaseWithAValidResult(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		s := newShell(t)
		p := s.start("-b 1m -t 64k --threads 2 --iodepth 4 --duration 1h --json -")
		s.untilWriting("testFile")
		testenv.Must(t, p.cmd.Process.Signal(sig))
		doc := p.exits(128+int(sig), "stopped by signal").document()
		test := doc.Tests[0]
		equal(t, "result", fmt.Sprint(doc.Status, len(test.Phases), test.Phases[0].Status, test.Phases[0].StoppedBy, len(test.Summary)),
			fmt.Sprint(results.Interrupted, 1, results.Interrupted, "signal", 0))
		warns(t, &test.Phases[0], "unsynced_write")
		s.holds()
	}
}

func TestFinishedPhasesOutliveAKill(t *testing.T) {
	s := newShell(t)
	p := s.start("-b 1m --duration 100ms -i 1000 --json r.json")
	s.untilSaved(2)
	testenv.Must(t, p.cmd.Process.Kill())
	p.exits(-1)
	doc := parse(t, s.read("r.json"))
	equal(t, "result", fmt.Sprint(doc.Status, doc.Tests[0].Phases[1].Status), fmt.Sprint(results.Interrupted, results.OK))
	s.ok("-b 1m") // the file that it left is known to be ours
}

func TestASecondSignalExitsThoughARequestHangs(t *testing.T) {
	for after, file := range map[string]string{"0": ".gdsbench-probe-*", "3": "testFile"} {
		s := newShell(t).on(standin.NVIDIA).with("STANDIN_HANG=1", "STANDIN_AFTER="+after)
		p := s.start("-a cufile -b 8m --odirect=false")
		s.until(file, func() bool {
			found, _ := filepath.Glob(s.path(file))
			return len(found) > 0
		})
		for range 2 {
			time.Sleep(time.Second)
			testenv.Must(t, p.cmd.Process.Signal(syscall.SIGINT))
		}
		p.exits(130, "second signal")
		s.holds()
	}
}

func TestAClosedPipeIsAnOrdinaryError(t *testing.T) {
	s := newShell(t)
	reader, writer, err := os.Pipe()
	testenv.Must(t, err)
	defer writer.Close()
	testenv.Must(t, reader.Close())
	p := s.command("-b 1m --json r.json")
	p.cmd.Stdout = writer
	testenv.Must(t, p.cmd.Start())
	p.exits(1, "standard output: broken pipe")
	s.holds("r.json")
}
