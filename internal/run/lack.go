package run

import (
	"errors"
	"strings"
	"syscall"

	"gdsbench/internal/fault"
	"gdsbench/internal/group"
)

// lack is an error which says that a test cannot exist here, and not that something broke.
// A sweep skips such a test.
type lack struct{ error }

func (l lack) Unwrap() error { return l.error }

func lacking(err error) error {
	if err == nil || fault.StatusOf(err) == fault.CheckUnmet {
		return err
	}
	return lack{err}
}

// refusedFile tells a library that declines a file from a kernel that cannot open it.
func refusedFile(err error) error {
	if _, fromKernel := errors.AsType[syscall.Errno](err); fromKernel {
		return err
	}
	return lacking(err)
}

// refusedTransfer tells a library that declines a first transfer from storage that fails it. The
// kernel's and the libraries' errors have these words in common, and no type.
func refusedTransfer(err error) error {
	if err != nil && (strings.Contains(err.Error(), "not supported") || strings.Contains(err.Error(), "invalid argument")) {
		return lacking(err)
	}
	return err
}

// attempt is a step of the set-up. The kind of its error is noted here, since only the text crosses to other processes.
func (t *test) attempt(work func() error) error {
	return t.step(func() error {
		err := work()
		_, isLack := errors.AsType[lack](err)
		t.broken = err != nil && !isLack
		return err
	})
}

// onlyLacks reports whether the set-up's error was a lack at every process that had one.
func (t *test) onlyLacks(err error) bool {
	var broken int64
	if t.broken || fault.StatusOf(err).Interrupted() {
		broken = 1
	}
	return group.Largest(t.Group, broken) == 0
}
