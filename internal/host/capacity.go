package host

import "golang.org/x/sys/unix"

// Capacity is a file system's size in bytes. Available leaves out what only root may use.
type Capacity struct{ Total, Free, Available float64 }

// CapacityOf is not known on the network and FUSE file systems that report no size at all.
func CapacityOf(path string) (c Capacity, known bool) {
	var stat unix.Statfs_t
	return capacity(&stat, unix.Statfs(path, &stat))
}

// CapacityOfOpen is CapacityOf for a descriptor.
func CapacityOfOpen(fd int) (c Capacity, known bool) {
	var stat unix.Statfs_t
	return capacity(&stat, unix.Fstatfs(fd, &stat))
}

func capacity(stat *unix.Statfs_t, err error) (Capacity, bool) {
	unit := float64(stat.Frsize) // Bsize is only the best size for a request
	return Capacity{float64(stat.Blocks) * unit, float64(stat.Bfree) * unit, float64(stat.Bavail) * unit}, err == nil && stat.Blocks > 0
}
