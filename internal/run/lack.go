package run

import (
	"errors"
	"slices"
	"syscall"

	"gdsbench/backend"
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

// refusal tells a library that declines a first transfer from storage that fails it.
func refusal(err error) error {
	errno, fromKernel := errors.AsType[syscall.Errno](err)
	if fromKernel && !slices.Contains([]syscall.Errno{syscall.EINVAL, syscall.EOPNOTSUPP, syscall.ENOSYS}, errno) ||
		errors.Is(err, backend.ErrShort) || errors.Is(err, backend.ErrEndOfFile) || errors.Is(err, backend.ErrNoProgress) {
		return err
	}
	return lacking(err)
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
