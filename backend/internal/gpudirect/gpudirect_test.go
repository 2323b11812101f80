package gpudirect

import (
	"testing"

	"gdsbench/backend"
)

func TestJudge(t *testing.T) {
	allowed, forbidden, strict := Policy{Bounce: BounceAllowed}, Policy{Bounce: BounceForbidden}, Policy{Bounce: BounceForbidden, Strict: true}
	direct := &tally{bytes: 100, nvfs: 1}
	for name, c := range map[string]struct {
		memory  backend.Memory
		policy  Policy
		counted *tally
		want    backend.Path
	}{
		"host buffer":             {backend.HostMemory, allowed, direct, backend.PathHost},
		"managed":                 {backend.ManagedMemory, allowed, direct, backend.PathBounce},
		"forced":                  {"", Policy{Bounce: BounceForced}, nil, backend.PathBounce},
		"posix":                   {"", allowed, &tally{bytes: 100, posix: 1}, backend.PathBounce},
		"posix though forbidden":  {"", strict, &tally{bytes: 100, posix: 1}, backend.PathBounce},
		"both":                    {"", allowed, &tally{bytes: 100, posix: 1, p2p: 999}, backend.PathMixed},
		"file system check off":   {"", Policy{Bounce: BounceForbidden, Strict: true, Unchecked: true}, direct, backend.PathUnverified},
		"unaligned":               {"", allowed, &tally{bytes: 100, nvfs: 1, irregular: 1}, backend.PathMixed},
		"nvfs":                    {"", allowed, direct, backend.PathDirect},
		"p2p":                     {"", allowed, &tally{bytes: 100, p2p: 1}, backend.PathDirect},
		"too few bytes":           {"", allowed, &tally{bytes: 99, nvfs: 1}, backend.PathUnverified},
		"silent counters":         {"", strict, &tally{}, backend.PathUnverified},
		"no counters":             {"", Policy{Bounce: BounceAllowed, Strict: true}, nil, backend.PathUnverified},
		"no counters, forbidden":  {"", forbidden, nil, backend.PathUnverified},
		"no counters, but strict": {"", strict, nil, backend.PathDirect},
	} {
		if got := (facts{memory: c.memory, policy: c.policy, counted: c.counted, bytes: 100}).judge(); got.Path != c.want || got.Evidence == "" {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

func TestEvidenceSaysWhenBatchCountersExceedTheRequests(t *testing.T) {
	for posix, want := range map[int64]string{
		3: "cuFile counted 3 MiB in 3 posix, 0 nvfs and 0 p2p reads; bounce is allowed",
		4: "cuFile counted 3 MiB in 4 posix, 0 nvfs and 0 p2p reads; the phase completed 3 reads, but batch counts may include repeats and the other direction; bounce is allowed",
	} {
		f := facts{title: "cuFile", policy: Policy{Bounce: BounceAllowed}, access: backend.Read, submit: backend.Queued, requests: 3, counted: &tally{bytes: 3 << 20, posix: posix}}
		if got := f.evidence(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSumTakesEveryGPUAndOneDirection(t *testing.T) {
	var stats Stats
	stats.GPUs[0].Reads = Counters{Bytes: 1, NVFS: 2}
	stats.GPUs[15] = GPUStats{Reads: Counters{Bytes: 4, P2P: 8, Rerouted: 1}, Sparse: 1, Writes: Counters{Bytes: 16, POSIX: 32}}
	if reads, writes := sum(&stats, backend.Read), sum(&stats, backend.Write); reads != (tally{bytes: 5, nvfs: 2, p2p: 8, irregular: 2}) || writes != (tally{bytes: 16, posix: 32}) {
		t.Errorf("got %+v and %+v", reads, writes)
	}
}

func TestEverySharedCodeHasWordsAndACause(t *testing.T) {
	for code := Code(5001); code <= 5038; code++ {
		if m := meanings[code]; (m.Text == "" || m.Cause == "") && code != 5021 && code != 5032 {
			t.Errorf("%d: %+v", code, m)
		}
	}
}
