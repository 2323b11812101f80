package cli

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// ClaimStdout gives standard output a new descriptor, and points descriptor 1 at standard error.
// cuFile prints errors on descriptor 1, which would corrupt JSON.
func ClaimStdout() *os.File {
	// A closed pipe must be an error like any other, and not end the program before it cleans up.
	signal.Ignore(syscall.SIGPIPE)
	fd, err := unix.FcntlInt(os.Stdout.Fd(), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil || unix.Dup3(unix.Stderr, unix.Stdout, 0) != nil {
		return os.Stdout
	}
	return os.NewFile(uintptr(fd), "standard output")
}
