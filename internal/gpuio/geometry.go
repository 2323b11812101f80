package gpuio

import (
	"cmp"
	"os"
	"slices"
	"strconv"

	"gdsbench/gpuruntime"
	"gdsbench/internal/fault"
	"gdsbench/internal/units"
)

// Level says which GPU threads make a team, and so share each request.
type Level string

// The levels.
const (
	Thread Level = "thread"
	Warp   Level = "warp"
	Block  Level = "block"
	Grid   Level = "grid"
)

// Levels are in the order of their numbers in io_queue.h.
var Levels = []Level{Thread, Warp, Block, Grid}

// Streams that share a hardware queue can wait for each other, and behind a resident kernel that is for ever.
const mostQueues = 32

var queueSettings = map[gpuruntime.Vendor]struct {
	variable string
	fallback int
}{gpuruntime.NVIDIA: {"CUDA_DEVICE_MAX_CONNECTIONS", 8}, gpuruntime.AMD: {"GPU_MAX_HW_QUEUES", 4}}

// AskForHardwareQueues must come before a runtime starts. A user's own setting stays.
func AskForHardwareQueues() {
	for _, s := range queueSettings {
		if os.Getenv(s.variable) == "" {
			_ = os.Setenv(s.variable, strconv.Itoa(mostQueues)) // cannot fail with these names
		}
	}
}

// LargestTransfer keeps a team's copy of one transfer short enough for a prompt stop.
func (l Level) LargestTransfer() int64 {
	return map[Level]int64{Thread: units.MiB, Warp: 32 * units.MiB, Block: 256 * units.MiB, Grid: units.GiB}[l]
}

// shape settles the groups that hold the teams. Group 0, which serves the ring, comes on top.
func (s *setup) shape(level Level, warpSize int) {
	const gridShare, fewestInGrid, mostInGrid = 64 * units.KiB, 2, 16
	s.level = slices.Index(Levels, level)
	teamSize := map[Level]int{Thread: 1, Warp: warpSize, Block: groupSize}[level]
	if s.groups = (s.teams*teamSize + groupSize - 1) / groupSize; level == Grid {
		s.groups = min(max(s.size/gridShare, fewestInGrid), mostInGrid)
	}
}

// checkResident refuses groups that would have to wait for others to end, which in turn wait for them.
// A library's own copies need room too.
func checkResident(gpu *gpuruntime.Context, kernel gpuruntime.Kernel, groups, peers int, withLibrary bool) error {
	setting := queueSettings[gpu.Runtime.Vendor]
	queues, _ := strconv.Atoi(os.Getenv(setting.variable))
	queues = min(cmp.Or(max(queues, 0), setting.fallback), mostQueues)
	room, err := gpu.ResidentGroups(kernel, groupSize)
	if withLibrary {
		queues, room = queues/2, room*3/4
	}
	switch {
	case err != nil:
		return err
	case peers > queues:
		return fault.New(fault.Usage, "%s would each keep a kernel running on GPU %d, and the limit is %d", units.Plural(peers, "task"), gpu.Device.Index, queues).
			Advise("Lower --threads, and raise --iodepth instead. The limit follows %s, up to %d, and is halved beside a library.", setting.variable, mostQueues)
	case groups*peers > room:
		return fault.New(fault.Usage, "the kernels of %s need %d blocks resident at once, and GPU %d has room for %d", units.Plural(peers, "task"), groups*peers, gpu.Device.Index, room).
			Advise("Lower --iodepth or --threads, or use a --level with fewer threads for each request.")
	}
	return nil
}
