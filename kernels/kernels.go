// Package kernels holds the GPU code: HIP sources, the objects that `make kernels` builds from
// them, and their launchers.
package kernels

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"gdsbench/gpuruntime"
)

const (
	groupSize = 256 // GROUP_SIZE in device.h
	maxGroups = 4096
)

// The driver compiles PTX for whichever NVIDIA GPU it meets, from the PTX's own target on.
const (
	anyNVIDIA = "ptx"
	oldestSM  = 70
)

// images holds this build's objects by architecture.
var images = map[string][]byte{}

// ErrNoCode means that this build has no kernels for a GPU.
var ErrNoCode = errors.New("no kernels for this GPU")

func load(gpu *gpuruntime.Context, name string) (gpuruntime.Kernel, error) {
	arch := gpu.Device.Arch
	if sm, err := strconv.Atoi(strings.TrimPrefix(arch, "sm_")); err == nil && sm >= oldestSM {
		arch = anyNVIDIA
	}
	image, ok := images[arch]
	if !ok {
		return 0, fmt.Errorf("%w (%s)", ErrNoCode, gpu.Device.Arch)
	}
	kernel, err := gpu.Kernel(image, name)
	if err != nil {
		return 0, fmt.Errorf("cannot load kernel %s on GPU %d (%s): %w", name, gpu.Device.Index, gpu.Device.Arch, err)
	}
	return kernel, nil
}
