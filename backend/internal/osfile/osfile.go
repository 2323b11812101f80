// Package osfile opens, syncs and closes the file that a queue works on.
package osfile

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"gdsbench/backend"
)

// File is a bare descriptor: an os.File would add a lock and the network poller to every request.
type File struct {
	FD   int
	Path string
}

// Open opens an existing file.
func (f *File) Open(file backend.File) error {
	flags := unix.O_RDONLY | unix.O_CLOEXEC
	if file.Writable {
		flags = unix.O_RDWR | unix.O_CLOEXEC
	}
	if file.Direct {
		flags |= unix.O_DIRECT
	}
	f.Path = file.Path
	return f.do("open", func() (err error) {
		f.FD, err = unix.Open(file.Path, flags, 0)
		return err
	})
}

// Sync is fsync.
func (f *File) Sync() error { return f.do("fsync", func() error { return unix.Fsync(f.FD) }) }

// CloseFile closes the descriptor. Network file systems report late write errors here.
func (f *File) CloseFile() error {
	if err := unix.Close(f.FD); err != nil {
		return fmt.Errorf("cannot close %s: %w", f.Path, err)
	}
	return nil
}

func (f *File) do(verb string, call func() error) error {
	err := call()
	for errors.Is(err, unix.EINTR) {
		err = call()
	}
	if err != nil {
		return fmt.Errorf("cannot %s %s: %w", verb, f.Path, err)
	}
	return nil
}
