#!/bin/sh
# Turn an installed tree into a Debian package.
#
#   deb.sh TREE VERSION FOLDER

set -eu
umask 022

tree=$(cd "$1" && pwd)
version=$2
folder=$3
architecture=$(dpkg --print-architecture)

gzip -9nf "$tree"/usr/share/man/man1/*.1
mv "$tree/usr/share/doc/envrace/COPYING" "$tree/usr/share/doc/envrace/copyright"
mv "$tree/usr/share/zsh/site-functions" "$tree/usr/share/zsh/vendor-completions"
strip --strip-debug "$tree/usr/bin/envrace" "$tree/usr/bin/envrace-report" \
    "$tree"/usr/lib/*/libenvrace.so

# dpkg-shlibdeps works only inside a source package.
mkdir "$tree/debian"
touch "$tree/debian/control"
depends=$(cd "$tree" && dpkg-shlibdeps -O usr/bin/envrace usr/lib/*/libenvrace.so 2>/dev/null)
rm -r "$tree/debian"

size=$(du -sk "$tree" | cut -f1)
mkdir "$tree/DEBIAN"
echo 'activate-noawait ldconfig' >"$tree/DEBIAN/triggers"
cat >"$tree/DEBIAN/control" <<END
Package: envrace
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-The envrace project} <${DEBEMAIL:-envrace@example.invalid}>
Installed-Size: $size
Depends: ${depends#shlibs:Depends=}
Suggests: libunwind8
Section: devel
Priority: optional
Description: find races on environment variables
 envrace records one run of an unmodified test suite or threaded program, names
 the tests that share an environment variable without a lock, and reruns them
 in the order that fails.
END
chmod -R go-w,a+rX "$tree"
dpkg-deb --root-owner-group --build "$tree" "$folder/envrace_${version}_$architecture.deb"
