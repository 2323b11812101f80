package host

import "golang.org/x/sys/unix"

// RefusePreemptionSignal blocks SIGURG on the calling thread, to which the goroutine must be locked.
// Go preempts a busy thread with it, which would interrupt requests to FUSE and network file systems.
// Without it the goroutine still yields, at its next function call.
func RefusePreemptionSignal() {
	var set unix.Sigset_t
	set.Val[0] = 1 << (unix.SIGURG - 1)
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, &set, nil) // fails only on a bad first argument
}

// BoundCPUs is how many CPUs this process may use, if that is fewer than the machine has.
func BoundCPUs() (cpus int, bound bool) {
	var own unix.CPUSet
	online := parseCPUs(text(string(System) + "/devices/system/cpu/online"))
	if unix.SchedGetaffinity(unix.Getpid(), &own) != nil {
		return 0, false
	}
	return own.Count(), own.Count() < online.Count()
}
