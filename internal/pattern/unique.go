// Package pattern generates and checks the data that a benchmark writes.
// docs/verification.md defines the format; kernels/pattern.hip is its twin for GPUs.
package pattern

import (
	"encoding/binary"
	"math/bits"
)

// Sizes in bytes. Offsets and lengths given to this package are multiples of WordSize.
const (
	WordSize   = 8
	HeaderSize = 32
	BlockSize  = 4096
)

const (
	magic       = 0x48434e4542534447 // "GDSBENCH"
	version     = 1
	headerWords = HeaderSize / WordSize
	blockWords  = BlockSize / WordSize
	golden      = 0x9e3779b97f4a7c15
)

// salts holds a constant for each word of a block.
var salts = func() (s [blockWords]uint64) {
	for i := range s {
		s[i] = mix(uint64(i+1) * golden)
	}
	return s
}()

// mix is the finaliser of SplitMix64, a bijection.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Unique is the `unique` pattern of one file.
type Unique struct {
	Seed int64
	File uint32
}

// Key is what the keys of the file's blocks derive from.
func (u Unique) Key() uint64 { return mix(mix(uint64(u.Seed)+golden) + uint64(u.File)) }

// Tag is the second word of every header.
func (u Unique) Tag() uint64 { return uint64(u.File)<<32 | version }

// block is what generates one 4 KiB block.
type block struct {
	header [headerWords]uint64
	key    uint64
}

func (u Unique) block(fileKey uint64, start int64) block {
	return block{
		header: [headerWords]uint64{magic, u.Tag(), uint64(u.Seed), uint64(start)},
		key:    mix(fileKey + uint64(start/BlockSize)*golden),
	}
}

func (b *block) word(i int) uint64 {
	if i < headerWords {
		return b.header[i]
	}
	return bodyWord(salts[i], b.key)
}

// bodyWord needs one 32-bit multiplication, which every vector unit and GPU has.
func bodyWord(salt, key uint64) uint64 {
	x := salt ^ key
	return (x&0xffffffff)*(x>>32) ^ bits.RotateLeft64(x, 16)
}

// fill writes words first, first+1, ... over all of dst.
func (b *block) fill(dst []byte, first int) {
	if len(dst) == BlockSize {
		body.fill((*[BlockSize]byte)(dst), b.key)
		dst = dst[:HeaderSize]
	}
	for i := range len(dst) / WordSize {
		binary.LittleEndian.PutUint64(dst[i*WordSize:], b.word(first+i))
	}
}

func (b *block) matches(data []byte, first int) bool {
	if len(data) == BlockSize {
		if !body.matches((*[BlockSize]byte)(data), b.key) {
			return false
		}
		data = data[:HeaderSize]
	}
	for i := range len(data) / WordSize {
		if binary.LittleEndian.Uint64(data[i*WordSize:]) != b.word(first+i) {
			return false
		}
	}
	return true
}

// piece is how much of length bytes at offset lies in offset's block, and where in that block.
func piece(offset int64, length int) (start int64, firstWord, n int) {
	within := int(offset % BlockSize)
	return offset - int64(within), within / WordSize, min(length, BlockSize-within)
}

// Fill writes the bytes that belong at offset.
func (u Unique) Fill(dst []byte, offset int64) {
	for key := u.Key(); len(dst) > 0; {
		start, first, n := piece(offset, len(dst))
		b := u.block(key, start)
		b.fill(dst[:n], first)
		dst, offset = dst[n:], offset+int64(n)
	}
}

// Matches reports whether every byte of data is what belongs at offset.
func (u Unique) Matches(data []byte, offset int64) bool {
	for key := u.Key(); len(data) > 0; {
		start, first, n := piece(offset, len(data))
		if b := u.block(key, start); !b.matches(data[:n], first) {
			return false
		}
		data, offset = data[n:], offset+int64(n)
	}
	return true
}

// Identify reads the header that data starts with: whose block it is, and for which offset.
func Identify(data []byte) (u Unique, offset int64, ok bool) {
	le := binary.LittleEndian
	if len(data) < HeaderSize || le.Uint64(data) != magic || le.Uint32(data[8:]) != version {
		return Unique{}, 0, false
	}
	offset = int64(le.Uint64(data[24:]))
	return Unique{Seed: int64(le.Uint64(data[16:])), File: le.Uint32(data[12:])}, offset, offset >= 0 && offset%BlockSize == 0
}

// Marks reports whether a file that starts with head, its first HeaderSize bytes or all that it
// has, was written by gdsbench.
func Marks(head []byte) bool {
	if len(head) < WordSize || len(head)%WordSize != 0 {
		return false
	}
	var header [HeaderSize]byte
	Unique{}.Fill(header[:], 0)
	copy(header[:], head)
	_, offset, ok := Identify(header[:])
	return ok && offset == 0
}
