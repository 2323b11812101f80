package target

import (
	"fmt"
	"os"

	"gdsbench/internal/fault"
	"gdsbench/internal/host"
	"gdsbench/internal/pattern"
	"gdsbench/internal/workload"
)

// Scratch creates an empty file beside f, on which to try things that must not cost f its contents.
// The caller removes it.
func (f *File) Scratch() (path string, err error) {
	scratch, err := os.CreateTemp(f.Directory(), ".gdsbench-probe-*")
	if err != nil {
		return "", fmt.Errorf("cannot create a file in %s: %w", f.Directory(), bare(err))
	}
	return scratch.Name(), scratch.Close()
}

// DirectAlignment is [host.DirectAlignment] for the file, or for one like it if it is yet to be made.
func (f *File) DirectAlignment() (alignment int64, err error) {
	path := f.real
	if !f.Exists(1) {
		if path, err = f.Scratch(); err != nil && f.Exists(0) {
			return host.DirectAlignment(f.real)
		} else if err != nil {
			return 0, err
		}
		defer os.Remove(path)
		if err := os.WriteFile(path, make([]byte, pattern.BlockSize), 0); err != nil {
			return 0, fmt.Errorf("cannot write in %s: %w", f.Directory(), bare(err))
		}
	}
	if alignment, err = host.DirectAlignment(path); err != nil {
		return 0, fmt.Errorf("cannot try O_DIRECT in %s: %w", f.Directory(), err)
	}
	return alignment, nil
}

// FindSeed reads the seed that the file was written with. Blocks from all over the sequence vote,
// so that one damaged or stale header does not condemn the rest of the file.
func (f *File) FindSeed(sequence workload.Sequence) (int64, error) {
	const voters, intactWeight = 31, 32
	votes, winner := map[int64]int{}, int64(0)
	block := make([]byte, pattern.BlockSize)
	for _, offset := range sequence.Sample(sequence.Len(), pattern.BlockSize, voters) {
		offset -= offset % pattern.BlockSize
		n, err := f.handle().ReadAt(block[:min(pattern.BlockSize, f.Size-offset)], offset)
		if err != nil {
			return 0, fmt.Errorf("cannot read the seed of %s: %w", f.Path, bare(err))
		}
		u, written, ok := pattern.Identify(block[:n])
		if !ok || u.Seed == 0 {
			continue
		}
		if votes[u.Seed]++; u.Matches(block[:n], written) {
			votes[u.Seed] += intactWeight
		}
		if votes[u.Seed] > votes[winner] {
			winner = u.Seed
		}
	}
	if winner == 0 {
		return 0, fault.New(fault.Usage, "found no data of gdsbench's to check in %s", f.Path).
			Advise("If gdsbench wrote it, give that run's seed with -G. Any other file can be read without -R.")
	}
	return winner, nil
}
