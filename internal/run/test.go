package run

import (
	"cmp"
	"math"
	"math/rand/v2"
	"strings"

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
	sources   []int // under -C, whose data each task reads
	opened    catalog.Opened
	files     *fileSet
	crew      crew
	notices   notices
	result    *results.Test

	// Of the present iteration.
	iteration int
	seed      int64
	seedKnown bool    // the data has this seed; otherwise it only orders -z
	written   []int64 // transfers by task, if the write was cut short
}

func (r *Runner) runTest(settings options.Test, nodes []int) error {
	t := &test{Runner: r, Test: settings, placement: workload.Placement{Nodes: nodes, Threads: settings.Threads}}
	t.layout = t.Layout(t.placement.Tasks())
	t.files = &fileSet{keep: t.Keep, mounts: map[uint64]host.FileSystem{}}
	r.current.Store(t.files)
	r.Document.Tests = append(r.Document.Tests, results.Test{Phases: []results.Phase{}, Checks: []results.Check{}, Summary: []results.Summary{}})
	t.result = &r.Document.Tests[len(r.Document.Tests)-1]

	err := t.setUp()
	t.result.Settings = t.settings()
	t.describeHosts()
	for ; err == nil && t.iteration < t.Iterations; t.iteration++ {
		err = t.iterate()
	}
	corrupt := fault.StatusOf(err) == fault.Corrupt
	return cmp.Or(err, t.step(func() error {
		return cmp.Or(t.files.close(corrupt && t.KeepOnError), t.crew.dismiss())
	}))
}

func (t *test) iterate() error {
	if err := t.chooseSeed(); err != nil {
		return err
	}
	if t.iteration == 0 && t.leads() {
		t.Save() // from here on, an earlier run's result must not pass for this one's
	}
	var steps []func() error
	if t.Write || t.Writes() && t.iteration == 0 {
		steps = append(steps, t.prepare)
	}
	if t.Write {
		steps = append(steps, func() error { return t.timed(backend.Write) })
	}
	if t.CheckWrite {
		steps = append(steps, t.evict, t.check)
	}
	if t.Read {
		steps = append(steps, t.evict, func() error { return t.timed(backend.Read) })
	}
	return inOrder(steps...)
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
	if t.seedKnown && !t.Write {
		return nil // the file stays as it is
	}
	checks := t.CheckRead || t.CheckWrite
	t.seed, t.seedKnown = cmp.Or(t.Seed, 1+rand.Int64N(math.MaxInt32)), t.Writes() || checks || t.Seed != 0
	if t.Seed == 0 && checks && !t.Writes() {
		err := t.step(func() (err error) {
			if t.leads() {
				t.seed, err = t.files.all[0].FindSeed(t.layout.Sequence(0, backend.Read))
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

func (t *test) settings() results.Settings {
	return results.Settings{
		API: string(cmp.Or(t.opened.API, t.API)), Memory: string(t.Memory), Submit: string(t.Submit),
		IODepth: t.IODepth, StagingDepth: t.StagingDepth, Tasks: t.layout.Tasks, Ranks: t.Group.Size(), Threads: t.Threads,
		File: strings.Join(t.Paths, "@"), FilePerTask: t.FilePerTask,
		TransferSize: t.TransferSize, BlockSize: t.BlockSize, Segments: t.Segments, Random: t.Random, Reorder: t.Reorder,
		ODirect: t.ODirect, Fsync: t.Fsync, Cache: string(t.Cache), Prepare: string(t.Prepare), Existing: t.Existing,
		Pattern: t.Pattern, CheckWrite: t.CheckWrite, CheckRead: t.CheckRead, RequireDirect: t.RequireDirect,
		Iterations: t.Iterations, Deadline: unlessZero(t.Deadline.Seconds()), Duration: unlessZero(t.Duration.Seconds()),
	}
}
