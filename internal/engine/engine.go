// Package engine drives one task's requests through a queue and times each of them.
// It knows neither MPI nor a vendor.
package engine

import (
	"cmp"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"gdsbench/backend"
	"gdsbench/internal/clock"
	"gdsbench/internal/fault"
	"gdsbench/internal/units"
)

// Payload makes and checks the contents of a queue's slots.
type Payload interface {
	// Fill comes before a write.
	Fill(slot int, offset int64) error
	// Arm comes before a checked read, and makes sure that the slot cannot pass as it is.
	Arm(slot int, offset int64) error
	// Check comes after a checked read. It records wrong data; an error means that it could not look.
	Check(slot int, offset int64) error
}

// Engine runs jobs on one queue, on that queue's thread.
type Engine struct {
	Samples Samples // of the last job
	// Completed counts that job's requests, for other goroutines to watch.
	Completed atomic.Int64

	queue   backend.Queue
	payload Payload
	stop    *atomic.Bool
	flights []flight
	idle    []int
	batch   []backend.Request

	job     Job
	isOpen  bool
	next    int64 // in the sequence
	end     int64 // of the present pass
	ceiling int64 // of the present Move
	issuing bool
	failure error // the first
}

// flight is a request between Submit and Reap.
type flight struct {
	backend.Request
	started time.Duration
}

// New makes an engine. Once stop is set, a job starts no more requests and skips its fsync.
func New(queue backend.Queue, payload Payload, stop *atomic.Bool) *Engine {
	slots := queue.Buffers().Slots
	return &Engine{
		queue: queue, payload: payload, stop: stop,
		flights: make([]flight, slots), idle: make([]int, slots), batch: make([]backend.Request, 0, slots),
	}
}

// Reset clears the samples, which is best kept out of the timing.
func (e *Engine) Reset() {
	e.Samples.Latency[backend.Write].Reset()
	e.Samples.Latency[backend.Read].Reset()
	e.Samples.Stages, e.Samples.Synced, e.Samples.Ending = Stages{}, false, Finished
	e.Completed.Store(0)
	e.next, e.failure = 0, nil
	e.idle = e.idle[:cap(e.idle)]
	for i := range e.idle {
		e.idle[i] = len(e.idle) - 1 - i
	}
}

// Run does a whole job: Open, Move, Sync and Close. Whatever ends it, the requests that completed are
// the first ones of the sequence, unless one of them failed.
func (e *Engine) Run(job Job) error {
	return cmp.Or(e.Open(job), e.Move(Unlimited), e.Sync(), e.Close())
}

// Open follows a Reset. After an error, all stages but Close do nothing.
func (e *Engine) Open(job Job) error {
	e.job, e.end = job, job.Sequence.Len()
	e.Samples.Opening.Start = clock.Now()
	e.failure = e.queue.Open(job.File)
	e.Samples.Opening.End, e.isOpen = clock.Now(), e.failure == nil
	return e.failure
}

// Move goes on with the job, but not beyond request number ceiling.
func (e *Engine) Move(ceiling int64) error {
	e.ceiling = min(ceiling, cmp.Or(e.job.Limit, Unlimited))
	now := clock.Now()
	if e.issuing = e.Samples.Ending == Finished && e.more(now); e.next > 0 {
		e.decide(now)
	}
	return e.timeMoving(e.loop)
}

// CatchUp goes on until count requests are done, whatever the job's deadline and limit.
func (e *Engine) CatchUp(count int64) error {
	e.job.Deadline, e.end, e.ceiling = 0, count, count
	e.issuing = e.Samples.Ending != Stopped && e.more(0)
	return e.timeMoving(e.loop)
}

// Sync does the job's fsync, unless a stop was asked for.
func (e *Engine) Sync() error {
	return e.timeMoving(func() (err error) {
		switch {
		case !e.job.Fsync:
			e.Samples.Synced = e.job.SyncEach
		case e.stop.Load():
			e.Samples.Ending = Stopped
		default:
			err = e.queue.Sync()
			e.Samples.Synced = err == nil
		}
		return err
	})
}

func (e *Engine) timeMoving(work func() error) error {
	e.Samples.Moving.Start = cmp.Or(e.Samples.Moving.Start, clock.Now())
	if e.failure == nil {
		err := work()
		e.failure = cmp.Or(e.failure, err)
	}
	e.Samples.Moving.End = clock.Now()
	return e.failure
}

// Close ends the job, and gives its first error.
func (e *Engine) Close() error {
	e.Samples.Closing.Start = clock.Now()
	if e.isOpen {
		e.isOpen, e.failure = false, cmp.Or(e.failure, e.queue.CloseFile())
	}
	e.Samples.Closing.End = clock.Now()
	return e.failure
}

