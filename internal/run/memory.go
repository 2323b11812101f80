package run

import (
	"gdsbench/backend"
	"gdsbench/internal/fault"
	"gdsbench/internal/host"
	"gdsbench/internal/options"
	"gdsbench/internal/units"
)

// bufferBytes is what one task's slots take.
func (t *test) bufferBytes() float64 {
	return float64(t.Queue().Slots()) * float64(max(t.TransferSize, 4*units.KiB))
}

const lowerBuffers = "Each task has a buffer of -t bytes for every request in flight. Lower -t, --iodepth or --threads."

// Touching more memory than there is would wake the kernel's killer rather than fail.
func (t *test) checkHostMemory() error {
	var buffers, list float64
	if t.API == options.POSIX || t.Memory == backend.HostMemory {
		buffers = t.bufferBytes()
	}
	if t.IOR && t.Random {
		list = float64(t.BlockSize/t.TransferSize) * 8
	}
	memory, where := host.OwnMemory(), ""
	if memory.Cgroup != "" {
		where = " within the limit of " + memory.Cgroup
	}
	needed := 0.0
	for _, need := range []struct {
		bytes        float64
		what, remedy string
	}{
		{buffers, "the buffers", lowerBuffers},
		{float64(t.Prefill), "the buffers of --randomPrefill", "Lower it."},
		{list, "the lists of IOR's -z", "Lower -b and raise -s, or drop --ior, without which -z takes no memory."},
		{float64(t.ballastPerTask()), "-M and memoryPerTask", "Lower them."},
	} {
		if needed += need.bytes * float64(t.placement.Neighbours(t.firstTask())); memory.Total > 0 && needed > float64(memory.Available) {
			return fault.New(fault.Usage, "with %s the test needs %s of host memory, and %s is available%s", need.what, units.Bytes(needed), units.Bytes(memory.Available), where).
				Advise("%s", need.remedy)
		}
	}
	return nil
}

// Ballast is memory that is only occupied, to leave less for the page cache.
func (t *test) ballastPerNode() int64 {
	if t.MemoryPerNode.Percent == 0 {
		return t.MemoryPerNode.Bytes
	}
	return t.MemoryPerNode.Bytes + int64(t.MemoryPerNode.Percent/100*float64(host.OwnMemory().Total))
}

func (t *test) ballastPerTask() int64 {
	_, tasksPerNode := t.shape()
	return t.MemoryPerTask + t.ballastPerNode()/int64(tasksPerNode)
}

func (t *test) takeBallast(k *task) (err error) {
	if size := t.ballastPerTask(); size > 0 {
		k.ballast, err = backend.NewBuffers(backend.Config{Memory: backend.HostMemory, TransferSize: int(size), Depth: 1}, nil, false)
	}
	return err
}
