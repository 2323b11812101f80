#!/usr/bin/env bash
# usage: dist.sh DIRECTORY NAME ARCH...
# Packs each build/ARCH/gdsbench as NAME-linux-ARCH.tar.gz, laid out as an installation is.
set -euo pipefail
export LC_ALL=C
directory=$1 name=$2
shift 2

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$directory"
tarballs=()
for arch; do
	top=$name-linux-$arch
	DESTDIR='' PREFIX=$stage/$top packaging/install.sh install "build/$arch/gdsbench" "build/$("$GO" env GOHOSTARCH)/gdsbench"
	packaging/licenses.sh "build/$arch/gdsbench" "$stage/$top/share/doc/gdsbench/licenses"
	tar -C "$stage" --create --format=gnu --sort=name --mtime="@$SOURCE_DATE_EPOCH" \
		--owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX,a-s "$top" | gzip --no-name >"$directory/$top.tar.gz"
	tarballs+=("$top.tar.gz")
done
cd "$directory"
sha256sum "${tarballs[@]}" | tee SHA256SUMS