// Issued is how many requests the job has started.
func (e *Engine) Issued() int64 { return e.next }

// more reports whether another request is due, and starts another pass if one is.
func (e *Engine) more(now time.Duration) bool {
	if e.next == e.end && now < e.job.RepeatUntil {
		e.end += e.job.Sequence.Len()
	}
	return e.next < min(e.end, e.ceiling) && e.job.Sequence.Len() > 0
}

// loop reads the clock once for each batch of completions. That reading also starts the next
// requests, unless data was filled or checked in between.
func (e *Engine) loop() error {
	now := clock.Now()
	for {
		if err := e.issue(now); err != nil {
			return err
		}
		if len(e.idle) == cap(e.idle) {
			return nil
		}
		completions, err := e.queue.Reap(true)
		if err != nil {
			return err
		}
		now = clock.Now()
		if err := e.retire(completions, now); err != nil {
			return err
		}
		e.decide(now)
	}
}

// issue puts every idle slot to work.
func (e *Engine) issue(now time.Duration) error {
	batch, worked := e.batch, e.job.Check || e.job.SyncEach || e.job.Pause > 0 || e.job.Trace != nil
	for e.issuing && len(e.idle) > 0 {
		r := backend.Request{Slot: e.idle[len(e.idle)-1]}
		r.Offset, r.Access = e.job.Sequence.At(e.next)
		var err error
		if r.Access == backend.Write {
			err, worked = e.payload.Fill(r.Slot, r.Offset), true
		} else if e.job.Check {
			err = e.payload.Arm(r.Slot, r.Offset)
		}
		if err != nil {
			return err
		}
		batch, e.idle = append(batch, r), e.idle[:len(e.idle)-1]
		e.next++
		e.issuing = e.more(now)
	}
	if len(batch) == 0 {
		return nil
	}
	if worked {
		now = clock.Now()
	}
	for _, r := range batch {
		e.flights[r.Slot] = flight{r, now}
	}
	return e.queue.Submit(batch)
}

func (e *Engine) retire(completions []backend.Completion, now time.Duration) error {
	for i := range completions {
		c := &completions[i]
		f := &e.flights[c.Slot]
		e.idle = append(e.idle, c.Slot)
		if c.Err != nil {
			e.fail(f.Request, c.Err)
			continue
		}
		latency := c.Latency
		if latency == 0 {
			latency = now - f.started
		}
		if e.job.SyncEach && f.Access == backend.Write {
			started := clock.Now()
			if err := e.queue.Sync(); err != nil {
				e.fail(f.Request, err)
				continue
			}
			latency += clock.Now() - started
		}
		e.Samples.Latency[f.Access].Record(int64(latency))
		if e.job.Trace != nil {
			e.job.Trace(f.started, latency)
		}
		if e.job.Check && f.Access == backend.Read {
			if err := e.payload.Check(f.Slot, f.Offset); err != nil {
				return err
			}
		} else if e.job.Pause > 0 {
			e.pause()
		}
	}
	e.Completed.Store(e.Samples.Latency[backend.Write].Count + e.Samples.Latency[backend.Read].Count)
	return nil
}

// Go's own sleep is no finer than a millisecond.
func (e *Engine) pause() {
	const longest = 50 * time.Millisecond
	for end := clock.Now() + e.job.Pause; !e.stop.Load() && clock.Now() < end; {
		nap := unix.NsecToTimespec(int64(min(end-clock.Now(), longest)))
		_ = unix.Nanosleep(&nap, nil)
	}
}

// decide ends the issuing of requests when time is up or a stop is asked for. Those in flight go on.
func (e *Engine) decide(now time.Duration) {
	switch {
	case !e.issuing:
	case e.stop.Load():
		e.issuing, e.Samples.Ending = false, Stopped
	case e.job.Deadline != 0 && now >= e.job.Deadline:
		e.issuing, e.Samples.Ending = false, TimeUp
	}
}

func (e *Engine) fail(r backend.Request, err error) {
	e.issuing = false
	if e.failure != nil {
		return
	}
	size := units.Bytes(int64(e.queue.Buffers().Size))
	failure := fault.New(fault.StatusOf(err), "cannot %s %s at offset %d of %s: %w", r.Access, size, r.Offset, e.job.File.Path, err)
	if errors.Is(err, backend.ErrEndOfFile) {
		failure = failure.Advise("The file is shorter than the test needs, or something truncated it during the run.")
	}
	e.failure = failure
}
