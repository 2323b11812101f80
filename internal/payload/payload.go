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
	// again is set if the slot holds what the last fill left.
	fill(slot int, s pattern.Spec, offset int64, again bool) error
	check(slot int, s pattern.Spec, offset int64, damage *pattern.Damage) error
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
	pattern pattern.Spec
	size    int
	holds   []int64
	filled  []bool
	placed  bool // the data of another offset is sure to differ
}

// New prepares for buffers. With onHost set, the host makes and checks even the data of GPU buffers.
func New(buffers *backend.Buffers, onHost bool) (*Payload, error) {
	p := &Payload{holds: make([]int64, buffers.Slots), filled: make([]bool, buffers.Slots), size: buffers.Size}
	if buffers.Device == 0 {
		p.memory = hostMemory{buffers}
		return p, nil
	}
	gpu, err := newGPUMemory(buffers)
	if err != nil {
		return nil, err
	}
	if p.memory = gpu; onHost {
		return p, nil
	}
	if err := gpu.loadKernels(); errors.Is(err, kernels.ErrNoCode) {
		p.OnHost = err
	} else if err != nil {
		return nil, errors.Join(err, gpu.close())
	}
	return p, nil
}

// Begin starts a phase.
func (p *Payload) Begin(s pattern.Spec, check bool) error {
	// IOR's patterns repeat, and a tiny transfer of unique can lie within a header.
	_, unique := s.Unique()
	p.pattern, p.Damage, p.placed = s, pattern.Damage{}, unique && p.size >= pattern.HeaderSize
	clear(p.filled)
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
	again := p.filled[slot]
	p.holds[slot], p.filled[slot] = offset, true
	return p.memory.fill(slot, p.pattern, offset, again)
}

// Arm poisons a slot that could pass a check at offset without being read into.
func (p *Payload) Arm(slot int, offset int64) error {
	p.filled[slot] = false
	if held := p.holds[slot]; held == poisoned || held != unknown && held != offset && p.placed {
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

func (m hostMemory) fill(slot int, s pattern.Spec, offset int64, again bool) error {
	if again {
		s.Refill(m.buffers.HostSlot(slot), offset)
	} else {
		s.Fill(m.buffers.HostSlot(slot), offset, 0)
	}
	return nil
}

func (m hostMemory) check(slot int, s pattern.Spec, offset int64, damage *pattern.Damage) error {
	if data := m.buffers.HostSlot(slot); !s.Matches(data, offset, 0) {
		damage.Examine(s, data, offset, 0)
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
