// Package target applies the rules for test files: what may be written over, and what is removed.
package target

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"gdsbench/internal/fault"
	"gdsbench/internal/host"
	"gdsbench/internal/pattern"
	"gdsbench/internal/units"
)

// Rules are the options that decide a file's fate.
type Rules struct {
	Write        bool
	Existing     bool // -E: neither replace the file nor remove it
	Force        bool
	IOR          bool // any file is replaced, even an empty one, and no header may be added to it
	Headless     bool // the pattern has no header
	Compressible bool // the data may take far less than its size, and no blocks are reserved for it
	OwnDirectory bool // the file's directory is made if it is missing
	Exclusive    bool // refuse the file unless a lock shows that no other run even reads it
}

// Spec is one test file.
type Spec struct {
	Path        string
	Index       int   // in the pattern
	Size        int64 // that the test writes, or needs to read
	Owner       bool  // this process locks, creates and removes it; others only look
	FirstOnNode bool  // this process claims a block device, of which each node has its own
}

// Inspect finds every reason to refuse a file, and changes nothing. Close the result.
func Inspect(spec Spec, rules Rules) (*File, error) {
	f := &File{Spec: spec, rules: rules, real: Resolve(spec.Path)}
	info, err := os.Stat(spec.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f, f.checkMissing()
	case err != nil:
		return f, refuse(err, "cannot use %s", spec.Path)
	case info.Mode().Type() == fs.ModeDevice:
		f.found = info
		return f, f.inspectDevice()
	case !info.Mode().IsRegular():
		return f, notRegular(spec.Path, info.Mode())
	}
	f.found, f.size = info, info.Size()
	if err := f.open(0); err != nil {
		return f, fault.New(fault.Usage, "%w", err)
	}
	if !spec.Owner {
		defer f.Close(true) //nolint:errcheck // it was only read
	}
	if rules.Write {
		return f, f.checkOurs()
	}
	if info.Size() < spec.Size {
		return f, fault.New(fault.Usage, "%s has %d bytes (%s), and the test reads %d (%s)",
			spec.Path, info.Size(), units.Bytes(info.Size()), spec.Size, units.Bytes(spec.Size)).
			Advise("Give the -b, -s, -F and number of tasks that it was written with, or a smaller -b.")
	}
	return f, nil
}

// refuse drops the operation and path that an os error would repeat.
func refuse(err error, format string, args ...any) error {
	return fault.New(fault.Usage, format+": %w", append(args, bare(err))...)
}

func bare(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

func (f *File) checkMissing() error {
	directory := f.Directory()
	if strings.HasSuffix(f.Path, "/") {
		directory = f.Path
	}
	if _, err := os.Stat(directory); err != nil {
		return fault.New(fault.Usage, "cannot use %s: there is no directory %s", f.Path, directory).
			Advise("Create it, or name another place with -o.")
	}
	if !f.rules.Write {
		return fault.New(fault.Usage, "there is no file %s to read", f.Path).
			Advise("Add -w or --prepare write, or write it first with -w -k.")
	}
	if amongDevices(directory) {
		return fault.New(fault.Usage, "there is no device %s", f.Path).Advise("lsblk lists the block devices. No file is created in /dev, which is memory.")
	}
	if err := unix.Access(directory, unix.W_OK|unix.X_OK); err != nil {
		return refuse(err, "cannot create %s", f.Path)
	}
	return nil
}

func amongDevices(directory string) bool {
	return directory == "/dev" || strings.HasPrefix(directory, "/dev/") && host.FileSystemOf(directory).Type == "devtmpfs"
}

func notRegular(path string, mode fs.FileMode) error {
	switch {
	case mode.IsDir():
		return fault.New(fault.Usage, "%s is a directory", path).Advise("Name a file in it: -o %s", filepath.Join(path, "testFile"))
	case mode&fs.ModeCharDevice != 0:
		return fault.New(fault.Usage, "%s is a character device", path).Advise("Name a regular file. To move no data, use -a null.")
	default:
		return fault.New(fault.Usage, "%s is not a regular file", path).Advise("Name a regular file with -o.")
	}
}

// checkOurs looks at both ends, since -E --force can put our data at the start of a user's file.
func (f *File) checkOurs() error {
	size := f.found.Size()
	// IOR replaces a symbolic link and spares its target, so --ior gives no right to that.
	link, _ := os.Readlink(f.Path)
	if f.ours = size == 0 || f.marked(); f.ours || f.rules.Force || f.rules.IOR && (link == "" || f.rules.Existing) {
		return nil
	}
	lastBlock := max(size-pattern.HeaderSize, 0) &^ (pattern.BlockSize - 1)
	head, tail := make([]byte, min(size, pattern.HeaderSize)), make([]byte, min(size, pattern.HeaderSize))
	_, headErr := f.held.ReadAt(head, 0)
	if _, err := f.held.ReadAt(tail, lastBlock); cmp.Or(headErr, err) != nil {
		return refuse(cmp.Or(headErr, err), "cannot read %s", f.Path)
	}
	_, _, tailIsOurs := pattern.Identify(tail)
	unwritten := len(bytes.Trim(tail, "\x00")) == 0
	if f.ours = pattern.Marks(head) && (lastBlock == 0 || tailIsOurs || unwritten); f.ours {
		return nil
	}
	return fault.New(fault.Usage, "%s (%s) holds data that gdsbench did not write", f.Path, units.Bytes(size)).
		Advise("Name another file with -o, only read it with -r, or destroy its contents with --force.")
}
