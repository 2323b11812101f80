package run

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"gdsbench/backend"
	"gdsbench/internal/fault"
	"gdsbench/internal/group"
	"gdsbench/internal/host"
	"gdsbench/internal/options"
	"gdsbench/internal/target"
)

// fileSet is the files that this process's tasks write, or read in a test that does not write.
type fileSet struct {
	keep bool

	mu     sync.Mutex // against Abandon
	all    []*target.File
	mounts map[uint64]host.FileSystem // by device
}

func (s *fileSet) add(f *target.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = append(s.all, f)
}

// perDirectory gives one file of each directory.
func (s *fileSet) perDirectory() []*target.File {
	return union(nil, s.all, (*target.File).Directory)
}

// fileSystem finds the mount that holds path, reading the mount table once for each device.
func (s *fileSet) fileSystem(path string) host.FileSystem {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return host.FileSystem{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.mounts[stat.Dev]; !known {
		s.mounts[stat.Dev] = host.FileSystemOf(path)
	}
	return s.mounts[stat.Dev]
}

func (s *fileSet) fileSystems() (list []host.FileSystem) {
	for _, f := range s.perDirectory() {
		if fs := s.fileSystem(f.Place()); fs.Type != "" {
			list = append(list, fs)
		}
	}
	return list
}

func (s *fileSet) close(keep bool) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.all {
		err = cmp.Or(err, f.Close(keep || s.keep))
	}
	return err
}

// fileOf is the file that a task of this process writes.
func (t *test) fileOf(k *task) *target.File {
	return t.files.all[(k.number-t.firstTask())%len(t.files.all)]
}

func (t *test) inspectFiles() error {
	count := 1
	switch {
	case t.API == options.Null:
		return nil
	case t.FilePerTask:
		count = t.Threads
	}
	for task := t.firstTask(); task < t.firstTask()+count; task++ {
		spec := target.Spec{Path: t.layout.FileName(t.Paths, task), Index: t.layout.FileIndex(task), Size: t.layout.FileSize(), Owner: t.FilePerTask || t.leads()}
		f, err := target.Inspect(spec, target.Rules{Write: t.Writes(), Existing: t.Existing, Force: t.Force, Exclusive: t.Exclusive})
		t.files.add(f)
		if slices.ContainsFunc(t.Reserved, f.Is) {
			return fault.New(fault.Usage, "the result would replace the test file %s", f.Path).Advise("Give --json and --csv files of their own.")
		}
		if err != nil {
			return err
		}
	}
	if !t.Writes() || t.Prepare == options.PrepareNone && t.Deadline > 0 {
		return nil
	}
	return target.CheckSpace(t.files.all)
}

// decideODirect turns O_DIRECT off for the whole job if any file cannot have it and nobody asked for it.
func (t *test) decideODirect() error {
	if t.API == options.Null {
		t.ODirect = false
	}
	if !t.ODirect {
		return nil
	}
	var refused int64
	err := t.step(func() error {
		for _, f := range t.files.perDirectory() {
			obstacle, err := t.obstacleToODirect(f)
			if err != nil || obstacle != nil && t.ODirectAsked {
				return cmp.Or(err, obstacle)
			}
			if obstacle != nil {
				refused = 1
				t.notices.add(anyAccess, warnBuffered, "%v, so the page cache was used", obstacle)
			}
		}
		return nil
	})
	t.ODirect = group.Largest(t.Group, refused) == 0
	return err
}

func (t *test) obstacleToODirect(f *target.File) (obstacle, err error) {
	if !f.Owner {
		return nil, nil
	}
	alignment, err := f.DirectAlignment()
	switch {
	case err != nil:
		return nil, err
	case alignment == 0:
		return fault.New(fault.Usage, "the %s file system of %s has no O_DIRECT", t.files.fileSystem(f.Place()).Type, f.Path).
			Advise("Go through the page cache with --odirect=false, or choose another file system."), nil
	case t.TransferSize%alignment != 0:
		return options.Misaligned(t.TransferSize, alignment), nil
	}
	return nil, nil
}

// prepare makes the files new and lays them out, untimed.
func (t *test) prepare() error {
	t.written = nil
	if t.API == options.Null {
		return nil
	}
	t.logf(1, "preparing files (%s)", t.Prepare)
	err := t.step(func() error {
		return t.crew.each(func(k *task) error {
			if f := t.fileOf(k); f.Owner && (t.FilePerTask || k.number == 0) {
				return t.layOut(f)
			}
			return nil
		})
	})
	if err != nil || t.Prepare != options.PrepareWrite {
		return err
	}
	// Under a timed write lies data of another seed, so that a lost write cannot pass a check.
	p := pass{access: backend.Write, seed: t.seed, fsync: true}
	if t.Write {
		p.seed = -t.seed
	}
	_, err = t.measure(p)
	return err
}

func (t *test) layOut(f *target.File) error {
	if err := f.Renew(); err != nil {
		return err
	}
	if t.Prepare != options.PrepareNone {
		err := f.Allocate(&t.stop)
		switch {
		case !errors.Is(err, target.ErrNoAllocation) && err != nil:
			return err
		case err != nil && t.Prepare == options.PrepareAllocate:
			t.notices.add(onlyWrites, warnUnallocated, "%v, so the timed write also allocated blocks; --prepare write avoids that", err)
		}
	}
	return f.Settle()
}

// evict drops the cached pages of the files that this process is about to read.
func (t *test) evict() error {
	if t.Cache == options.Keep || t.API == options.Null {
		return nil
	}
	return t.step(func() error {
		return t.crew.each(func(k *task) error {
			if !t.FilePerTask && k.number != t.firstTask() {
				return nil
			}
			path := t.layout.FileName(t.Paths, t.source(k.number))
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
