package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gdsbench/backend"
	"gdsbench/internal/engine"
	"gdsbench/internal/group"
)

// guarded is crew.each, but gives up on the tasks once a request has been out for --stall-timeout, or
// holds up a proxy after a signal. After a step that used it, all processes must call leaveIfStalled.
func (t *test) guarded(work func(*task) error) error {
	if t.StallTimeout == 0 && t.Submit != backend.Kernel {
		return t.crew.each(work)
	}
	outcome := make(chan error, 1)
	go func() { outcome <- t.crew.each(func(k *task) error { return t.blame(k, work(k)) }) }()
	// Ticks are counted, and not the clock read, so that a suspended job is no stall.
	tick := min(max(cmp.Or(t.StallTimeout, time.Hour)/8, time.Millisecond), time.Second)
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	waits, ticks := make([]engine.Wait, len(t.crew)), make([]time.Duration, len(t.crew))
	var signalled <-chan struct{}
	var proxiesDue <-chan time.Time
	if t.Submit == backend.Kernel {
		signalled = t.interrupt.Done()
	}
	for {
		select {
		case err := <-outcome:
			return err
		case <-signalled:
			signalled, proxiesDue = nil, time.After(proxyGrace)
		case <-proxiesDue:
			if slices.ContainsFunc(t.crew, (*task).awaitsRequest) {
				t.stalled.Store(1)
				return context.Cause(t.interrupt)
			}
		case <-ticker.C:
			if err := t.countTick(waits, ticks, (t.StallTimeout+tick-1)/tick); err != nil {
				return err
			}
		}
	}
}

// A kernel abandons its requests a second after a signal, but a proxy cannot leave the call that it is in.
const proxyGrace = 1500 * time.Millisecond

// countTick adds to the ticks of each task that still waits for the same thing. A limit of 0 is none.
func (t *test) countTick(waits []engine.Wait, ticks []time.Duration, limit time.Duration) error {
	for i, k := range t.crew {
		wait := k.waiting()
		if ticks[i]++; wait != waits[i] {
			waits[i], ticks[i] = wait, 0
		} else if wait.Started != 0 && ticks[i] == limit {
			if err := t.overdue(k, wait); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *task) awaitsRequest() bool {
	wait := k.waiting()
	return wait.Started != 0 && wait.Call == ""
}

func (k *task) waiting() engine.Wait {
	if k.prefiller == nil {
		return k.engine.Waiting()
	}
	return cmp.Or(k.prefiller.Waiting(), k.engine.Waiting())
}

// overdue only mentions a slow open, fsync or close, which may have a whole phase's data to write.
func (t *test) overdue(k *task, wait engine.Wait) error {
	if wait.Call != "" {
		fmt.Fprintf(t.Alarms, "gdsbench: task %d has waited %v for the %s of %s\n", k.number, t.StallTimeout, wait.Call, wait.Path)
		return nil
	}
	return t.blame(k, t.label(engine.RequestFailure(wait.Request, wait.Size, wait.Path, engine.Stall(t.StallTimeout))))
}

// blame names the task of a stall, which a kernel finds for itself.
func (t *test) blame(k *task, err error) error {
	if !errors.Is(err, engine.ErrStalled) {
		return err
	}
	t.stalled.Store(1)
	return fmt.Errorf("task %d: %w", k.number, err)
}

// leaveIfStalled ends the job if a task of any process is stuck. Nothing can wait for such a task, or
// even collect garbage while it is there.
func (t *test) leaveIfStalled(err error) error {
	if err != nil && group.Largest(t.Group, t.stalled.Load()) > 0 {
		t.Stalled(err)
	}
	return err
}
