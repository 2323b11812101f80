package host

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// cgroups are the directories whose limits bind a process: its own group's, and those above it.
type cgroups []string

func ownCgroups(controller string) cgroups {
	mounts, _ := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup", "cgroup2"))
	return findCgroups(controller, text("/proc/self/cgroup"), mounts)
}

// findCgroups reads lines of the form "number:controllers:path". Version 2 lists no controllers.
func findCgroups(controller, membership string, mounts []*mountinfo.Info) (found cgroups) {
	has := func(list string) bool { return slices.Contains(strings.Split(list, ","), controller) }
	for line := range strings.Lines(membership) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, path, _ := strings.Cut(rest, ":")
		for _, m := range mounts {
			if controllers == "" && m.FSType == "cgroup2" || has(controllers) && has(m.VFSOptions) {
				found = append(found, lineage(m, path)...)
			}
		}
	}
	return found
}

// lineage stops at the mount's root, which in a container is the container's own group.
func lineage(m *mountinfo.Info, path string) (directories []string) {
	within, err := filepath.Rel(m.Root, path)
	if err != nil || !filepath.IsLocal(within) {
		return nil
	}
	for ; within != "."; within = filepath.Dir(within) {
		directories = append(directories, filepath.Join(m.Mountpoint, within))
	}
	return append(directories, m.Mountpoint)
}

// number reads the first of the files that holds one. "max" is none.
func number(directory string, names ...string) (n int64, found bool) {
	for _, name := range names {
		if n, err := strconv.ParseInt(text(filepath.Join(directory, name)), 10, 64); err == nil {
			return n, true
		}
	}
	return 0, false
}

// confine lowers a machine's memory to what the groups allow.
func (c cgroups) confine(total, available int64) Memory {
	m := Memory{Total: total, Pools: []Pool{{Available: available}}}
	for _, directory := range c {
		var id unix.Stat_t
		limit, limited := number(directory, "memory.max", "memory.limit_in_bytes")
		if !limited || limit >= total || unix.Stat(directory, &id) != nil {
			continue
		}
		// A hierarchy may be mounted twice, as Cilium and Calico do.
		if key := fmt.Sprint(id.Dev, ":", id.Ino); !slices.ContainsFunc(m.Pools, func(p Pool) bool { return p.Key == key }) {
			m.Total = min(m.Total, limit)
			m.Pools = append(m.Pools, Pool{Available: max(limit-occupied(directory), 0), Cgroup: directory, Key: key})
		}
	}
	slices.SortStableFunc(m.Pools, func(a, b Pool) int { return cmp.Compare(a.Available, b.Available) })
	return m
}

// occupied leaves out cached files, names and inodes, which count as used but give way. Version 1
// does not tell the last two from the kernel's other memory.
func occupied(directory string) int64 {
	used, _ := number(directory, "memory.current", "memory.usage_in_bytes")
	kernel, _ := number(directory, "memory.kmem.usage_in_bytes")
	stat := fields(filepath.Join(directory, "memory.stat"))
	files := max(stat["active_file"]+stat["inactive_file"], stat["total_active_file"]+stat["total_inactive_file"])
	return max(used-files-stat["slab_reclaimable"]-kernel, 0)
}

// threads lowers an allowance to what the groups leave.
func (c cgroups) threads(a Allowance) Allowance {
	for _, directory := range c {
		limit, limited := number(directory, "pids.max")
		if used, _ := number(directory, "pids.current"); limited && limit-used < a.Left {
			a = Allowance{Name: filepath.Join(directory, "pids.max"), Limit: limit, Left: limit - used}
		}
	}
	return a
}
