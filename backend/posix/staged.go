package posix

import (
	"errors"
	"time"

	"gdsbench/backend"
	"gdsbench/internal/clock"
)

// stagedQueue adds a copy between pinned and GPU memory to each request of a storage queue: after a
// read, and before a write. One slot's copy runs while storage works on the others.
//
// A request's latency is its time in storage plus the time of its copy. It also waits for its turn,
// but that measures the number of staging buffers and nothing about the storage.
type stagedQueue struct {
	backend.Queue // storage
	copier        *copier
	room          int // how many more requests storage may take
	depth         int

	slots    []stagedRequest
	waiting  fifo // for storage
	copying  fifo
	batch    []backend.Request
	finished []backend.Completion
}

type stagedRequest struct {
	backend.Request
	since time.Duration // the start of its present stage
	spent time.Duration // in finished stages
}

func newStagedQueue(storage backend.Queue, depth int) (backend.Queue, error) {
	slots := storage.Buffers().Slots
	copier, err := newCopier(storage.Buffers())
	if err != nil {
		return nil, errors.Join(err, storage.Close())
	}
	return &stagedQueue{
		Queue:    storage,
		copier:   copier,
		room:     depth,
		depth:    depth,
		slots:    make([]stagedRequest, slots),
		waiting:  newFIFO(slots),
		copying:  newFIFO(slots),
		batch:    make([]backend.Request, 0, depth),
		finished: make([]backend.Completion, 0, slots),
	}, nil
}

func (q *stagedQueue) Submit(requests []backend.Request) error {
	for _, r := range requests {
		q.slots[r.Slot] = stagedRequest{Request: r}
		if r.Access == backend.Read {
			q.waiting.push(r.Slot)
		} else if err := q.startCopy(&q.slots[r.Slot]); err != nil {
			return err
		}
	}
	return nil
}

func (q *stagedQueue) Reap(wait bool) ([]backend.Completion, error) {
	q.finished = q.finished[:0]
	for q.waiting.length > 0 || q.copying.length > 0 || q.room < q.depth {
		if err := q.advance(wait); err != nil {
			return nil, err
		}
		if !wait || len(q.finished) > 0 {
			break
		}
	}
	return q.finished, nil
}

// advance moves every request as far as it can go, and sleeps only when none can go further.
func (q *stagedQueue) advance(wait bool) error {
	if err := q.collectCopies(); err != nil {
		return err
	}
	if err := q.feedStorage(); err != nil {
		return err
	}
	if err := q.collectStorage(wait && len(q.finished) == 0 && q.copying.length == 0); err != nil {
		return err
	}
	storageHasWork := q.waiting.length > 0 && q.room > 0
	if wait && len(q.finished) == 0 && q.copying.length > 0 && !storageHasWork {
		return q.copier.wait(q.copying.first())
	}
	return nil
}

func (q *stagedQueue) startCopy(r *stagedRequest) error {
	r.since = clock.Now()
	q.copying.push(r.Slot)
	return q.copier.start(r.Slot, r.Access)
}

func (q *stagedQueue) collectCopies() error {
	for q.copying.length > 0 {
		r := &q.slots[q.copying.first()]
		end, done, err := q.copier.poll(r.Slot)
		if !done || err != nil {
			return err
		}
		q.copying.pop()
		r.spent += max(end-r.since, 0)
		if r.Access == backend.Read {
			q.finish(r, nil)
		} else {
			q.waiting.push(r.Slot)
		}
	}
	return nil
}

func (q *stagedQueue) feedStorage() error {
	if q.waiting.length == 0 || q.room == 0 {
		return nil
	}
	batch := q.batch
	for now := clock.Now(); q.waiting.length > 0 && q.room > 0; q.room-- {
		r := &q.slots[q.waiting.pop()]
		r.since = now
		batch = append(batch, r.Request)
	}
	return q.Queue.Submit(batch)
}

func (q *stagedQueue) collectStorage(wait bool) error {
	completions, err := q.Queue.Reap(wait)
	if err != nil || len(completions) == 0 {
		return err
	}
	q.room += len(completions)
	now := clock.Now()
	for _, c := range completions {
		r := &q.slots[c.Slot]
		r.spent += now - r.since
		if r.Access == backend.Write || c.Err != nil {
			q.finish(r, c.Err)
		} else if err := q.startCopy(r); err != nil {
			return err
		}
	}
	return nil
}

func (q *stagedQueue) finish(r *stagedRequest, err error) {
	q.finished = append(q.finished, backend.Completion{Slot: r.Slot, Err: err, Latency: r.spent})
}

func (q *stagedQueue) Close() error { return errors.Join(q.copier.close(), q.Queue.Close()) }

// fifo is a queue of slots with a fixed capacity.
type fifo struct {
	slots        []int
	head, length int
}

func newFIFO(capacity int) fifo { return fifo{slots: make([]int, capacity)} }

func (f *fifo) first() int { return f.slots[f.head] }

func (f *fifo) push(slot int) {
	f.slots[(f.head+f.length)%len(f.slots)] = slot
	f.length++
}

func (f *fifo) pop() int {
	slot := f.first()
	f.head, f.length = (f.head+1)%len(f.slots), f.length-1
	return slot
}
