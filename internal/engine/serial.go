package engine

import "gdsbench/backend"

// isSerial reports whether the job is one request after another with nothing in between. The stages
// of the loop would then take longer than a read from memory can bear.
func (e *Engine) isSerial() bool {
	return e.window == 1 && (e.plain || e.atOnce != nil) && e.job.Interval == 0 && e.job.Pause == 0 && e.job.Trace == nil && !e.job.SyncEach
}

// serial is the loop for such a job.
func (e *Engine) serial() error {
	batch, f := e.ready[:1], &e.flights[0]
	for now := e.clock.Now(); e.issuing; e.review(now) {
		offset, access := e.job.Sequence.At(e.issued)
		r := backend.Request{Offset: offset, Access: access}
		if !e.plain {
			e.atOnce.Prepare(r)
			now = e.clock.Now()
		}
		batch[0], f.Request, f.started = r, r, now
		e.issued++
		e.planned = e.issued
		e.issuing = e.more(now)
		if err := e.queue.Submit(batch); err != nil {
			return err
		}
		completions, err := e.queue.Reap(true)
		if err != nil {
			return err
		}
		now = e.clock.Now()
		latency := completions[0].Latency
		if latency == 0 {
			latency = now - f.started
		}
		if err := completions[0].Err; err != nil {
			e.fail(r, err)
			return nil
		}
		e.Samples.Latency[access].Record(int64(latency))
		e.Samples.Busy += latency
		if e.job.Check && access == backend.Read {
			e.atOnce.Check(r)
		}
	}
	return nil
}
