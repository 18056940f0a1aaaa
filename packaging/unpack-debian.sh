#!/bin/sh
# Usage: unpack-debian.sh SUITE[:ARCHITECTURE] FOLDER PACKAGE...
#
# Unpack packages of a Debian release into FOLDER, and list their sources in FOLDER/sources.txt. They
# come from the mirror that this machine already uses. Nothing is installed, and root is not needed.
set -eu

suite=${1%:*}
case $1 in *:*) architecture=${1#*:} ;; *) architecture=$(dpkg --print-architecture) ;; esac
folder=$2
shift 2
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
# shellcheck disable=SC2016 # apt expands this
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
if [ -z "$mirror" ]; then
    echo "$0: apt knows no Debian mirror; this needs Debian, after apt-get update" >&2
    exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$work/none" "$work/root"
echo "deb [signed-by=$keyring] $mirror $suite main" >"$work/sources.list"

private_apt() {
    (cd "$work" && apt-get -qq -o APT::Architecture="$architecture" \
        -o APT::Architectures="$architecture" -o Dir::Etc::SourceList="$work/sources.list" \
        -o Dir::Etc::SourceParts="$work/none" -o Dir::State::Lists="$work/lists" \
        -o Dir::State::status=/dev/null -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)" "$@")
}

private_apt update
private_apt download "$@"
for package in "$work"/*.deb; do
    dpkg-deb --extract "$package" "$work/root"
    # shellcheck disable=SC2016 # dpkg-deb expands these
    dpkg-deb --show --showformat '${Package}: ${source:Package} ${source:Version}\n' "$package" \
        >>"$work/root/sources.txt"
done

# Links that start at / would lead back to this machine's own libc.
find "$work/root" -type l -lname '/*' | while read -r link; do
    ln -sfr "$work/root$(readlink "$link")" "$link"
done
for merged in lib lib64; do
    [ -e "$work/root/$merged" ] || ln -s "usr/$merged" "$work/root/$merged"
done

mkdir -p "$(dirname "$folder")"
rm -rf "$folder"
mv "$work/root" "$folder"
