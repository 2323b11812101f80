package posix

import (
	"golang.org/x/sys/unix"

	"gdsbench/backend"
	"gdsbench/backend/internal/blocking"
	"gdsbench/backend/internal/osfile"
)

// syncQueue makes one pread or pwrite for each request.
type syncQueue struct {
	blocking.Queue
	osfile.File
}

func newSyncQueue(buffers *backend.Buffers) *syncQueue {
	q := &syncQueue{}
	q.Queue = blocking.New(buffers, func(r backend.Request, done int) (int, error) {
		if r.Access == backend.Read {
			return unix.Pread(q.FD, buffers.HostSlot(r.Slot)[done:], r.Offset+int64(done))
		}
		return unix.Pwrite(q.FD, buffers.HostSlot(r.Slot)[done:], r.Offset+int64(done))
	})
	return q
}

func (*syncQueue) Register() error { return nil }
func (q *syncQueue) Close() error  { return q.Buffers().Close() }
