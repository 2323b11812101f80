// Package run takes tests through their phases, and puts what they measure in the result document.
//
// Every process of a group runs the same steps in the same order. A step's error is agreed before
// the next begins, so all processes take the same branches and none is left waiting.
package run

import (
	"cmp"
	"context"
	"io"
	"sync/atomic"

	"gdsbench/backend"
	"gdsbench/internal/catalog"
	"gdsbench/internal/group"
	"gdsbench/internal/options"
	"gdsbench/results"
)

// Runner runs a list of tests.
type Runner struct {
	Group    group.Group
	Open     func(*options.Test) (catalog.Opened, error)
	Document *results.Document // complete only at rank 0
	Save     func()            // called at rank 0 before the first phase, and after each
	Loaded   []backend.Library // to be listed beside the backend's
	// Exclusive is set if other copies of this process may have the same files, and nothing else keeps them apart.
	Exclusive bool
	Log       io.Writer

	interrupt context.Context
	stop      atomic.Bool
	current   atomic.Pointer[fileSet]
	phases    int
}

// Run stops at the first error. Cancelling ctx ends the run early, with ctx's cause as its error.
func (r *Runner) Run(ctx context.Context, tests []options.Test) error {
	r.interrupt = ctx
	defer context.AfterFunc(ctx, func() { r.stop.Store(true) })()
	nodes := r.findNodes()
	for i := range tests {
		if err := r.runTest(tests[i], nodes); err != nil {
			return err
		}
	}
	return nil
}

// Abandon applies the file rules at once, for a process that is about to exit with Run unfinished.
func (r *Runner) Abandon() {
	if files := r.current.Load(); files != nil {
		_ = files.close(false)
	}
}

// step does this process's share of some work, and returns once all have done theirs.
func (r *Runner) step(work func() error) error {
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err = work(); err != nil {
			r.stop.Store(true)
		}
	}()
	r.Group.Await(done, &r.stop)
	return group.Agree(r.Group, cmp.Or(err, context.Cause(r.interrupt)))
}

func (r *Runner) leads() bool { return r.Group.Rank() == 0 }
