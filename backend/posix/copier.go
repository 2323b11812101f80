package posix

import (
	"errors"
	"time"

	"gdsbench/backend"
	"gdsbench/gpuruntime"
	"gdsbench/internal/clock"
)

// Clocks that differ by 100 ppm drift 2 µs apart in this time.
const anchorLife = 20 * time.Millisecond

// copier moves slots between pinned and GPU memory, and says when each copy ended.
//
// The host is usually blocked in the next read when a copy ends, so the end is taken from the GPU's
// clock. An anchor, an event that the host did wait for, relates that clock to the host's.
type copier struct {
	buffers *backend.Buffers
	copies  *gpuruntime.Stream
	events  []*gpuruntime.Event // one for each slot, and then the anchor

	idle       *gpuruntime.Stream // holds only anchors
	anchoredAt time.Duration
}

func newCopier(buffers *backend.Buffers) (*copier, error) {
	c := &copier{buffers: buffers}
	if err := c.setUp(); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *copier) setUp() (err error) {
	gpu := c.buffers.GPU
	if c.copies, err = gpu.NewStream(); err != nil {
		return err
	}
	if c.idle, err = gpu.NewStream(); err != nil {
		return err
	}
	for range c.buffers.Slots + 1 {
		event, err := gpu.NewEvent()
		if err != nil {
			return err
		}
		c.events = append(c.events, event)
	}
	// A stream's first copy in each direction is slow.
	return errors.Join(c.start(0, backend.Read), c.start(0, backend.Write), c.wait(0), c.dropAnchor())
}

func (c *copier) start(slot int, access backend.Access) (err error) {
	if access == backend.Read {
		err = c.copies.ToDevice(c.buffers.DeviceSlot(slot), c.buffers.HostSlot(slot))
	} else {
		err = c.copies.ToHost(c.buffers.HostSlot(slot), c.buffers.DeviceSlot(slot))
	}
	if err != nil {
		return err
	}
	return c.copies.Record(c.events[slot])
}

func (c *copier) wait(slot int) error { return c.events[slot].Wait() }

// poll reports whether a slot's copy is done, and when it ended on the host's clock.
func (c *copier) poll(slot int) (end time.Duration, done bool, err error) {
	if done, err := c.events[slot].Done(); !done {
		return 0, false, err
	}
	now := clock.Now()
	if now-c.anchoredAt > anchorLife {
		if err := c.dropAnchor(); err != nil {
			return 0, false, err
		}
	}
	elapsed, err := c.events[slot].Since(c.anchor())
	return min(c.anchoredAt+elapsed, now), true, err
}

func (c *copier) anchor() *gpuruntime.Event { return c.events[c.buffers.Slots] }

// The host sees the anchor a little after it happened, so ends err on the late side.
func (c *copier) dropAnchor() error {
	err := errors.Join(c.idle.Record(c.anchor()), c.anchor().Wait())
	c.anchoredAt = clock.Now()
	return err
}

func (c *copier) close() (err error) {
	for _, stream := range []*gpuruntime.Stream{c.copies, c.idle} {
		if stream != nil {
			err = errors.Join(err, stream.Close())
		}
	}
	for _, event := range c.events {
		err = errors.Join(err, event.Close())
	}
	return err
}
