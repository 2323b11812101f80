package kernels

import (
	"encoding/binary"
	"errors"
	"slices"

	"gdsbench/gpuruntime"
	"gdsbench/internal/pattern"
)

// Span is GPU memory that stands for one transfer. Buffer, Offset and Size are multiples of 8.
type Span struct {
	Buffer gpuruntime.Pointer
	Size   int
	Offset int64

	Type string // as for -l; "" is unique
	Seed int64
	File uint32 // counts in unique
	Task uint32 // counts in IOR's patterns
}

// iorTypes are in the order of their numbers in pattern.hip.
var iorTypes = []pattern.Type{pattern.TypeTimestamp, pattern.TypeOffset, pattern.TypeIncompressible, pattern.TypeRandom}

// job is a kernel's work, as an index into kernelNames.
type job int

const (
	fill job = iota
	verify
	ofIOR // added to either
)

var kernelNames = [...]string{"fill_unique", "verify_unique", "fill_ior", "verify_ior"}

// Verdict is what the GPU found in a span.
type Verdict struct {
	WrongWords int64 // of 8 bytes
	First, End int64 // file offsets that enclose all wrong words
}

// The host-visible page holds the alarm, and then room for a copy of WrongWords.
const (
	alarmSize   = 8
	verdictSize = 24
)

// Pattern runs the kernels of pattern.hip on one stream.
type Pattern struct {
	gpu     *gpuruntime.Context
	stream  *gpuruntime.Stream
	kernels [len(kernelNames)]gpuruntime.Kernel
	wrong   gpuruntime.Pointer
	page    []byte
	alarm   gpuruntime.Pointer
}

// NewPattern loads the kernels. It fails with [ErrNoCode] on a GPU that they were not built for.
func NewPattern(gpu *gpuruntime.Context, stream *gpuruntime.Stream) (p *Pattern, err error) {
	p = &Pattern{gpu: gpu, stream: stream}
	for i, name := range kernelNames {
		if p.kernels[i], err = load(gpu, name); err != nil {
			return nil, err
		}
	}
	if p.wrong, err = gpu.Alloc(verdictSize); err != nil {
		return nil, err
	}
	if p.page, p.alarm, err = gpu.AllocMapped(alarmSize + verdictSize); err != nil {
		return nil, errors.Join(err, gpu.Free(p.wrong))
	}
	if err := p.reset(); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Pattern) reset() error {
	clear(p.page)
	return p.stream.Set(p.wrong, 0, verdictSize)
}

// run passes all kernels the same arguments; those that fill declare only the first seven.
func (p *Pattern) run(j job, s Span) error {
	spec := pattern.Spec{Type: pattern.Type(s.Type), Seed: s.Seed, File: s.File, Task: s.Task}
	groups := min((int(s.Offset%pattern.BlockSize)+s.Size+pattern.BlockSize-1)/pattern.BlockSize, maxGroups)
	var position, key, tag uint64
	if u, ok := spec.Unique(); ok {
		position, key, tag = uint64(s.Offset/pattern.WordSize), u.Key(), u.Tag()
	} else {
		j += ofIOR
		position, key, tag = uint64(s.Offset), spec.Start(s.Offset), uint64(s.Task)<<32|uint64(slices.Index(iorTypes, spec.Type))
	}
	if spec.Type == pattern.TypeRandom {
		groups = 1
	}
	err := p.stream.Launch(p.kernels[j], groups, groupSize,
		uint64(s.Buffer), position, uint64(s.Size/pattern.WordSize), key, tag, uint64(s.Seed), uint64(groups), uint64(p.wrong), uint64(p.alarm))
	if err != nil {
		return err
	}
	return p.stream.Wait()
}

// Fill writes the pattern, and returns when it is there.
func (p *Pattern) Fill(s Span) error { return p.run(fill, s) }

// Verify checks every byte on the GPU. None of the data is copied to the host.
func (p *Pattern) Verify(s Span) (Verdict, error) {
	le := binary.LittleEndian
	if err := p.run(verify, s); err != nil || le.Uint64(p.page) == 0 {
		return Verdict{}, err
	}
	found := p.page[alarmSize:]
	if err := errors.Join(p.stream.ToHost(found, p.wrong), p.stream.Wait()); err != nil {
		return Verdict{}, err
	}
	verdict := Verdict{
		WrongWords: int64(le.Uint64(found)),
		First:      s.Offset + int64(^le.Uint64(found[8:]))*pattern.WordSize,
		End:        s.Offset + int64(le.Uint64(found[16:])+1)*pattern.WordSize,
	}
	return verdict, p.reset()
}

// Close releases what NewPattern reserved.
func (p *Pattern) Close() error {
	return errors.Join(p.stream.Wait(), p.gpu.Free(p.wrong), p.gpu.FreeMapped(p.page))
}
