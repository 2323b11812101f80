package gpudirect

import (
	"fmt"

	"gdsbench/backend"
	"gdsbench/internal/units"
)

// Bounce says whether a library may fall back to host memory.
type Bounce string

// The settings, as they appear in evidence.
const (
	BounceAllowed   Bounce = "allowed"
	BounceForbidden Bounce = "forbidden"
	BounceForced    Bounce = "forced"
)

// Policy is how a library is set up.
type Policy struct {
	Bounce Bounce
	// Strict is set if forbidding a bounce really rules it out. In cuFile it does not.
	Strict bool
	// Unchecked is set if the library was told to try its direct path on any file system, where
	// the kernel may then copy without saying so.
	Unchecked bool
	// Uncounted says how to get evidence from a library without counters.
	Uncounted string
}

// tally is one direction of the counters, over all GPUs.
type tally struct {
	bytes, p2p, nvfs, posix int64
	irregular               int64 // unaligned, rerouted or sparse: part of these passes through the host
	batched                 int64 // direct batch requests
}

func sum(stats *Stats, access backend.Access) (t tally) {
	// hipFile indexes the slots by ordinal, so its count of GPUs does not bound them.
	for i := range stats.GPUs {
		gpu := &stats.GPUs[i]
		c := gpu.Writes
		if access == backend.Read {
			c = gpu.Reads
			t.irregular += int64(gpu.Sparse)
		}
		t.bytes += int64(c.Bytes)
		t.p2p += int64(c.P2P)
		t.nvfs += int64(c.NVFS)
		t.posix += int64(c.POSIX)
		t.irregular += int64(c.Unaligned + c.Rerouted)
	}
	b := &stats.Batches
	if t.bytes += int64(b.WrittenBytes); access == backend.Read {
		t.bytes += int64(b.ReadBytes - b.WrittenBytes)
	}
	t.nvfs, t.p2p, t.batched = t.nvfs+int64(b.NVFS.OK), t.p2p+int64(b.P2P.OK), int64(b.NVFS.OK+b.P2P.OK)
	// cuFile counts a batch as mixed even where all of it bounces.
	t.posix += int64(b.POSIXQueued.OK + b.AIO.OK + b.IOUring.OK + b.Mixed.OK)
	return t
}

func (t tally) minus(u tally) tally {
	return tally{t.bytes - u.bytes, t.p2p - u.p2p, t.nvfs - u.nvfs, t.posix - u.posix, t.irregular - u.irregular, t.batched - u.batched}
}

// facts is all that is known about one direction of a phase.
type facts struct {
	title    string
	memory   backend.Memory
	policy   Policy
	access   backend.Access
	bytes    int64 // completed
	submit   backend.Submit
	requests int64
	immature bool
	counted  *tally // nil without counters
}

// judge takes the first rule that fits. A call that succeeds proves nothing by itself.
func (f facts) judge() backend.Observation {
	if f.memory == backend.HostMemory {
		return backend.Observation{Path: backend.PathHost, Evidence: "the buffers are in host memory"}
	}
	var t tally
	if f.counted != nil {
		t = *f.counted
	}
	direct := t.nvfs + t.p2p
	o := backend.Observation{Path: backend.PathUnverified, Evidence: f.evidence()}
	switch {
	case f.memory == backend.ManagedMemory:
		o.Path, o.Advice = backend.PathBounce, "Managed memory always bounces: use --memory gpu."
		o.Evidence = "the buffers are managed memory; " + o.Evidence
	case f.policy.Bounce == BounceForced:
		o.Path, o.Advice = backend.PathBounce, f.title+" is set to bounce always: turn off its FORCE_COMPAT_MODE."
	case f.immature && f.submit == backend.Stream:
		o.Path, o.Advice = backend.PathBounce, "hipFile before 0.5 bounces every stream request: use --submit sync."
	case t.posix > 0 && direct == 0:
		o.Path = backend.PathBounce
	case t.posix > 0:
		o.Path = backend.PathMixed
	case f.policy.Unchecked:
		o.Evidence += "; its file system check is off"
		o.Advice = "Unset HIPFILE_UNSUPPORTED_FILE_SYSTEMS, with which a direct call may still be copied."
	case direct > 0 && t.irregular > 0:
		o.Path, o.Advice = backend.PathMixed, "Use a -t that is a multiple of 4k, a file without holes, and a GPU near the storage."
	case direct > 0 && t.bytes >= f.bytes, t.batched > 0 && t.batched >= f.requests:
		o.Path = backend.PathDirect
	case f.counted == nil && f.policy.Strict && f.policy.Bounce == BounceForbidden && f.bytes > 0:
		o.Path = backend.PathDirect
		o.Evidence += ", and it enforces that"
	case f.counted == nil:
		o.Advice = f.policy.Uncounted
	default:
		o.Advice = "The library's counters do not cover the " + units.Bytes(f.bytes) + " that it moved."
	}
	return o
}

func (f facts) evidence() string {
	policy := "; bounce is " + string(f.policy.Bounce)
	t := f.counted
	if t == nil {
		return f.title + " keeps no counters" + policy
	}
	text := fmt.Sprintf("%s counted %s in %d posix, %d nvfs and %d p2p %ss", f.title, units.Bytes(t.bytes), t.posix, t.nvfs, t.p2p, f.access)
	if t.bytes == 0 {
		text = fmt.Sprintf("%s counted %d posix, %d nvfs and %d p2p requests", f.title, t.posix, t.nvfs, t.p2p)
	}
	if t.irregular > 0 {
		text += fmt.Sprintf(", %d of them unaligned, rerouted or sparse", t.irregular)
	}
	if f.submit == backend.Queued && t.posix+t.nvfs+t.p2p > f.requests {
		text += fmt.Sprintf("; the phase completed %s, but batch counts may include repeats and the other direction", units.Plural(f.requests, f.access.String()))
	}
	return text + policy
}
