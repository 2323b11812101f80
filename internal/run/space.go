package run

import (
	"time"

	"gdsbench/internal/group"
	"gdsbench/internal/options"
	"gdsbench/internal/target"
)

// mustFit reports whether the test is sure to fill its files.
func (t *test) mustFit() bool {
	return t.Writes() && (t.Prepare != options.PrepareNone || t.Deadline == 0 && t.WearOutIterations == 0)
}

// checkSpace refuses files that cannot fit.
func (t *test) checkSpace() error {
	if !t.mustFit() || t.borrowed {
		return nil
	}
	if err := t.awaitSpace(); err != nil {
		return err
	}
	if !t.FilePerTask || t.Group.Size() == 1 {
		return t.attempt(func() error { return lacking(target.CheckSpace(t.files.all)) })
	}
	if err := t.attempt(func() error { return lacking(target.CheckSizes(t.files.all)) }); err != nil {
		return err
	}
	spaces := target.Spaces(t.files.all)
	return t.checkClaims(claimsOn(spaces, freeNow), func(i int, total float64) error {
		spaces[i].Needed = total
		return spaces[i].Check()
	})
}

func freeNow(s target.Space) float64    { return s.Free }
func freeAtMost(s target.Space) float64 { return s.Most }

func claimsOn(spaces []target.Space, free func(target.Space) float64) (claims []claim) {
	for _, s := range spaces {
		claims = append(claims, claim{Key: s.Volume, Shared: s.Shared, Needed: s.Needed, Has: free(s)})
	}
	return claims
}

// XFS, ZFS and Lustre free the blocks of a removed file in the background.
const (
	spaceNap      = 100 * time.Millisecond
	spacePatience = time.Second      // for the files of a run just before
	ownPatience   = 30 * time.Second // for this run's, from the end of its last phase
)

// awaitSpace gives space that is lacking some time to come back.
func (t *test) awaitSpace() error {
	lacks := func(free func(target.Space) float64) bool {
		return t.excess(claimsOn(target.Spaces(t.files.all), free)) != nil
	}
	if !lacks(freeNow) || lacks(freeAtMost) {
		return nil
	}
	patience := spacePatience
	if !t.Keep && !t.Existing && t.phases > 0 {
		patience = max(patience, ownPatience-time.Since(t.lastPhase))
	}
	for naps := group.Largest(t.Group, int64(patience/spaceNap)); naps > 0 && lacks(freeNow); naps-- {
		if err := t.step(func() error { time.Sleep(spaceNap); return nil }); err != nil {
			return err
		}
	}
	return nil
}
