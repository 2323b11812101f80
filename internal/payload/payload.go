// Package payload fills and checks a queue's buffers where they live: on the host or on the GPU.
package payload

import (
	"errors"

	"gdsbench/backend"
	"gdsbench/internal/pattern"
	"gdsbench/kernels"
)

// memory is the work that differs between host and GPU buffers.
type memory interface {
	fill(slot int, u pattern.Unique, offset int64) error
	check(slot int, u pattern.Unique, offset int64, damage *pattern.Damage) error
	poison(slot int) error
	close() error
}

// States of a slot, besides the offset whose data it holds.
const (
	unknown  = -1
	poisoned = -2
)

// Payload implements the engine's Payload for one queue, on that queue's thread.
type Payload struct {
	// Damage is what the checks since Begin have found.
	Damage pattern.Damage
	// OnHost is set, to the reason, if GPU buffers are filled and checked on the host and copied.
	OnHost error
	// OnDamage, if set, is called when a phase first finds wrong data.
	OnDamage func()

	memory  memory
	pattern pattern.Unique
	holds   []int64
	tiny    bool
}

// New prepares for buffers.
func New(buffers *backend.Buffers) (*Payload, error) {
	p := &Payload{holds: make([]int64, buffers.Slots), tiny: buffers.Size < pattern.HeaderSize}
	if buffers.Device == 0 {
		p.memory = hostMemory{buffers}
		return p, nil
	}
	gpu, err := newGPUMemory(buffers)
	if err != nil {
		return nil, err
	}
	p.memory = gpu
	if err := gpu.loadKernels(); errors.Is(err, kernels.ErrNoCode) {
		p.OnHost = err
	} else if err != nil {
		return nil, errors.Join(err, gpu.close())
	}
	return p, nil
}

// Begin starts a phase on a file with the pattern u.
func (p *Payload) Begin(u pattern.Unique, check bool) error {
	p.pattern, p.Damage = u, pattern.Damage{}
	for slot := range p.holds {
		p.holds[slot] = unknown
		if check {
			if err := p.Arm(slot, 0); err != nil {
				return err
			}
		}
	}
	return nil
}

// Fill gives a slot the data for offset.
func (p *Payload) Fill(slot int, offset int64) error {
	p.holds[slot] = offset
	return p.memory.fill(slot, p.pattern, offset)
}

// Arm poisons a slot that could pass a check at offset without being read into. The data of any
// other offset fails as it is, unless a transfer is so small that it can lie within a header.
func (p *Payload) Arm(slot int, offset int64) error {
	if held := p.holds[slot]; held == poisoned || held != unknown && held != offset && !p.tiny {
		return nil
	}
	p.holds[slot] = poisoned
	return p.memory.poison(slot)
}

// Check compares a slot with the data for offset.
func (p *Payload) Check(slot int, offset int64) error {
	before := p.Damage.Words
	err := p.memory.check(slot, p.pattern, offset, &p.Damage)
	p.holds[slot] = offset
	if p.Damage.Words != before {
		p.holds[slot] = unknown
		if before == 0 && p.OnDamage != nil {
			p.OnDamage()
		}
	}
	return err
}

// Close releases what New reserved.
func (p *Payload) Close() error { return p.memory.close() }

type hostMemory struct{ buffers *backend.Buffers }

func (m hostMemory) fill(slot int, u pattern.Unique, offset int64) error {
	u.Fill(m.buffers.HostSlot(slot), offset)
	return nil
}

func (m hostMemory) check(slot int, u pattern.Unique, offset int64, damage *pattern.Damage) error {
	if data := m.buffers.HostSlot(slot); !u.Matches(data, offset) {
		damage.Examine(u, data, offset)
	}
	return nil
}

func (m hostMemory) poison(slot int) error {
	data := m.buffers.HostSlot(slot)
	data[0] = pattern.Poison
	for n := 1; n < len(data); n *= 2 {
		copy(data[n:], data[:n])
	}
	return nil
}

func (hostMemory) close() error { return nil }
