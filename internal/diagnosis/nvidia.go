package diagnosis

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gdsbench/internal/sysfs"
)

// nvfsHook ends the name of the function that a storage driver exports for nvidia-fs.
const nvfsHook = "_register_nvfs_dma_ops"

var driverVersion = regexp.MustCompile(`\d+\.\d+(\.\d+)?`)

func (m *Machine) nvidiaDriver() Findings {
	banner := m.Root.Field("proc/driver/nvidia/version", "NVRM version:")
	version := cmp.Or(m.Root.Text("sys/module/nvidia/version"), driverVersion.FindString(banner))
	switch {
	case version == "":
		return Findings{Driver.Is(Suspect, "The kernel shows no NVIDIA driver.").Advise("Install the driver's open kernel modules, and check with nvidia-smi.")}
	case banner == "":
		return Findings{Driver.Is(Note, "NVIDIA %s. Whether its kernel modules are the open ones is not known.", version)}
	case !strings.Contains(banner, "Open Kernel Module"):
		return Findings{Driver.Is(Suspect, "NVIDIA %s has the proprietary kernel modules, and P2PDMA and current releases of nvidia-fs need the open ones.", version).
			Advise("Install the open kernel modules (nvidia-open).")}
	}
	return Findings{Driver.Is(OK, "NVIDIA %s, open kernel modules.", version)}
}

// NVIDIAPeerDMA judges the two ways in which the kernel can let storage reach an NVIDIA GPU. One is enough.
func (m *Machine) NVIDIAPeerDMA() Findings {
	loaded := m.Root.Has("proc/driver/nvidia-fs") || m.Root.Has("sys/module/nvidia_fs")
	wanted := m.cuFileConfig().p2pdma(m.Getenv)
	switch {
	case !loaded && !wanted:
		return Findings{m.neitherWay()}
	case !wanted:
		return Findings{m.nvidiaFS()}
	case !loaded:
		return Findings{m.nvidiaP2PDMA()}
	}
	ways := Findings{m.nvidiaFS(), m.nvidiaP2PDMA()}
	for i, other := range []Finding{ways[1], ways[0]} {
		if other.Status == OK && ways[i].Status != OK {
			ways[i].Status = Note
		}
	}
	return ways
}

func (m *Machine) neitherWay() Finding {
	const install = "Install and load it (modprobe nvidia_fs)"
	missing := PeerDMA.Is(Blocks, "The nvidia-fs kernel module is missing, and cuFile is not set to use the kernel's P2PDMA instead.")
	if kernel := m.p2pdmaForCuFile(); kernel.Status == Blocks {
		return missing.Advise("%s. %s", install, kernel.Message)
	}
	return missing.Advise("%s, or for local NVMe turn on use_pci_p2pdma in cufile.json.", install)
}

func (m *Machine) nvidiaFS() Finding {
	name := strings.TrimSpace("nvidia-fs " + cmp.Or(m.Root.Text("sys/module/nvidia_fs/version"), m.Root.Text("proc/driver/nvidia-fs/version")))
	if !m.Root.Has("dev/nvidia-fs0") {
		return PeerDMA.Is(Blocks, "%s is loaded, but there is no /dev/nvidia-fs0.", name).
			Advise("%s", m.remedyInContainer("Give the container the host's /dev/nvidia-fs* devices.", "Load the module again, so that its device nodes are made."))
	}
	driver := m.storageDriver()
	if driver == "" {
		return PeerDMA.Is(OK, "%s is loaded.", name)
	}
	hook := regexp.MustCompile(`^` + driver + `(_v\d+)?` + nvfsHook + `$`)
	switch has, known := m.hasSymbol(hook.MatchString); {
	case !known:
		return PeerDMA.Is(Unknown, "%s is loaded. Whether the %s driver works with it cannot be read from /proc/kallsyms.", name, driver)
	case !has:
		return PeerDMA.Is(Blocks, "%s is loaded, but the %s driver lacks the hooks that it needs.", name, driver).
			Advise("Install that driver's build for GPUDirect Storage: from DOCA or MLNX_OFED for NVMe and NFS, otherwise from its maker.")
	}
	return PeerDMA.Is(OK, "%s is loaded, and the %s driver has its hooks.", name, driver)
}

// storageDriver is how the hook's name starts, or "" if this storage is not known to need one.
func (m *Machine) storageDriver() string {
	switch {
	case m.hasTransport("rdma"):
		return "nvme_rdma"
	case m.hasTransport("pcie"):
		return "nvme"
	}
	return map[string]string{"nfs": "rpcrdma", "nfs4": "rpcrdma", "lustre": "lustre", "beegfs": "beegfs"}[m.Place.FileSystem.Type]
}

func (m *Machine) p2pdmaForCuFile() Finding {
	var major, minor int
	kernel := m.p2pdma()
	if _, err := fmt.Sscanf(m.Root.Release(), "%d.%d", &major, &minor); err == nil && kernel.Status != Blocks && slices.Compare([]int{major, minor}, []int{6, 2}) < 0 {
		// Enterprise kernels take features back to old version numbers.
		return PeerDMA.Is(Suspect, "P2PDMA for cuFile came with Linux 6.2, and this is %s.", m.Root.Release()).Advise("Use a later kernel, or nvidia-fs.")
	}
	return kernel
}

func (m *Machine) nvidiaP2PDMA() Finding {
	stack := m.Stack.All()
	switch kernel := m.p2pdmaForCuFile(); {
	case kernel.Status == Blocks:
		return kernel
	case slices.ContainsFunc(stack, func(b *sysfs.Block) bool { return b.Multipath }):
		return PeerDMA.Is(Blocks, "cuFile is set to use P2PDMA, which does not work through NVMe multipath.").Advise(multipathOff)
	case kernel.Status != OK:
		return kernel
	case m.overRDMA() || slices.ContainsFunc(stack, func(b *sysfs.Block) bool { return b.Kind == sysfs.RAID }):
		return PeerDMA.Is(Suspect, "cuFile is set to use P2PDMA, which NVIDIA documents for single local NVMe drives.").Advise("Install and load nvidia-fs.")
	case m.Arch == "amd64" && !strings.Contains(strings.ToLower(m.Root.Field("proc/driver/nvidia/params", "RegistryDwords:")), "rmforcestaticbar1=1"):
		return PeerDMA.Is(Suspect, "cuFile is set to use P2PDMA, which needs a static BAR1, and the driver is not told to keep one.").
			Advise(`Load the nvidia module with NVreg_RegistryDwords="RMForceStaticBar1=1;RmForceDisableIomapWC=1;".`)
	}
	return PeerDMA.Is(OK, "cuFile is set to use P2PDMA, and the kernel has it.")
}
