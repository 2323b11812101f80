package target

import (
	"fmt"
	"math"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"gdsbench/internal/fault"
	"gdsbench/internal/host"
	"gdsbench/internal/units"
)

// Space is what files need of one file system, beyond what they take already.
type Space struct {
	Directory    string
	Volume       string // tells file systems apart: on all hosts if Shared is set, and otherwise on one
	Shared       bool
	Needed, Free float64

	device uint64
}

// Spaces adds up the files that this process owns, by file system.
func Spaces(files []*File) (spaces []Space) {
	for _, f := range files {
		var place unix.Stat_t
		if !f.Owner || f.IsDevice() || unix.Stat(f.Place(), &place) != nil {
			continue
		}
		i := slices.IndexFunc(spaces, func(s Space) bool { return s.device == place.Dev })
		if i < 0 {
			i, spaces = len(spaces), append(spaces, f.space(place.Dev))
		}
		spaces[i].Needed += float64(max(f.Size-f.allocated(), 0))
	}
	return spaces
}

func (f *File) space(device uint64) Space {
	s := Space{Directory: f.Directory(), Volume: fmt.Sprint(device), Free: math.MaxFloat64, device: device}
	var stat unix.Statfs_t
	// Some network and FUSE file systems report no size at all.
	if unix.Statfs(f.Place(), &stat) == nil && stat.Blocks > 0 {
		blocks := stat.Bavail
		if os.Geteuid() == 0 {
			blocks = stat.Bfree
		}
		s.Free = float64(blocks) * float64(stat.Bsize)
	}
	fs := host.FileSystemOf(f.Place())
	if s.Shared = fs.Networked(); s.Shared {
		// Each directory may have a quota of its own, which statfs then shows.
		s.Volume = fs.Source + " " + s.Directory
	}
	if fs.InMemory() {
		if memory, known := host.AvailableMemory(); known {
			s.Free = min(s.Free, float64(memory))
		}
	}
	return s
}

// Check refuses a need that cannot be met.
func (s Space) Check() error {
	if s.Needed <= s.Free {
		return nil
	}
	return fault.New(fault.Usage, "the test needs at least %s in %s, which has %s free", units.Bytes(s.Needed), s.Directory, units.Bytes(s.Free)).
		Advise("Lower -b, -s or the number of tasks, or bound the write with -D.")
}

// CheckSpace refuses files that cannot fit.
func CheckSpace(files []*File) error {
	var limit unix.Rlimit
	for _, f := range files {
		if !f.IsDevice() && unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) == nil && uint64(f.Size) > limit.Cur {
			return refuse(unix.EFBIG, "%s would have %s", f.Path, units.Bytes(f.Size))
		}
	}
	for _, s := range Spaces(files) {
		if err := s.Check(); err != nil {
			return err
		}
	}
	return nil
}
