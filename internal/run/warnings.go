package run

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"gdsbench/backend"
	"gdsbench/internal/fault"
	"gdsbench/internal/units"
	"gdsbench/results"
)

// The codes of warnings. Scripts depend on them.
const (
	warnCachedRead   = "cached_read"
	warnCachedWrite  = "cached_write"
	warnSparseRead   = "sparse_read"
	warnCacheUnknown = "cache_unknown"
	warnBuffered     = "buffered"
	warnUnsynced     = "unsynced_write"
	warnUnallocated  = "unallocated"
	warnTooShort     = "too_short"
	warnBounce       = "bounce"
	warnUnverified   = "unverified_path"
	warnUnregistered = "unregistered_buffers"
	warnHostPattern  = "host_pattern"
	warnStraggler    = "straggler"
	warnFewCPUs      = "few_cpus"
	warnSameNode     = "same_node"
	warnUnusedPaths  = "unused_paths"
	warnNoEffect     = "no_effect"
	warnFewerTasks   = "fewer_tasks"
	warnReplaced     = "replaced_file"
	warnNoStatus     = "no_status_file"
	warnPrefill      = "prefill"
	warnSlowPattern  = "slow_pattern"
	warnOutlier      = "outlier"
	warnRateMissed   = "rate_missed"
	warnCompressible = "compressible"
	warnProxy        = "proxy"
	warnSerialProxy  = "serial_proxy"
	warnSharedGPU    = "shared_gpu"
)

const (
	cacheTolerance  = 0.01 // the share of a phase that may miss storage without a warning
	rateTolerance   = 0.95
	shortestSeconds = 1
	stragglerRate   = 2.0 / 3 // of the median task's
)

func shortOf(counted, expected int64) bool {
	return float64(counted) < float64(expected)*(1-cacheTolerance)
}

// scope is the accesses that a notice concerns, as a bit for each.
type scope uint8

const (
	onlyWrites scope = 1 << backend.Write
	onlyReads  scope = 1 << backend.Read
	anyAccess        = onlyWrites | onlyReads
)

// notices are warnings that come from setting up, and so hold for every phase of a test.
type notices struct {
	mu       sync.Mutex
	byAccess [2]warnings
}

func (n *notices) add(concerns scope, code, format string, args ...any) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for access := range n.byAccess {
		if concerns&(1<<access) != 0 {
			n.byAccess[access].add(code, format, args...)
		}
	}
}

func (n *notices) concerning(access backend.Access) warnings {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.byAccess[access])
}

func (n *notices) all() warnings {
	all := warnings{}
	for _, w := range slices.Concat(n.concerning(backend.Write), n.concerning(backend.Read)) {
		all.add(w.Code, "%s", w.Message)
	}
	return all
}

// ofIORsDefaults are the warnings that an ordinary IOR job earns, and that IOR does not give.
var ofIORsDefaults = []string{warnTooShort, warnCachedRead, warnCachedWrite, warnCacheUnknown, warnUnsynced, warnStraggler, warnPrefill, warnCompressible, warnNoEffect}

// fatal applies --warningAsErrors.
func (t *test) fatal(all warnings) error {
	for _, w := range all {
		if t.WarningsAsErrors && (!t.IOR || !slices.Contains(ofIORsDefaults, w.Code)) {
			return fault.New(fault.CheckUnmet, "--warningAsErrors is set, and there is the warning %s", w.Code).Advise("%s", w.Message)
		}
	}
	return nil
}

// warnings has each code once.
type warnings []results.Warning

func (w *warnings) add(code, format string, args ...any) {
	if !slices.ContainsFunc(*w, func(have results.Warning) bool { return have.Code == code }) {
		*w = append(*w, results.Warning{Code: code, Message: strings.TrimSpace(fmt.Sprintf(format, args...))})
	}
}

func warningsOf(p *results.Phase, m *measurement, observed backend.Observation) warnings {
	w := warnings{}
	for i := range m.reports {
		for _, notice := range m.reports[i].Warnings {
			w.add(notice.Code, "%s", notice.Message)
		}
	}
	if p.Status == results.Failed || p.Bytes == 0 {
		return w // there is no figure to doubt
	}
	switch observed.Path {
	case backend.PathBounce:
		w.add(warnBounce, "the library copied the data through host memory, so this is not GPU Direct. %s", observed.Advice)
	case backend.PathMixed:
		w.add(warnBounce, "some of the data went through host memory. %s", observed.Advice)
	case backend.PathUnverified:
		w.add(warnUnverified, "nothing shows that the data went directly. %s", observed.Advice)
	default:
	}
	switch {
	case observed.Path == backend.PathNone:
	case p.Access == backend.Read.String():
		w.doubtRead(p, m)
	default:
		w.doubtWrite(p, m)
	}
	if p.Seconds < shortestSeconds {
		w.add(warnTooShort, "the phase took under a second, so start-up and device caches weigh on it; use --duration 10s or a larger -b")
	} else {
		w.findStraggler(p.Tasks)
	}
	return w
}

