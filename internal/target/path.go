package target

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"gdsbench/internal/fault"
)

// Resolve gives the absolute name of what path leads to, even if that is still to be created.
// It stops at one of this process's descriptors, where names like /dev/stdout lead.
func Resolve(path string) string {
	const maxLinks = 40
	for range maxLinks {
		// filepath.Dir would cancel ".." against a link without following it.
		directory, name := filepath.Split(path)
		resolved, err := filepath.EvalSymlinks(directory + ".")
		if err != nil {
			return path
		}
		if !filepath.IsAbs(resolved) {
			working, _ := unix.Getwd()
			resolved = filepath.Join(working, resolved)
		}
		path = filepath.Join(resolved, name)
		link, err := os.Readlink(path)
		if _, isDescriptor := Descriptor(path); err != nil || isDescriptor {
			break
		}
		if path = link; !filepath.IsAbs(link) {
			path = resolved + "/" + link
		}
	}
	return path
}

// Descriptor gives the number of the descriptor that a result of [Resolve] names.
func Descriptor(resolved string) (fd int, ok bool) {
	number, found := strings.CutPrefix(resolved, fmt.Sprintf("/proc/%d/fd/", os.Getpid()))
	fd, err := strconv.Atoi(number)
	return fd, found && err == nil
}

// Visible checks that this host sees a file which another may just have made.
func Visible(path string) error {
	// Opening the directory makes an NFS client forget that the name was missing.
	if directory, err := os.Open(filepath.Dir(Resolve(path))); err == nil {
		_ = directory.Close()
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return fault.New(fault.Failure, "this host does not see %s", path).
			Advise("Use a file system that all hosts share. On local disks, use -F without -C.")
	}
	return nil
}

// Same reports whether two paths name one file, which need not exist yet.
func Same(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second) || Resolve(a) == Resolve(b)
}
