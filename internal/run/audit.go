package run

import (
	"slices"

	"gdsbench/backend"
	"gdsbench/internal/engine"
	"gdsbench/internal/group"
	"gdsbench/internal/options"
	"gdsbench/internal/pattern"
	"gdsbench/internal/target"
)

// audit follows a pass, and fails the tasks whose file was removed, replaced or truncated under them.
// Looking during the pass would contend with it for the file system's locks.
func (t *test) audit(p pass) error {
	if t.API == options.Null {
		return nil
	}
	// A host may learn late of what other hosts wrote, so it answers only for its own requests.
	whole := t.allDone() && t.spansFiles(p) && (t.FilePerTask || t.placement.NodeCount() == 1)
	return t.step(func() error {
		return t.crew.each(func(k *task) error {
			err := t.checkName(k)
			if err == nil && !t.fileOf(k).IsDevice() && (!whole || t.owns(k)) {
				err = t.remains(k, p, whole).Check(k.job.File.Path)
			}
			k.failed = k.failed || err != nil
			return err
		})
	})
}

// spansFiles reports whether the tasks' data adds up to whole files. -z -z and a single -Z draw with repeats.
func (t *test) spansFiles(p pass) bool {
	return !t.RandomBlocks && (p.access == backend.Write || t.ReorderRandom != 1)
}

// owns picks one task of the job for each file.
func (t *test) owns(k *task) bool { return t.API != options.Null && (t.FilePerTask || k.number == 0) }

func (t *test) checkName(k *task) error {
	if !t.owns(k) {
		return nil
	}
	return t.fileOf(k).CheckName()
}

// allDone reports whether every task of the job went through all of its data.
func (t *test) allDone() bool {
	var short int64
	for _, k := range t.crew {
		if min(k.engine.Completed.Load(), k.job.Sequence.Len()) < t.layout.Transfers() {
			short = 1
		}
	}
	return group.Largest(t.Group, short) == 0
}

func (t *test) remains(k *task, p pass, whole bool) target.Remains {
	var r target.Remains
	if n := min(k.engine.Completed.Load(), k.job.Sequence.Len()); whole {
		r.Size, r.Whole = t.layout.FileSize(), true
	} else if n > 0 && !k.mayHaveGaps() {
		last, _ := k.job.Sequence.At(n - 1)
		r.Offsets = append(k.job.Sequence.Sample(n, t.TransferSize, fewestPerTask), last)
		r.Size = slices.Max(r.Offsets) + t.TransferSize
	}
	if p.access == backend.Read || !t.holesMeanLoss(k) {
		return target.Remains{Size: r.Size}
	}
	return r
}

// After a stop a kernel abandons slow requests, so those that it completed need not be its first.
func (k *task) mayHaveGaps() bool {
	return k.issuer != nil && k.engine.Samples.Ending == engine.Stopped
}

// Some file systems write dirty pages out when asked for holes, and some store zeros as holes, which
// IOR's random pattern now and then fills a transfer with.
func (t *test) holesMeanLoss(k *task) bool {
	clean := t.ODirect || k.engine.Samples.Synced
	return clean && t.Pattern != pattern.TypeRandom || t.files.fileSystem(k.job.File.Path).SeeksInCache()
}
