//go:build abi && rocm

package hipfile

import (
	"testing"
	"unsafe"

	"gdsbench/backend/internal/gpudirect"
	"gdsbench/internal/testenv"
)

func TestABI(t *testing.T) {
	testenv.SDKLibrary(t, "libamdhip64.so") // which hipFile may have no path to
	binder := testenv.SDKLibrary(t, "libhipfile.so.0")
	bind(binder)
	testenv.Must(t, binder.Err("hipFile"))
	if version(binder.Library) == "" {
		t.Error("no version")
	}
	var d gpudirect.Descriptor
	at, is := testenv.Offset, testenv.Equal
	testenv.CheckHeader(t, "hipfile.h", append(testenv.Binds(binder.Bound...),
		is("sizeof(hipFileError_t)", 8), at("hipFileError_t", "hip_drv_err", 4),
		is("sizeof(hipFileDescr_t)", unsafe.Sizeof(d)), at("hipFileDescr_t", "handle.fd", unsafe.Offsetof(d.FD)), at("hipFileDescr_t", "fs_ops", unsafe.Offsetof(d.Ops)),
		is("hipFileHandleTypeOpaqueFD", gpudirect.DescriptorIsFD),
		is("hipFileInternalError", gpudirect.CodeInternal), is("hipFileIOMaxError", 5038+len(codes)),
	)...)
}
