// Package blocking turns a call that moves some bytes into a queue's Submit and Reap.
package blocking

import (
	"errors"
	"syscall"

	"gdsbench/backend"
)

// Transfer moves what is left of a request after its first done bytes, or a part of that.
type Transfer func(r backend.Request, done int) (moved int, err error)

// Queue completes each request within Submit.
type Queue struct {
	buffers  *backend.Buffers
	transfer Transfer
	once     bool
	finished []backend.Completion
}

// New makes a queue over buffers.
func New(config backend.Config, buffers *backend.Buffers, transfer Transfer) Queue {
	return Queue{buffers: buffers, transfer: transfer, once: config.SingleAttempt, finished: make([]backend.Completion, 0, buffers.Slots)}
}

// Buffers implements [backend.Queue].
func (q *Queue) Buffers() *backend.Buffers { return q.buffers }

// Submit implements [backend.Queue].
func (q *Queue) Submit(requests []backend.Request) error {
	for _, r := range requests {
		q.finished = append(q.finished, backend.Completion{Slot: r.Slot, Err: q.complete(r)})
	}
	return nil
}

func (q *Queue) complete(r backend.Request) error {
	for done := 0; done < q.buffers.Size; {
		moved, err := q.transfer(r, done)
		switch {
		case err == nil && moved > 0:
			if done += moved; q.once && done < q.buffers.Size {
				return backend.ErrShort
			}
		case err == nil:
			return backend.Stalled(r.Access)
		case !errors.Is(err, syscall.EINTR):
			return err
		}
	}
	return nil
}

// Reap implements [backend.Queue].
func (q *Queue) Reap(bool) ([]backend.Completion, error) {
	finished := q.finished
	q.finished = finished[:0]
	return finished, nil
}
