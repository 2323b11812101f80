package gpuio

import (
	"errors"
	"fmt"
	"time"

	"gdsbench/backend"
	"gdsbench/gpuruntime"
	"gdsbench/internal/clock"
	"gdsbench/internal/dl"
	"gdsbench/internal/uring"
)

// Endpoint says what serves a kernel's requests.
type Endpoint string

// The endpoints.
const (
	Poller Endpoint = "io_uring" // a thread of Linux reads the GPU's entries
	Proxy  Endpoint = "proxy"    // the task's thread hands them to the backend
	Null   Endpoint = "null"     // the GPU completes them itself
)

// server is the host's part while a kernel runs.
type server interface {
	// describe fills in the ring.
	describe(*setup)
	// serve does what there is to do for about d.
	serve(d time.Duration) error
	// finish follows the kernel's end, and gives the cause of a slot's failure if it knows better than the ring.
	finish() (causes map[int]error, err error)
	close() error
}

type polled interface {
	Polled() (ring *uring.Ring, opcodes [2]uint8, slotsPerBuffer int)
}

func (q *Queue) connect(o Options) (err error) {
	switch storage := q.storage.(type) {
	case interface{ MovesNothing() }:
		q.Endpoint, q.server = Null, idle{}
	case polled:
		q.Endpoint = Poller
		q.server, err = newPoller(storage, q.storage.Buffers())
	default:
		q.Endpoint = Proxy
		q.server, err = newProxy(q.storage, o.Flights)
	}
	return err
}

type idle struct{}

func (idle) describe(*setup)                {}
func (idle) serve(d time.Duration) error    { clock.Nap(d); return nil }
func (idle) finish() (map[int]error, error) { return nil, nil }
func (idle) close() error                   { return nil }

// poller has only to keep Linux's thread awake.
type poller struct {
	idle
	storage polled
	buffers *backend.Buffers
	ring    *uring.Ring
	at      gpuruntime.Pointer
}

func newPoller(storage polled, buffers *backend.Buffers) (server, error) {
	p := &poller{storage: storage, buffers: buffers}
	p.ring, _, _ = storage.Polled()
	err := buffers.GPU.Pin(p.ring.Shared().Memory)
	if err != nil {
		return nil, fmt.Errorf("cannot pin the ring: %w", err)
	}
	if p.at, err = buffers.GPU.PointerTo(p.ring.Shared().Memory); err != nil {
		return nil, errors.Join(err, p.close())
	}
	return p, nil
}

func (p *poller) describe(s *setup) {
	_, opcodes, slotsPerBuffer := p.storage.Polled()
	s.attach(p.ring.Shared(), p.at, opcodes)
	s.address, s.slotsPerBuffer = dl.Address(p.buffers.Host), slotsPerBuffer
}

func (s *setup) attach(ring uring.Shared, at gpuruntime.Pointer, opcodes [2]uint8) {
	within := func(offset int) gpuruntime.Pointer { return at + gpuruntime.Pointer(offset) }
	s.entries, s.events = within(ring.Entries), within(ring.Events)
	s.entryTail, s.eventHead, s.eventTail = within(ring.EntryTail), within(ring.EventHead), within(ring.EventTail)
	s.entryMask, s.eventMask, s.slotsPerBuffer = uint64(ring.EntryMask), uint64(ring.EventMask), MaxSlots
	for access, opcode := range opcodes {
		s.headers[access] = uint64(opcode) | uring.FixedFile<<8
	}
}

func (p *poller) serve(d time.Duration) error {
	if err := p.ring.Wake(); err != nil {
		return fmt.Errorf("cannot wake io_uring's poller: %w", err)
	}
	return p.idle.serve(d)
}

func (p *poller) close() error { return p.buffers.GPU.Unpin(p.ring.Shared().Memory) }