func (w *warnings) doubtRead(p *results.Phase, m *measurement) {
	holes := m.total(func(r *report) int64 { return r.HoleBytes })
	if holes > 0 {
		w.add(warnSparseRead, "%s of the read came from holes or unwritten extents, which never reach storage; write the file first (-w, or --prepare write)", share(holes, p.Bytes))
	}
	cached := m.total((*report).cachedBytes)
	switch {
	case cached > 0 && m.any(func(r *report) bool { return r.InMemory }):
		w.add(warnCachedRead, "the file system is in memory, so this is the speed of memory")
	case shortOf(p.Bytes-cached, p.Bytes):
		w.add(warnCachedRead, "%s of the read came from the page cache, not from storage; use --odirect and --cache evict", share(cached, p.Bytes))
	case m.any(func(r *report) bool { return r.StorageBytes == nil && r.Observed.Path != backend.PathDirect }):
		w.add(warnCacheUnknown, "the kernel cannot tell how much of this read reached storage, so a cache may have served it; read more than the caches hold")
	}
}

// cachedBytes is how much of a read was cached before, or is accounted for by neither storage nor a hole.
func (r *report) cachedBytes() (cached int64) {
	// A library that goes directly bypasses the cache even without O_DIRECT.
	if path := r.Observed.Path; path == backend.PathHost || path == backend.PathStaged || path == backend.PathBounce {
		cached = r.CachedBefore
	}
	if r.StorageBytes == nil {
		return cached
	}
	// Holes are estimated from a sample, whose error must not be taken for a cache.
	margin := min(r.HoleBytes, r.bytes()/16)
	return max(cached, r.bytes()-*r.StorageBytes-r.HoleBytes-margin)
}

func (w *warnings) doubtWrite(p *results.Phase, m *measurement) {
	switch {
	case m.any(func(r *report) bool { return r.InMemory }):
		w.add(warnCachedWrite, "the file system is in memory, so this is the speed of memory")
	case p.StorageBytes != nil && shortOf(*p.StorageBytes, p.Bytes):
		w.add(warnCachedWrite, "%s of the write was overwritten in the page cache and never reached storage; use --odirect", share(p.Bytes-*p.StorageBytes, p.Bytes))
	}
	if m.any(func(r *report) bool { return r.Unsynced }) {
		w.add(warnUnsynced, "no fsync ended the write, so some of it may still have been in a cache")
	}
}

func (w *warnings) findStraggler(tasks []results.Task) {
	rate := func(k *results.Task) float64 { return float64(k.Bytes) / k.Seconds }
	byRate := make([]*results.Task, len(tasks))
	for i := range tasks {
		byRate[i] = &tasks[i]
	}
	slices.SortStableFunc(byRate, func(a, b *results.Task) int { return cmp.Compare(rate(a), rate(b)) })
	median := rate(byRate[len(byRate)/2])
	slow := slices.IndexFunc(byRate, func(k *results.Task) bool { return rate(k) >= median*stragglerRate })
	if slow == 0 {
		return
	}
	others := ""
	if slow > 1 {
		others = fmt.Sprintf("; %d of %d tasks were under two thirds of that", slow, len(tasks))
	}
	w.add(warnStraggler, "%s moved %s/s, and the median task %s/s%s", nameTask(byRate[0]), units.Bytes(rate(byRate[0])), units.Bytes(median), others)
}

// findOutliers is IOR's -j.
func (w *warnings) findOutliers(tasks []results.Task, threshold float64) {
	if threshold == 0 {
		return
	}
	var mean float64
	for i := range tasks {
		mean += tasks[i].Seconds / float64(len(tasks))
	}
	distance := func(k results.Task) float64 { return math.Abs(k.Seconds - mean) }
	if far := slices.MaxFunc(tasks, func(a, b results.Task) int { return cmp.Compare(distance(a), distance(b)) }); distance(far) > threshold {
		w.add(warnOutlier, "%s took %.3f s, and the mean is %.3f s", nameTask(&far), far.Seconds, mean)
	}
}

func share(part, whole int64) string {
	percent := 100 * float64(part) / float64(whole)
	if percent < 1 {
		return "under 1%"
	}
	return fmt.Sprintf("%.0f%%", percent)
}
