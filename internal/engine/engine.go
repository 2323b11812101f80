// Package engine drives one task's requests through a queue and times each of them.
// It knows neither MPI nor a vendor.
package engine

import (
	"cmp"
	"errors"
	"sync/atomic"
	"time"

	"gdsbench/backend"
	"gdsbench/internal/clock"
	"gdsbench/internal/fault"
	"gdsbench/internal/histogram"
	"gdsbench/internal/units"
	"gdsbench/internal/workload"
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

// Job is one task's part of a phase.
type Job struct {
	File     backend.File
	Sequence workload.Sequence
	Check    bool
	Fsync    bool
	Repeat   bool          // start the sequence again at its end
	Deadline time.Duration // on [clock.Now]; no request starts after it. 0 is none
}

// Ending says why a job ended.
type Ending uint8

// The endings, from the most to the least ordinary.
const (
	Finished Ending = iota
	TimeUp
	Stopped
)

// Samples is what a job measured.
type Samples struct {
	Latency [2]histogram.Histogram // of completed requests, by access
	Closed  time.Duration          // on [clock.Now]
	Synced  bool
	Ending  Ending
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
	next    int64 // in the sequence
	issuing bool
	failure error // of the first request that failed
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
	e.Samples.Synced, e.Samples.Ending = false, Finished
	e.Completed.Store(0)
	e.next, e.failure = 0, nil
	e.idle = e.idle[:cap(e.idle)]
	for i := range e.idle {
		e.idle[i] = len(e.idle) - 1 - i
	}
}

// Run follows a Reset. It opens the file, moves the data, syncs and closes. Whatever ends it, the
// requests that completed are the first ones of the sequence, unless one of them failed.
func (e *Engine) Run(job Job) error {
	defer func() { e.Samples.Closed = clock.Now() }()
	e.job, e.issuing = job, job.Sequence.Len() > 0
	if err := e.queue.Open(job.File); err != nil {
		return err
	}
	err := e.loop()
	if err = cmp.Or(e.failure, err); err == nil && job.Fsync {
		err = e.sync()
	}
	return cmp.Or(err, e.queue.CloseFile())
}

func (e *Engine) sync() error {
	if e.stop.Load() {
		e.Samples.Ending = Stopped
		return nil
	}
	err := e.queue.Sync()
	e.Samples.Synced = err == nil
	return err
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
	batch, worked := e.batch, e.job.Check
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
		if e.next++; e.next == e.job.Sequence.Len() {
			e.next, e.issuing = 0, e.job.Repeat
		}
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
		e.Samples.Latency[f.Access].Record(int64(latency))
		if e.job.Check && f.Access == backend.Read {
			if err := e.payload.Check(f.Slot, f.Offset); err != nil {
				return err
			}
		}
	}
	e.Completed.Store(e.Samples.Latency[backend.Write].Count + e.Samples.Latency[backend.Read].Count)
	return nil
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
		failure = failure.Advise("Something truncated the file during the run.")
	}
	e.failure = failure
}
