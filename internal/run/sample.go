package run

import (
	"os"
	"sync/atomic"

	"gdsbench/backend"
	"gdsbench/internal/host"
	"gdsbench/internal/options"
	"gdsbench/internal/pattern"
)

// The files are asked about a sample of what is read, since asking about all of it could take
// longer than reading it.
const (
	samplesPerJob = 4096
	fewestPerTask = 16
)

// estimate scales up what count finds in samples of a task's first n requests.
func (t *test) estimate(k *task, n int64, count func(offset, length int64) int64) int64 {
	// Samples are whole blocks where transfers are, and otherwise whole transfers.
	length := t.TransferSize
	if length%pattern.BlockSize == 0 {
		length = pattern.BlockSize
	}
	offsets := k.job.Sequence.Sample(n, length, max(samplesPerJob/t.layout.Tasks, fewestPerTask))
	var found int64
	for _, offset := range offsets {
		found += count(offset, length)
	}
	if found == 0 {
		return 0
	}
	return int64(float64(found) / float64(int64(len(offsets))*length) * float64(n*t.TransferSize))
}

// holeBytes is how much of the last read came from holes and unwritten extents.
func (t *test) holeBytes() int64 {
	var total atomic.Int64
	_ = t.crew.each(func(k *task) error {
		t.withFile(k, func(file *os.File, fs host.FileSystem) {
			if !host.Dense(file, fs) {
				total.Add(t.estimate(k, k.operations(backend.Read), func(offset, length int64) int64 { return host.Holes(file, fs, offset, length) }))
			}
		})
		return nil
	})
	return total.Load()
}

// cachedBytes is how much of a coming read is in the page cache. It matters only where the kernel's
// counters may not tell afterwards, and O_DIRECT does not bypass the cache.
func (t *test) cachedBytes(k *task) (cached int64) {
	if t.ODirect && !t.API.GPUDirect() {
		return 0
	}
	t.withFile(k, func(file *os.File, fs host.FileSystem) {
		if fs.Accounting() == host.Exact && !t.API.GPUDirect() {
			return
		}
		cached = t.estimate(k, k.job.Sequence.Len(), func(offset, length int64) int64 {
			if host.Cached(file, offset) {
				return length
			}
			return 0
		})
	})
	return cached
}

// withFile leaves a file that cannot be opened to the read itself to report.
func (t *test) withFile(k *task, look func(*os.File, host.FileSystem)) {
	if t.API == options.Null {
		return
	}
	if file, err := os.Open(k.job.File.Path); err == nil {
		look(file, t.fileSystemOf(k))
		_ = file.Close()
	}
}
