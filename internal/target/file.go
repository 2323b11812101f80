package target

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"gdsbench/internal/fault"
	"gdsbench/internal/pattern"
	"gdsbench/internal/units"
)

// File is a test file that passed [Inspect].
type File struct {
	Spec
	rules Rules
	real  string      // where Path leads
	found fs.FileInfo // nil if it did not exist
	size  int64       // as found

	mu      sync.Mutex
	held    *os.File // carries the lock
	scratch string
	ours    bool // what was found is empty, or all gdsbench's
	written bool
	created bool
	filled  bool // it was there, and this run emptied or filled it in place
}

// Directory is where the file lies, behind any links.
// While a directory of its own is still to be made, it is where that will lie.
func (f *File) Directory() string {
	directory := filepath.Dir(f.real)
	if _, err := os.Stat(directory); err != nil && f.rules.OwnDirectory {
		return filepath.Dir(directory)
	}
	return directory
}

// Place is a path on the file's own file system. A container may have a single file mounted.
func (f *File) Place() string {
	if _, err := os.Stat(f.real); err == nil {
		return f.real
	}
	return f.Directory()
}

// Exists reports whether Inspect found the file with at least size bytes.
func (f *File) Exists(size int64) bool { return f.found != nil && f.size >= size }

func (f *File) allocated() int64 {
	if f.found == nil {
		return 0
	}
	stat, _ := f.found.Sys().(*syscall.Stat_t)
	return stat.Blocks * 512
}

func (f *File) open(create int) (err error) {
	flags, lock := os.O_RDONLY, unix.Flock_t{Type: unix.F_RDLCK}
	if f.rules.Write {
		flags, lock.Type = os.O_RDWR, unix.F_WRLCK
	}
	if f.held, err = os.OpenFile(f.real, flags|create, 0o664); err != nil {
		return fmt.Errorf("cannot open %s: %w", f.Path, bare(err))
	}
	if !f.Owner {
		return nil
	}
	// The lock lies far past the data, since SMB enforces locks against our own other descriptors.
	// A file system without locks goes without.
	lock.Start, lock.Len = 1<<62, 1
	err = unix.FcntlFlock(f.held.Fd(), unix.F_OFD_SETLK, &lock)
	if err == nil && f.rules.Exclusive && !f.rules.Write {
		err = unix.Flock(int(f.held.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	}
	switch {
	case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EACCES):
		return f.inUse()
	case err != nil && f.rules.Exclusive:
		return fault.New(fault.Usage, "cannot lock %s against the launcher's other processes: %w", f.Path, err).Advise("Let them use MPI.")
	}
	return nil
}

func (f *File) inUse() error {
	return fault.New(fault.Usage, "%s is in use by another run", f.Path).Advise("Wait for that run, or name another file with -o.")
}

// handle is for slow calls, which must not keep Close waiting. After Close, they fail.
func (f *File) handle() *os.File {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.held
}

func (f *File) control(call func(fd int) error) error {
	raw, err := f.handle().SyscallConn()
	if err != nil {
		return err
	}
	if closed := raw.Control(func(fd uintptr) { err = call(int(fd)) }); closed != nil {
		return closed
	}
	return err
}

func (f *File) release() error {
	if f.held == nil {
		return nil
	}
	err := f.held.Close()
	f.held = nil
	return err
}

// Renew makes the file ready for a write: new, as in IOR, unless -E keeps its contents. A file that
// was found empty keeps its inode, and with it a stripe layout that the user set.
func (f *File) Renew() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.written = true
	switch {
	case f.held == nil && f.rules.OwnDirectory:
		if err := os.Mkdir(filepath.Dir(f.real), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	case f.held == nil:
	case f.rules.Existing:
		return f.stamp()
	case f.filled, f.found != nil && f.found.Size() == 0 && !f.rules.IOR:
		return f.empty()
	case f.remove() != nil:
		// It is a mount point, or lies in a directory that is not ours.
		if err := f.open(0); err != nil {
			return err
		}
		return f.empty()
	}
	err := f.open(os.O_CREATE | os.O_EXCL)
	if f.created = f.held != nil; errors.Is(err, fs.ErrExist) {
		return f.inUse()
	} else if err != nil {
		return err
	}
	return f.stamp()
}

func (f *File) empty() error {
	f.filled = true
	if err := f.held.Truncate(0); err != nil {
		return err
	}
	return f.stamp()
}

// stamp marks an empty file as ours, for the case that no write ever reaches its first block. The
// header has seed 0, which no run uses, so it cannot stand in for a lost write.
func (f *File) stamp() error {
	info, err := f.held.Stat()
	if err != nil || info.Size() > 0 || f.rules.Headless || f.rules.IOR {
		return err
	}
	header := make([]byte, min(f.Size, pattern.HeaderSize))
	pattern.Unique{File: uint32(f.Index)}.Fill(header, 0)
	_, err = f.held.WriteAt(header, 0)
	return err
}

// ErrNoAllocation means that a file got its size, but the file system cannot reserve its blocks.
var ErrNoAllocation = errors.New("the file system has no fallocate")

// Allocate reserves the file's blocks. It gives up early once stop is set.
func (f *File) Allocate(stop *atomic.Bool) error {
	const step = units.GiB
	for done := int64(0); done < f.Size && !stop.Load(); {
		switch err := f.control(func(fd int) error { return unix.Fallocate(fd, 0, done, min(step, f.Size-done)) }); {
		case err == nil:
			done += step
		case errors.Is(err, unix.EOPNOTSUPP):
			return f.extend()
		case !errors.Is(err, unix.EINTR):
			return fmt.Errorf("cannot allocate %s for %s: %w", units.Bytes(f.Size), f.Path, err)
		}
	}
	return nil
}

func (f *File) extend() error {
	info, err := f.handle().Stat()
	if err == nil && info.Size() < f.Size {
		err = f.handle().Truncate(f.Size)
	}
	if err != nil {
		return err
	}
	return ErrNoAllocation
}

// Settle commits the layout, so that the timed phase does not pay for it, and drops the stamp's page.
func (f *File) Settle() error {
	if err := f.handle().Sync(); err != nil {
		return err
	}
	return f.control(func(fd int) error { return unix.Fadvise(fd, 0, int64(os.Getpagesize()), unix.FADV_DONTNEED) })
}

// remove unlinks the file, unless its name has come to stand for something else.
func (f *File) remove() error {
	ours, err := f.held.Stat()
	// NFS would keep a file that is still open under another name. A failure to close concerns data that goes now.
	if _ = f.release(); err != nil {
		return err
	}
	f.created = false
	if now, err := os.Lstat(f.real); err == nil && os.SameFile(now, ours) {
		return os.Remove(f.real)
	}
	return nil
}

// Remove unlinks a file that the run created and has done with. Renew makes it again.
func (f *File) Remove() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.held == nil || !f.created || f.rules.Existing {
		return nil
	}
	return f.remove()
}

// Close ends the run's use of the file. Unless keep or -E is set, a file that the run created goes,
// and one that it filled in place is emptied. It may be called twice, and from any goroutine.
func (f *File) Close(keep bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dropScratch()
	switch {
	case f.held == nil:
	case keep || f.rules.Existing:
		if f.rules.Headless && f.written && (f.created || f.filled || f.ours) {
			f.mark()
		}
	case f.created:
		return f.remove()
	case f.filled:
		return errors.Join(f.held.Truncate(0), f.release())
	}
	return f.release()
}
