package run

import (
	"cmp"
	"fmt"
	"runtime"

	"gdsbench/backend"
	"gdsbench/internal/fault"
	"gdsbench/internal/host"
	"gdsbench/internal/units"
)

// setUp finds what it can find wrong, and gets the tasks ready. It changes no test file.
func (t *test) setUp() error {
	if err := cmp.Or(t.CheckTotal(t.layout.Tasks), t.CheckRequireDirect()); err != nil {
		return err
	}
	t.planReaders()
	if !t.FilePerTask && len(t.Paths) > 1 {
		t.notices.add(anyAccess, warnUnusedPaths, "@ separates paths in -o, and without -F only the first is used: %s", t.Paths[0])
	}
	return inOrder(
		func() error { return t.step(t.inspectFiles) },
		func() error { return t.step(t.openBackend) },
		t.decideODirect,
		func() error { return t.step(t.startTasks) },
		// Rings need locked memory too, so buffers take theirs only once all rings exist.
		func() error { return t.step(t.registerBuffers) },
		func() error { return t.step(t.rehearse) },
	)
}

// firstTask is the number of this process's first task.
func (t *test) firstTask() int { return t.Group.Rank() * t.Threads }

func (t *test) planReaders() {
	if !t.Reorder {
		return
	}
	var sameNode int
	if t.sources, sameNode = t.placement.Reordered(); sameNode > 0 {
		t.notices.add(onlyReads, warnSameNode, "-C found no other node for %d of %s, so their data may be in their own node's cache",
			sameNode, units.Plural(t.layout.Tasks, "task"))
	}
}

func (t *test) openBackend() (err error) {
	if t.opened, err = t.Open(&t.Test); err != nil {
		return err
	}
	return cmp.Or(t.checkHostMemory(), t.checkGPUs())
}

// bufferBytes is what one task's slots take.
func (t *test) bufferBytes() float64 {
	return float64(t.Queue().Slots()) * float64(max(t.TransferSize, 4*units.KiB))
}

const lowerBuffers = "Each task has a buffer of -t bytes for every request in flight. Lower -t, --iodepth or --threads."

// Touching more memory than there is would wake the kernel's killer rather than fail.
func (t *test) checkHostMemory() error {
	if t.API.GPUDirect() && t.Memory != backend.HostMemory {
		return nil
	}
	needed := t.bufferBytes() * float64(t.placement.Neighbours(t.firstTask()))
	if available, known := host.AvailableMemory(); known && needed > float64(available) {
		return fault.New(fault.Usage, "the buffers need %s of host memory, and %s is available", units.Bytes(needed), units.Bytes(available)).Advise(lowerBuffers)
	}
	return nil
}

func (t *test) checkGPUs() error {
	gpus := t.opened.GPUs
	if gpus == nil {
		return nil
	}
	for _, index := range t.GPUs {
		if _, err := gpus.Device(index); err != nil {
			return err
		}
	}
	needed := map[int]float64{}
	for i := 0; i < t.Threads && t.Memory != backend.HostMemory; i++ {
		device := gpus.Devices[t.gpuOf(t.firstTask()+i)]
		if needed[device.Index] += t.bufferBytes(); needed[device.Index] > float64(device.Memory) {
			return fault.New(fault.Usage, "the buffers need more than the %s of GPU %d", units.Bytes(device.Memory), device.Index).Advise(lowerBuffers)
		}
	}
	return nil
}

// gpuOf deals GPUs by a task's place on its node. If -F has as many paths as --gpus has entries, the
// GPU follows the path instead, which pairs drives with GPUs.
func (t *test) gpuOf(task int) int {
	switch {
	case len(t.GPUs) == 0:
		return t.placement.Place(task) % len(t.opened.GPUs.Devices)
	case t.FilePerTask && len(t.Paths) == len(t.GPUs):
		return t.GPUs[task%len(t.GPUs)]
	default:
		return t.GPUs[t.placement.Place(task)%len(t.GPUs)]
	}
}

func (t *test) startTasks() error {
	// A task that had to wait for the Go scheduler would measure that instead of the storage.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), t.Threads+1))
	if cpus, bound := host.BoundCPUs(); bound && cpus < t.Threads {
		t.notices.add(anyAccess, warnFewCPUs, "%d tasks share the %s that their process is bound to; try mpirun --bind-to none or srun --cpus-per-task",
			t.Threads, units.Plural(cpus, "CPU"))
	}
	t.crew = newCrew(t.firstTask(), t.Threads)
	return t.crew.each(func(k *task) error {
		if gpus := t.opened.GPUs; gpus != nil {
			if err := k.bind(gpus, t.gpuOf(k.number)); err != nil {
				return t.label(err)
			}
		}
		err := k.equip(t.opened.Backend, t.Queue(), &t.stop)
		if err == nil && k.payload.OnHost != nil {
			t.notices.add(anyAccess, warnHostPattern, "this build has %v, so data was made and checked on the host and copied, which slows writes and -R", k.payload.OnHost)
		}
		return t.label(err)
	})
}

func (t *test) registerBuffers() error {
	return t.crew.each(func(k *task) error {
		if err := k.queue.Register(); err != nil {
			t.notices.add(anyAccess, warnUnregistered, "%v, so requests cost more. %s", err, fault.Remedy(err))
		}
		return nil
	})
}

// label names the backend that an error came from.
func (t *test) label(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", t.opened.API, err)
}
