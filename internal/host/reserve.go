package host

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"gdsbench/internal/fault"
)

// Go's runtime ends the program with a stack trace if it is refused a thread, or a descriptor for its
// poller. So it must be known beforehand that they can be had.

// ReservePoller starts the runtime's poller. It must come before any file is opened or timer set.
func ReservePoller() error {
	const needed = 3 // epoll, an eventfd, and one file
	if err := Descriptors(needed).Check(needed, "open files", "Raise it."); err != nil {
		return err
	}
	time.AfterFunc(time.Hour, func() {}).Stop()
	return nil
}

// Check refuses a need for more than is left.
func (a Allowance) Check(needed int64, what, remedy string) error {
	if needed <= a.Left {
		return nil
	}
	return fault.New(fault.Usage, "the run needs %d more %s, and the limit of %d (%s) leaves %d", needed, what, a.Limit, a.Name, max(a.Left, 0)).Advise("%s", remedy)
}

// Crowd is the threads of a test on this host.
type Crowd struct {
	Processes int
	Tasks     int // of each process
	// The kernel's threads for a task's io_uring: it cannot do without some, and may start more.
	FewestHelpers, MostHelpers int
}

// The runtime's monitor, signal and template threads, and goroutines in system calls.
const runtimeThreads = 8

// ReserveThreads refuses a crowd that the limits on threads cannot hold. If they barely can, the runtime
// takes its threads now, before io_uring's workers or other processes do.
func ReserveThreads(c Crowd) error {
	// A collection starts a thread for each processor.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	running := goThreads()
	more := func(processors, helpers int) int64 {
		return int64(c.Processes) * int64(max(runtimeThreads+processors-running, 0)+c.Tasks*(1+helpers))
	}
	fewest := max(c.Tasks+1, 2)
	ample := more(max(runtime.GOMAXPROCS(0), fewest), c.MostHelpers)
	allowance := Threads(ample)
	if allowance.Left >= ample {
		return nil
	}
	runtime.GOMAXPROCS(2)
	if err := allowance.Check(more(fewest, c.FewestHelpers), "threads", "Raise it, or lower --threads or the ranks on each host."); err != nil {
		return err
	}
	growTo(runtimeThreads + fewest + c.Tasks)
	runtime.GOMAXPROCS(fewest)
	return nil
}

func goThreads() int {
	sample := []metrics.Sample{{Name: "/sched/threads/total:threads"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}

// growTo leaves the runtime with so many threads. It keeps idle ones for ever.
func growTo(threads int) {
	var ended sync.WaitGroup
	locked, release := make(chan struct{}), make(chan struct{})
	for goThreads() < threads {
		ended.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked <- struct{}{}
			<-release
		})
		<-locked
	}
	close(release)
	ended.Wait()
}
