package diagnosis

import (
	"cmp"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	aisSymbol         = "kfd_ais_rw_file" // amdgpu's entry for direct file I/O
	uncheckedVariable = "HIPFILE_UNSUPPORTED_FILE_SYSTEMS"
)

func (m *Machine) amdDriver() Findings {
	all := Findings{m.amdgpu()}
	switch {
	case !m.Root.Has("sys/module/amdgpu"):
	case !m.Root.Has("dev/kfd"):
		all = append(all, Driver.Is(Blocks, "There is no /dev/kfd.").
			Advise("%s", m.remedyInContainer("Give the container the host's /dev/kfd and /dev/dri.", "The kernel log (dmesg) should say why amdgpu made none.")))
	case unix.Access(m.Root.Path("dev/kfd"), unix.R_OK|unix.W_OK) != nil:
		all = append(all, Driver.Is(Blocks, "This user may not open /dev/kfd.").Advise("Join the group that owns it, usually render."))
	}
	var virtual groups
	for _, gpu := range m.GPUs {
		if gpu.PCI != nil && gpu.PCI.Virtual {
			virtual.add(gpu.Name, Driver.Is(Blocks, "{}: hipFile has no direct path to an SR-IOV virtual function.").Advise("Use the whole GPU."))
		}
	}
	return append(all, virtual.findings()...)
}

func (m *Machine) amdgpu() Finding {
	const install = "Install amdgpu-dkms from the ROCm release that hipFile belongs to."
	if !m.Root.Has("sys/module/amdgpu") {
		return Driver.Is(Suspect, "The kernel shows no amdgpu driver.").Advise(install)
	}
	// The driver that comes with the kernel has no version of its own.
	name := "amdgpu " + cmp.Or(m.Root.Text("sys/module/amdgpu/version"), "of Linux "+m.Root.Release())
	switch has, known := m.hasSymbol(func(symbol string) bool { return strings.HasPrefix(symbol, aisSymbol) }); {
	case !known:
		return Driver.Is(Unknown, "%s. Whether it has direct file I/O cannot be read from /proc/kallsyms.", name)
	case !has:
		return Driver.Is(Blocks, "%s has no direct file I/O (%s).", name, aisSymbol).Advise(install)
	}
	return Driver.Is(OK, "%s, with direct file I/O.", name)
}

// hipFile knows only the words true and false.
func (m *Machine) hipFileSettings() Findings {
	const force = "HIPFILE_FORCE_COMPAT_MODE"
	switch {
	case strings.EqualFold(m.Getenv(force), "true"):
		return Findings{Settings.Is(Blocks, "%s makes hipFile bounce always.", force).Advise("Unset it.")}
	case strings.EqualFold(m.Getenv(uncheckedVariable), "true"):
		return Findings{Settings.Is(Suspect, "With %s, a call that counts as direct may still be copied.", uncheckedVariable).Advise("Unset it.")}
	}
	return Findings{Settings.Is(OK, "No variable forces hipFile to bounce.")}
}
