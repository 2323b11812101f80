package gpudirect

import (
	"errors"
	"unsafe"

	"gdsbench/backend"
	"gdsbench/backend/internal/blocking"
	"gdsbench/backend/internal/osfile"
	"gdsbench/gpuruntime"
	"gdsbench/internal/dl"
)

// queue makes one Read or Write call for each request.
type queue struct {
	blocking.Queue
	osfile.File
	library    *Library
	thread     *dl.Thread
	memory     backend.Memory
	base       uintptr
	registered bool
	handle     uintptr
}

func newQueue(library *Library, config backend.Config, gpu *gpuruntime.Context) (backend.Queue, error) {
	buffers, err := backend.NewBuffers(config, gpu, false)
	if err != nil {
		return nil, err
	}
	q := &queue{library: library, thread: dl.NewThread(), memory: config.Memory, base: uintptr(buffers.Device)}
	if config.Memory == backend.HostMemory {
		q.base = dl.Address(buffers.Host)
	}
	q.Queue = blocking.New(config, buffers, q.transfer)
	if config.Submit != backend.Sync {
		return newDeepQueue(q, config)
	}
	return q, nil
}

func (q *queue) Register() error {
	if q.memory == backend.ManagedMemory {
		return nil // neither library can pin it
	}
	status := Status(q.library.Calls.BufRegister.Call(q.base, uintptr(q.Buffers().Total()), 0))
	q.registered = status.Code() == 0
	return q.library.check(status, q.library.Title+" refused to register the buffer", "")
}

func (q *queue) Open(file backend.File) error {
	if err := q.File.Open(file); err != nil {
		return err
	}
	descriptor := Descriptor{Type: DescriptorIsFD, FD: int32(q.FD)}
	status := Status(q.library.Calls.HandleRegister.Call(uintptr(unsafe.Pointer(&q.handle)), uintptr(unsafe.Pointer(&descriptor))))
	if err := q.library.check(status, "cannot register "+file.Path, file.Path); err != nil {
		return errors.Join(err, q.File.CloseFile())
	}
	return nil
}

// The libraries know a registered buffer only by its base, so the slot goes in as an offset.
func (q *queue) transfer(r backend.Request, done int) (int, error) {
	call := q.library.Calls.Write
	if r.Access == backend.Read {
		call = q.library.Calls.Read
	}
	b := q.Buffers()
	moved := int(q.thread.Call(call, q.handle, q.base, uintptr(b.Size-done), uintptr(r.Offset)+uintptr(done), uintptr(r.Slot*b.Stride+done)))
	if moved < 0 {
		return 0, q.library.transferError(moved, q.thread.Errno(), q.Path)
	}
	return moved, nil
}

func (q *queue) CloseFile() error {
	q.library.Calls.HandleDeregister.Call(q.handle)
	return q.File.CloseFile()
}

func (q *queue) Close() error {
	var err error
	if q.registered {
		err = q.library.check(Status(q.library.Calls.BufDeregister.Call(q.base)), "cannot deregister the buffer", "")
	}
	return errors.Join(err, q.Buffers().Close())
}
