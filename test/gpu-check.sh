#!/bin/sh
# usage: run DIRECTORY [bench]
# Runs gdsbench's GPU tests, or its GPU benchmarks, on this machine's GPU. DIRECTORY must be on ext4
# or XFS, with 2 GiB free; it is left as it was found.
set -eu
[ -d "${1:-}" ] || { echo "usage: $0 DIRECTORY [bench]" >&2; exit 2; }
here=$(cd "$(dirname "$0")" && pwd)
TMPDIR=$(cd "$1" && pwd)
export TMPDIR GDSBENCH_TEST_GPU=1 GDSBENCH_TEST_PROGRAM="$here/gdsbench"

if [ "${2:-}" = bench ]; then
	"$here/kernels.test" -test.run '^$' -test.bench .
	exec "$here/test.test" -test.v -test.run '^$' -test.bench GPU
fi

log=$(mktemp)
trap 'rm -f "$log"' EXIT
for suite in "$here"/*.test; do
	"$suite" -test.v -test.run '^TestGPU' 2>&1 || echo "--- FAIL: $(basename "$suite")"
done | tee "$log"
count() { grep -c -- "--- $1: " "$log" || true; }
echo "$(count PASS) passed, $(count FAIL) failed, $(count SKIP) skipped"
[ "$(count FAIL)" = 0 ] && [ "$(count PASS)" != 0 ]
