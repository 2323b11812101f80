package posix

import (
	"gdsbench/backend"
	"gdsbench/internal/uring"
)

// newKernelQueue gives the best way that this machine has for a GPU's requests to reach a file.
func newKernelQueue(config backend.Config, buffers *backend.Buffers) backend.Queue {
	polled, obstacle := newRingQueue(config, buffers, uring.NewPolled)
	if obstacle == nil {
		return polledQueue{polled}
	}
	if config.Depth > 1 {
		if q, err := newRingQueue(config, buffers, uring.New); err == nil {
			return proxiedQueue{q, obstacle}
		}
	}
	buffers.Window = 1
	return proxiedQueue{newSyncQueue(config, buffers), obstacle}
}

// polledQueue has a ring that the GPU fills and empties, so Submit and Reap are not for use.
type polledQueue struct{ *ringQueue }

// Polled gives the ring, and what its entries need for the buffers as they are registered now.
func (q polledQueue) Polled() (ring *uring.Ring, opcodes [2]uint8, slotsPerBuffer int) {
	return q.ring, q.opcodes, q.slotsPerBuffer
}

type proxiedQueue struct {
	backend.Queue
	obstacle error
}

// Unpolled says why a host thread must pass the GPU's requests on.
func (q proxiedQueue) Unpolled() error { return q.obstacle }
