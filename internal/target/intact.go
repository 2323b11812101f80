package target

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"gdsbench/internal/fault"
)

const leaveAlone = "Something else changed it, such as a cleaning job or a run on a file system without locks. Give this run a path of its own."

// CheckName fails if the file's name no longer leads to the file that the run holds. Requests to a
// file without a name go on succeeding, and those that open the name again would reach a stranger's data.
func (f *File) CheckName() error {
	held := f.handle()
	if held == nil || f.IsDevice() {
		return nil
	}
	now, err := os.Stat(f.Path)
	ours, heldErr := held.Stat()
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, unix.ESTALE):
		return fault.New(fault.Failure, "%s was removed during the run", f.Path).Advise(leaveAlone)
	case errors.Is(heldErr, unix.ESTALE), err == nil && heldErr == nil && !os.SameFile(now, ours):
		return fault.New(fault.Failure, "%s was replaced during the run", f.Path).Advise(leaveAlone)
	}
	return nil
}

// Remains is what a file must have after a pass.
type Remains struct {
	Size    int64
	Offsets []int64 // that hold data
	Whole   bool    // every offset below Size does
}

// Check fails if the file at path was truncated: it is then too short, or later writes have left a
// hole. It reads only to confirm a loss, since sizes lag and holes are misreported on some file systems.
func (r Remains) Check(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fault.New(fault.Failure, "cannot open %s: %w", path, bare(err))
	}
	defer file.Close()
	var stat unix.Stat_t
	if unix.Fstat(int(file.Fd()), &stat) != nil {
		return nil
	}
	if stat.Size < r.Size && endsBefore(file, r.Size) {
		return fault.New(fault.Failure, "%s was truncated during the run: it ends at offset %d, and had data up to %d", path, stat.Size, r.Size).Advise(leaveAlone)
	}
	if stat.Blocks*512 >= stat.Size {
		return nil
	}
	if offset, found := r.firstHole(int(file.Fd())); found && isBlank(file, offset) {
		return fault.New(fault.Failure, "%s was truncated during the run: the data written at offset %d is gone", path, offset).Advise(leaveAlone)
	}
	return nil
}

func (r Remains) firstHole(fd int) (offset int64, found bool) {
	if r.Whole {
		offset, err := unix.Seek(fd, 0, unix.SEEK_HOLE)
		return offset, err == nil && offset < r.Size
	}
	for _, offset := range r.Offsets {
		if data, err := unix.Seek(fd, offset, unix.SEEK_DATA); errors.Is(err, unix.ENXIO) || err == nil && data > offset {
			return offset, true
		}
	}
	return 0, false
}

func endsBefore(file *os.File, size int64) bool {
	_, err := file.ReadAt(make([]byte, 1), size-1)
	return errors.Is(err, io.EOF)
}

// isBlank reports whether the file ends at offset, or has more zeros there than any pattern does.
func isBlank(file *os.File, offset int64) bool {
	data := make([]byte, 512)
	n, err := file.ReadAt(data, offset)
	return (err == nil || errors.Is(err, io.EOF)) && !slices.ContainsFunc(data[:n], func(b byte) bool { return b != 0 })
}
