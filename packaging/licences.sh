#!/bin/sh
# Usage: licences.sh TREE FOLDER
#
# Put into FOLDER the licences of the libraries that unpack-debian.sh has unpacked into TREE.
set -eu

tree=$1
folder=$2

for notice in "$tree"/usr/share/doc/*/copyright; do
    package=$(basename "$(dirname "$notice")")
    case $package in *-dev) cp "$notice" "$folder/${package%-dev}" ;; esac
done
for text in GPL-2 GPL-3 LGPL-2 LGPL-2.1 LGPL-3; do
    cp "/usr/share/common-licenses/$text" "$folder/"
done

cat >"$folder/README" <<END
The programs in bin/ are linked statically with the libraries of these Debian packages, unchanged.
Each one's notice is beside this file. After each is the source package and version that it was
built from, which Debian publishes. \`make release\` in envrace's sources links the programs again,
with these libraries or with changed ones.

$(grep -e '-dev: ' "$tree/sources.txt")

The programs and lib/libenvrace.so also hold parts of GCC's libgcc, under the GPL, version 3, with
the GCC Runtime Library Exception, and glibc's start-up code, under the LGPL, version 2.1.
END
