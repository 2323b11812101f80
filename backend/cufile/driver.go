package cufile

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"structs"
	"unsafe"

	"gdsbench/backend"
	"gdsbench/backend/internal/gpudirect"
	"gdsbench/internal/dl"
)

const (
	allowVariable = "CUFILE_ALLOW_COMPAT_MODE"
	forceVariable = "CUFILE_FORCE_COMPAT_MODE"

	parameterAllowCompat = 1
	parameterForceCompat = 2
	controlAllowCompat   = 1 << 1
	statsPerGPU          = 3
)

// properties is CUfileDrvProps_t.
type properties struct {
	_       structs.HostLayout
	_       [3]uint64
	_       uint32
	control uint32
	_       [6]uint32
}

// optional holds what older releases lack. Parameters and statistics came with 1.15.
type optional struct {
	version, properties, setBool, getBool, statsLevel, statsStart, stats, setPool dl.Func
}

func bindOptional(find func(string) dl.Func) optional {
	return optional{
		version:    find("cuFileGetVersion"),
		properties: find("cuFileDriverGetProperties"),
		setBool:    find("cuFileSetParameterBool"),
		getBool:    find("cuFileGetParameterBool"),
		statsLevel: find("cuFileSetStatsLevel"),
		statsStart: find("cuFileStatsStart"),
		stats:      find("cuFileGetStatsL3"),
		setPool:    find("cuFileSetParameterPosixPoolSlabArray"),
	}
}

// Driver sets cuFile's policy and reads its counters and its log. The hipfile package uses it too,
// since hipFile's NVIDIA build is a wrapper around cuFile.
type Driver struct {
	requireDirect bool
	log           privateLog
	calls         optional
	bounce        gpudirect.Bounce
}

// NewDriver prepares the environment, and so must come before cuFile is loaded.
func NewDriver(requireDirect bool) *Driver {
	if requireDirect {
		// Neither call can fail with these names.
		_ = os.Setenv(allowVariable, "false")
		_ = os.Unsetenv(forceVariable)
	}
	return &Driver{requireDirect: requireDirect, log: newPrivateLog(), bounce: gpudirect.BounceAllowed}
}

// Attach finds cuFile behind a handle from dlopen, and describes it.
func (d *Driver) Attach(handle uintptr) backend.Library {
	library := dl.Library(handle)
	d.calls = bindOptional(library.Lookup)
	described := backend.Library{Name: search.Title, Path: library.Lookup("cuFileRead").File()}
	var v int32
	if try(d.calls.version, uintptr(unsafe.Pointer(&v))) {
		described.Version = fmt.Sprintf("%d.%d", v/1000, v%1000/10)
	}
	return described
}

// try reports whether an optional function exists and succeeded.
//
//go:uintptrescapes
func try(f dl.Func, args ...uintptr) bool {
	return f.Found() && gpudirect.Status(f.Call(args...)).Code() == 0
}

// Reserve widens the pool of bounce buffers, if so many batch requests at once could empty it: cuFile
// would then wait for ever for a buffer that only the waiting thread can give back. It precedes Start.
func (d *Driver) Reserve(requests int) {
	kib, counts := &[...]uintptr{4, 1024, 16384}, &[...]uintptr{128, 64, 32} // cuFile's defaults
	if uintptr(requests) <= slices.Min(counts[:]) {
		return
	}
	for i := range counts {
		counts[i] += uintptr(requests)
	}
	try(d.calls.setPool, uintptr(unsafe.Pointer(kib)), uintptr(unsafe.Pointer(counts)), uintptr(len(counts)))
}

// Start opens the driver with its counters on. If they cannot be had, the path is unverified.
func (d *Driver) Start(open func() error) error {
	if d.requireDirect {
		try(d.calls.setBool, parameterAllowCompat, 0)
		try(d.calls.setBool, parameterForceCompat, 0)
	}
	try(d.calls.statsLevel, statsPerGPU)
	if err := open(); err != nil {
		return err
	}
	try(d.calls.statsStart)

	// cufile.json has a say too, so the policy is read back.
	var forced bool
	p := new([4]properties) // with room for a later release's fields
	try(d.calls.getBool, parameterForceCompat, uintptr(unsafe.Pointer(&forced)))
	switch {
	case forced || strings.EqualFold(os.Getenv(forceVariable), "true"):
		d.bounce = gpudirect.BounceForced
	case try(d.calls.properties, uintptr(unsafe.Pointer(p))) && p[0].control&controlAllowCompat == 0:
		d.bounce = gpudirect.BounceForbidden
	}
	return nil
}

// Policy is how cuFile turned out to be set up.
func (d *Driver) Policy() gpudirect.Policy {
	return gpudirect.Policy{Bounce: d.bounce, Uncounted: "cuFile counts its paths from 1.15 (CUDA 13.0) on."}
}

// Stats reads the counters.
func (d *Driver) Stats() *gpudirect.Stats { return gpudirect.ReadStats(d.calls.stats) }

// Close drops the log.
func (d *Driver) Close() error { return d.log.close() }
