package posix

import (
	"golang.org/x/sys/unix"

	"gdsbench/backend"
	"gdsbench/backend/internal/blocking"
	"gdsbench/backend/internal/osfile"
	"gdsbench/internal/dl"
)

var calls = [2]uintptr{backend.Write: unix.SYS_PWRITE64, backend.Read: unix.SYS_PREAD64}

// syncQueue makes one pread or pwrite for each request.
//
// The calls bypass Go's scheduler, whose monitor would otherwise wake thousands of times a second.
// A blocked task therefore holds one of GOMAXPROCS, and would hold up a garbage collection.
type syncQueue struct {
	blocking.Queue
	osfile.File
}

func newSyncQueue(buffers *backend.Buffers) *syncQueue {
	q := &syncQueue{}
	q.Queue = blocking.New(buffers, func(r backend.Request, done int) (int, error) {
		data := buffers.HostSlot(r.Slot)[done:]
		moved, _, errno := unix.RawSyscall6(calls[r.Access], uintptr(q.FD), dl.Address(data), uintptr(len(data)), uintptr(r.Offset)+uintptr(done), 0, 0)
		if errno != 0 {
			return 0, errno
		}
		return int(moved), nil
	})
	return q
}

func (*syncQueue) Register() error { return nil }
func (q *syncQueue) Close() error  { return q.Buffers().Close() }
