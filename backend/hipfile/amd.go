package hipfile

import (
	"os"
	"strings"

	"gdsbench/backend/internal/gpudirect"
	"gdsbench/internal/dl"
)

const (
	allowVariable     = "HIPFILE_ALLOW_COMPAT_MODE"
	forceVariable     = "HIPFILE_FORCE_COMPAT_MODE"
	uncheckedVariable = "HIPFILE_UNSUPPORTED_FILE_SYSTEMS"
	statsVariable     = "HIPFILE_STATS_LEVEL"
)

// amdDriver is the AMD build, which is set up through the environment alone.
type amdDriver struct {
	policy gpudirect.Policy
	stats  dl.Func // from 0.5 on
}

func newAMDDriver(requireDirect bool) *amdDriver {
	// None of these calls can fail with these names.
	_ = os.Setenv(statsVariable, "1")
	if requireDirect {
		_ = os.Setenv(allowVariable, "false")
		_ = os.Unsetenv(forceVariable)
	}
	policy := gpudirect.Policy{
		Bounce:    gpudirect.BounceAllowed,
		Strict:    true,
		Unchecked: isSet(uncheckedVariable, "true"),
		Uncounted: "hipFile counts its paths from 0.5 on. With an older one, --require-direct gives the proof.",
	}
	switch {
	case isSet(forceVariable, "true"):
		policy.Bounce = gpudirect.BounceForced
	case isSet(allowVariable, "false"):
		policy.Bounce = gpudirect.BounceForbidden
	}
	return &amdDriver{policy: policy}
}

// hipFile knows only the words true and false: it ignores 0 and 1.
func isSet(variable, word string) bool { return strings.EqualFold(os.Getenv(variable), word) }

func (*amdDriver) Start(open func() error) error { return open() }
func (d *amdDriver) Policy() gpudirect.Policy    { return d.policy }
func (d *amdDriver) Stats() *gpudirect.Stats     { return gpudirect.ReadStats(d.stats) }
func (*amdDriver) Close() error                  { return nil }

func (*amdDriver) Explain(code gpudirect.Code, _ string) string {
	if code == gpudirect.CodeNotInitialised {
		return "hipFile did not start. Check the installation with ais-check."
	}
	return ""
}

func (*amdDriver) Obstacle() string {
	return "hipFile goes directly only with amdgpu-dkms, a kernel with CONFIG_PCI_P2PDMA, XFS or ext4 (data=ordered) on NVMe, and a -t that is a multiple of 4k. ais-check tests the first two."
}
