package testenv

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// Launcher is an MPI launcher.
type Launcher string

// Command starts so many ranks on this machine, however few cores it has, through shared memory.
func (l Launcher) Command(ranks int) []string {
	return []string{
		"env", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_btl=self,vader",
		"OMPI_MCA_rmaps_base_oversubscribe=1", "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe", "UCX_TLS=self,posix",
		string(l), "-n", strconv.Itoa(ranks),
	}
}

// EachLauncher runs a test under Debian's Open MPI and MPICH, or under the launchers that
// GDSBENCH_TEST_LAUNCHERS lists.
func EachLauncher(t *testing.T, test func(*testing.T, Launcher)) {
	names := strings.Fields(os.Getenv("GDSBENCH_TEST_LAUNCHERS"))
	if len(names) == 0 {
		names = []string{"mpirun.openmpi", "mpiexec.mpich"}
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) { test(t, Launcher(Tool(t, name))) })
	}
}
