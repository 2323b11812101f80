package run

import (
	"errors"

	"gdsbench/backend"
	"gdsbench/internal/clock"
	"gdsbench/internal/host"
	"gdsbench/internal/options"
	"gdsbench/internal/target"
)

// prepare makes the files new and lays them out, untimed.
func (t *test) prepare() error {
	t.written = nil
	if t.API == options.Null {
		return nil
	}
	t.logf(1, "preparing files (%s)", t.Prepare)
	// Every old file goes before a new one takes its space.
	err := inOrder(func() error { return t.eachOwner((*target.File).Renew) }, func() error { return t.eachOwner(t.layOut) })
	if err != nil || t.Prepare != options.PrepareWrite {
		return err
	}
	// Under a timed write lies data of another seed, so that a lost write cannot pass a check.
	p := pass{access: backend.Write, seed: t.seed, fsync: true}
	if t.Write && t.ReadPercent == 0 {
		p.seed = -t.seed
	}
	_, err = t.measure(p)
	return err
}

func (t *test) layOut(f *target.File) error {
	if t.Prepare != options.PrepareNone {
		err := f.Allocate(&t.stop)
		switch {
		case !errors.Is(err, target.ErrNoAllocation) && err != nil:
			return err
		case err != nil && t.Prepare == options.PrepareAllocate:
			t.notices.add(onlyWrites, warnUnallocated, "%v, so the timed write also allocated blocks; --prepare write avoids that", err)
		}
	}
	if t.IOR && t.Prepare == options.PrepareNone {
		return nil
	}
	return f.Settle()
}

// evict settles whose data the tasks are about to read, and drops its cached pages.
func (t *test) evict(forCheck bool) error {
	t.planReaders(forCheck)
	if t.Cache == options.Keep || t.API == options.Null {
		return nil
	}
	return t.step(func() error {
		return t.crew.each(func(k *task) error {
			if !t.FilePerTask && k.number != t.firstTask() {
				return nil
			}
			path := t.fileName(t.source(k.number), t.iteration)
			return inOrder(func() error { return t.see(path) }, func() error { return host.Evict(path) })
		})
	})
}

// see checks that a file of another process's is there for this one too.
func (t *test) see(path string) error {
	if t.Group.Size() == 1 || t.API == options.Null {
		return nil
	}
	return target.Visible(path)
}

// nextFiles goes on to the names that -m gives an iteration.
func (t *test) nextFiles() error {
	return inOrder(
		func() error { return t.step(func() error { return t.files.close(false) }) },
		func() error { return t.step(func() error { return t.inspectFiles(t.iteration) }) },
		t.checkSpace,
	)
}

// removeFiles ends an iteration as IOR does.
func (t *test) removeFiles() error {
	start := clock.Now()
	err := t.eachOwner((*target.File).Remove)
	t.result.Removals = append(t.result.Removals, (clock.Now() - start).Seconds())
	return err
}

// eachOwner has one task of the job work on each file.
func (t *test) eachOwner(work func(*target.File) error) error {
	return t.step(func() error {
		return t.crew.each(func(k *task) error {
			if t.owns(k) && !t.fileOf(k).IsDevice() {
				return work(t.fileOf(k))
			}
			return nil
		})
	})
}
