package cufile

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"gdsbench/backend/internal/gpudirect"
	"gdsbench/internal/host"
)

// Explain gives the likely cause of an error, where this host shows one.
func (d *Driver) Explain(code gpudirect.Code, path string) string {
	switch code {
	case gpudirect.CodeNotInitialised:
		return d.Obstacle()
	case gpudirect.CodeNotRegistered:
		if cause := whyRefused(path); cause != "" {
			return cause
		}
	}
	if line := d.log.lastError(); line != "" && (code == gpudirect.CodeNotRegistered || code == gpudirect.CodeInternal || code == gpudirect.CodeDriverSetup) {
		return "cuFile's log says: " + line
	}
	return ""
}

// whyRefused looks for the usual reasons why cuFile will not register a file even to bounce it.
func whyRefused(path string) string {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return ""
	}
	major, minor := unix.Major(stat.Dev), unix.Minor(stat.Dev)
	if major == 0 {
		return fmt.Sprintf("cuFile does not accept this %s mount. Use ext4, XFS or a network file system that it lists; -a posix --memory gpu works on any.",
			host.FileSystemOf(path).Type)
	}
	if _, err := os.Stat(fmt.Sprintf("/run/udev/data/b%d:%d", major, minor)); err == nil {
		return ""
	}
	device := fmt.Sprintf("device %d:%d", major, minor)
	if link, err := os.Readlink(fmt.Sprintf("/sys/dev/block/%d:%d", major, minor)); err == nil {
		device = "/dev/" + filepath.Base(link)
	}
	return fmt.Sprintf("cuFile found no udev record for %s. In a container, mount /run/udev read-only.", device)
}

// Obstacle says what keeps data from going directly.
func (*Driver) Obstacle() string {
	if _, err := os.Stat("/proc/driver/nvidia-fs"); err != nil {
		return "The nvidia-fs kernel module is missing. Install and load it (modprobe nvidia_fs), or on Linux 6.2 or later turn on use_pci_p2pdma in cufile.json."
	}
	return "nvidia-fs is loaded. Check with `gdscheck -p` that it supports this storage, and use O_DIRECT and a -t that is a multiple of 4k."
}
