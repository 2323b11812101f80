package gpudirect

import (
	"structs"
	"unsafe"

	"gdsbench/internal/dl"
)

// Calls are the functions that cuFile and hipFile share, but for their prefix.
type Calls struct {
	DriverOpen, DriverClose          dl.Func
	HandleRegister, HandleDeregister dl.Func
	BufRegister, BufDeregister       dl.Func
	Read, Write                      dl.Func
}

// Bind looks up the shared functions. The libraries name the closing of the driver differently.
func Bind(b *dl.Binder, prefix, driverClose string) Calls {
	return Calls{
		DriverOpen:       b.Need(prefix + "DriverOpen"),
		DriverClose:      b.Need(driverClose),
		HandleRegister:   b.Need(prefix + "HandleRegister"),
		HandleDeregister: b.Need(prefix + "HandleDeregister"),
		BufRegister:      b.Need(prefix + "BufRegister"),
		BufDeregister:    b.Need(prefix + "BufDeregister"),
		Read:             b.Need(prefix + "Read"),
		Write:            b.Need(prefix + "Write"),
	}
}

// Status is CUfileError_t or hipFileError_t: two 32-bit codes, returned in one register.
type Status uintptr

// Code is the library's own error, or 0.
func (s Status) Code() Code { return Code(s) }

func (s Status) driverCode() int32 { return int32(s >> 32) }

// Descriptor is CUfileDescr_t or hipFileDescr_t.
type Descriptor struct {
	_    structs.HostLayout
	Type uint32
	_    uint32
	FD   int32
	_    uint32
	Ops  uintptr
}

// DescriptorIsFD is the Type of a file descriptor.
const DescriptorIsFD = 1

// Stats is CUfileStatsLevel3_t, which hipFile 0.5 adopted.
type Stats struct {
	_    structs.HostLayout
	_    [129]uint64 // the lower levels, whose byte counts are unreliable, and a count of GPUs
	GPUs [16]GPUStats
}

// GPUStats is CUfilePerGpuStats_t.
type GPUStats struct {
	_      structs.HostLayout
	_      [16]byte
	Reads  Counters
	Sparse uint64
	_      [2]uint64
	Writes Counters
	_      [6]uint64
}

// Counters are one direction of a GPU's statistics. All but Bytes count requests, or their chunks.
type Counters struct {
	_                   structs.HostLayout
	Bytes               uint64
	_                   [4]uint64
	P2P, NVFS, POSIX    uint64
	Unaligned, Rerouted uint64
}

// ReadStats calls a GetStatsL3 function. It gives nil if the library has none, or keeps no counts.
func ReadStats(f dl.Func) *Stats {
	// A later release that appends fields must not write past the end.
	roomy := new(struct {
		Stats
		_ [unsafe.Sizeof(Stats{})]byte
	})
	if !f.Found() || Status(f.Call(uintptr(unsafe.Pointer(roomy)))).Code() != 0 {
		return nil
	}
	return &roomy.Stats
}
