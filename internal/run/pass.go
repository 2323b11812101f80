package run

import (
	"cmp"
	"runtime/debug"
	"time"

	"gdsbench/backend"
	"gdsbench/internal/clock"
	"gdsbench/internal/engine"
	"gdsbench/internal/group"
	"gdsbench/internal/histogram"
	"gdsbench/internal/host"
	"gdsbench/internal/pattern"
	"gdsbench/internal/workload"
)

// pass is one movement of data by all tasks. Only a timed one is a phase of the result.
type pass struct {
	access backend.Access
	seed   int64
	timed  bool
	check  bool
	fsync  bool
}

// source is the task whose data a task reads.
func (t *test) source(task int) int {
	if t.sources == nil {
		return task
	}
	return t.sources[task]
}

// limit is how long a phase may last, or 0.
func (t *test) limit() time.Duration {
	return min(cmp.Or(t.Deadline, t.Duration), cmp.Or(t.Duration, t.Deadline))
}

func (t *test) sequence(p pass, owner int) workload.Sequence {
	s := t.layout.Sequence(owner, p.access)
	if t.Random && (p.timed || t.written != nil) {
		s = t.layout.RandomSequence(owner, p.access, t.seed)
	}
	switch {
	case p.access == backend.Write:
		return s
	case t.written != nil:
		return s.ReadBack(t.written[owner])
	default:
		return s.ReadBack(s.Len())
	}
}

func (t *test) brief(k *task, p pass) error {
	owner := k.number
	if p.access == backend.Read {
		owner = t.source(owner)
	}
	k.job = engine.Job{
		File:     backend.File{Path: t.layout.FileName(t.Paths, owner), Writable: p.access == backend.Write, Direct: t.ODirect},
		Sequence: t.sequence(p, owner),
		Check:    p.check,
		Fsync:    p.fsync,
		Repeat:   p.timed && t.Duration > 0,
	}
	if err := t.see(k.job.File.Path); err != nil {
		return err
	}
	if k.cached = nil; p.timed && p.access == backend.Read && !t.ODirect {
		t.sampleCache(k)
	}
	k.engine.Reset()
	return t.label(k.payload.Begin(pattern.Unique{Seed: p.seed, File: uint32(t.layout.FileIndex(owner))}, p.check))
}

// measure runs a pass. The measurement is nil at other ranks, and if the pass never began.
func (t *test) measure(p pass) (*measurement, error) {
	err := t.step(func() error { return t.crew.each(func(k *task) error { return t.brief(k, p) }) })
	if err != nil {
		return nil, err
	}
	local, err := t.move(p)
	if p.timed && p.access == backend.Read && err == nil {
		err = t.step(func() error {
			local.HoleBytes = t.holeBytes()
			return nil
		})
	}
	m := &measurement{latency: t.mergeLatency(p.access), reports: group.Collect(t.Group, local)}
	if !t.leads() {
		return nil, err
	}
	return m, err
}

// move is the timed part.
//
// Each process times itself, so the clocks of different hosts are never compared. It starts its
// clock on entering a barrier that nobody has left yet: then no request of any process comes
// before it, and the longest of the times is never less than the true one.
func (t *test) move(p pass) (report, error) {
	// Tasks make no garbage, and a collection would stop all of them until the slowest request ends.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	observe := t.opened.Backend.Watch(t.Queue())
	var before, after usage
	before.traffic = host.StorageTraffic()
	t.Group.Barrier()
	start := clock.Now()
	t.Group.Barrier()
	before.cpu = host.CPUTime()
	err := t.step(func() error {
		err := t.crew.each(func(k *task) error {
			if p.timed && t.limit() > 0 {
				k.job.Deadline = start + t.limit()
			}
			err := k.engine.Run(k.job)
			if k.failed = err != nil; k.failed {
				t.stop.Store(true)
			}
			return t.label(err)
		})
		after = usage{host.CPUTime(), host.StorageTraffic()}
		return err
	})
	return t.report(p, start, observe, before, after), err
}

// usage is this process's counters at one moment.
type usage struct {
	cpu     time.Duration
	traffic host.Traffic
}

// mergeLatency adds up the histograms of all tasks. Its cost does not depend on their number.
func (t *test) mergeLatency(access backend.Access) *histogram.Histogram {
	h := new(histogram.Histogram)
	for _, k := range t.crew {
		h.Merge(&k.engine.Samples.Latency[access])
	}
	h.Reduce(func(sums, maxima []int64) {
		t.Group.Reduce(sums, group.Sum)
		t.Group.Reduce(maxima, group.Max)
	})
	return h
}

// noteWritten records how far each task got, if any did not get through its data.
func (t *test) noteWritten() {
	var short int64
	for _, k := range t.crew {
		if k.operations(backend.Write) < t.layout.Transfers() {
			short = 1
		}
	}
	if group.Largest(t.Group, short) == 0 {
		return
	}
	t.written = make([]int64, t.layout.Tasks)
	for _, k := range t.crew {
		t.written[k.number] = k.operations(backend.Write)
	}
	if t.Reorder {
		t.Group.Reduce(t.written, group.Sum)
	}
}
