//go:build abi && rocm

package gpuruntime

import (
	"testing"
	"unsafe"

	"gdsbench/internal/testenv"
)

func TestABIOfHIPsHeader(t *testing.T) {
	binder := testenv.SDKLibrary(t, "libamdhip64.so")
	bindHIP(binder)
	is := testenv.Equal
	testenv.CheckHeader(t, "hip/hip_runtime_api.h", append(testenv.Binds(binder.Bound...),
		is("hipErrorOutOfMemory", codeOutOfMemory), is("hipErrorNoDevice", codeNoDevice), is("hipErrorNotReady", codeNotReady),
		is("hipMemAttachGlobal", managedGlobal), is("hipStreamNonBlocking", streamNonBlocking),
		is("hipHostMallocPortable", hostPortable), is("hipHostRegisterPortable", hostPortable), is("hipHostMallocMapped", hostMapped),
		is("hipDeviceMallocFinegrained", hipFineGrained),
		is("sizeof(hipDeviceProp_tR0600)", unsafe.Sizeof(hipProperties{})),
		testenv.Offset("hipDeviceProp_tR0600", "gcnArchName", unsafe.Offsetof(hipProperties{}.arch)),
		testenv.Offset("hipDeviceProp_tR0600", "multiProcessorCount", unsafe.Offsetof(hipProperties{}.processors)),
	)...)
}
