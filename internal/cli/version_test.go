package cli

import (
	"runtime/debug"
	"testing"
)

func TestTheCommitOfAPlainGoBuild(t *testing.T) {
	revision := debug.BuildSetting{Key: "vcs.revision", Value: "c0ffee"}
	for want, settings := range map[string][]debug.BuildSetting{
		"":             {{Key: "GOOS", Value: "linux"}},
		"c0ffee":       {revision, {Key: "vcs.modified", Value: "false"}},
		"c0ffee-dirty": {revision, {Key: "vcs.modified", Value: "true"}},
	} {
		if got := recordedCommit(settings); got != want {
			t.Errorf("%v: got %q, want %q", settings, got, want)
		}
	}
}
