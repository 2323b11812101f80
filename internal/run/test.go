package run

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"gdsbench/backend"
	"gdsbench/internal/catalog"
	"gdsbench/internal/fault"
	"gdsbench/internal/group"
	"gdsbench/internal/host"
	"gdsbench/internal/options"
	"gdsbench/internal/workload"
	"gdsbench/results"
)

// test is this process's part in one test.
type test struct {
	*Runner
	options.Test
	layout    workload.Layout
	placement workload.Placement
	sources   []int // under -C and -Z, whose data each task reads
	opened    catalog.Opened
	files     *fileSet
	crew      crew
	notices   notices
	result    *results.Test
	began     time.Time

	earlierCount int64 // transfers of each task that the status file says were written, or 0

	// Of the present iteration.
	iteration int
	seed      int64
	seedKnown bool    // the data has this seed; otherwise it only orders -z
	written   []int64 // transfers by task, if the write was cut short
}

func (r *Runner) runTest(settings options.Test, nodes []int) error {
	t := &test{Runner: r, Test: settings, began: time.Now()}
	all := len(nodes) * t.Threads
	t.placement = workload.Placement{Nodes: nodes, Threads: t.Threads, Tasks: min(cmp.Or(t.NumTasks, all), all)}
	t.layout = t.Layout(t.placement.Tasks)
	t.files = &fileSet{keep: t.Keep, mounts: map[uint64]host.FileSystem{}}
	r.current.Store(t.files)
	r.Document.Tests = append(r.Document.Tests, results.Test{Phases: []results.Phase{}, Checks: []results.Check{}, Summary: []results.Summary{}})
	t.result = &r.Document.Tests[len(r.Document.Tests)-1]

	err := t.setUp()
	t.result.Settings, t.result.Extras, t.result.Warnings = t.settings(), t.extras(), t.notices.all()
	t.describeHosts()
	if err == nil {
		t.result.Start = t.describeStart()
	}
	for ; err == nil && t.iteration < t.Iterations && !t.DryRun; t.iteration++ {
		err = t.iterate()
	}
	if errors.Is(err, errOutOfTime) {
		err = nil
	}
	corrupt := fault.StatusOf(err) == fault.Corrupt
	return cmp.Or(err, t.step(func() error {
		return cmp.Or(t.files.close(corrupt && t.KeepOnError), t.crew.dismiss())
	}))
}

func (t *test) iterate() error {
	isNew := t.Write || t.MultiFile || t.iteration == 0
	var steps []func() error
	add := func(applies bool, more ...func() error) {
		if applies {
			steps = append(steps, more...)
		}
	}
	add(t.iteration > 0, t.checkTime)
	add(t.MultiFile && t.iteration > 0, t.nextFiles)
	add(isNew || !t.seedKnown, t.chooseSeed)
	add(t.iteration == 0, t.announce)
	add(isNew && t.Writes(), t.prepare)
	mixed, evict := t.ReadPercent > 0, func() error { return t.evict(false) }
	add(t.Write, t.rest, func() error { return t.warmUp(backend.Write) })
	add(mixed, evict)
	add(t.Write, func() error { return t.timed(backend.Write) })
	add(t.CheckWrite, t.checkTime, func() error { return t.evict(true) }, t.check)
	add(t.Read && !mixed && (t.Write || t.CheckWrite), t.checkTime)
	add(t.Read && !mixed, t.rest, func() error { return t.warmUp(backend.Read) }, evict, func() error { return t.timed(backend.Read) })
	add(t.IOR && t.Write && !t.Keep && !t.Existing, t.removeFiles)
	return inOrder(steps...)
}

// announce saves the document, so that from here on an earlier run's result cannot pass for this one's.
func (t *test) announce() error {
	if t.leads() {
		t.Save()
	}
	return nil
}

var errOutOfTime = errors.New("-T has run out")

func (t *test) checkTime() error {
	if t.MaxTime > 0 && group.Share(t.Group, time.Since(t.began) >= t.MaxTime, 0) {
		return errOutOfTime
	}
	return nil
}

// rest is the delay of -d.
func (t *test) rest() error {
	if t.TestDelay == 0 {
		return nil
	}
	return t.step(func() error {
		for end := time.Now().Add(t.TestDelay); time.Now().Before(end) && !t.stop.Load(); {
			time.Sleep(min(time.Until(end), 50*time.Millisecond))
		}
		return nil
	})
}

func (t *test) logf(level int, format string, args ...any) {
	if t.Verbose >= level && t.leads() {
		// The prefix keeps these lines from scripts that match ^write in a job's merged output.
		fmt.Fprintf(t.Log, "gdsbench: "+format+"\n", args...)
	}
}

func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// chooseSeed gives all processes one seed. A random one is positive and fits -G.
func (t *test) chooseSeed() error {
	fresh := 1 + rand.Int64N(math.MaxInt32)
	if t.IOR {
		fresh = int64(int32(time.Now().Unix()))
	}
	checks := t.CheckRead || t.CheckWrite
	t.seed, t.seedKnown = cmp.Or(t.Seed, fresh), t.Writes() || checks || t.Seed != 0
	if t.Seed == 0 && checks && !t.Writes() {
		err := t.step(func() (err error) {
			if t.leads() {
				t.seed, err = t.files.all[0].FindSeed()
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	t.seed = group.Share(t.Group, t.seed, 0)
	return nil
}
