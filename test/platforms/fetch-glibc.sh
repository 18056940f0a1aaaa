#!/bin/sh
# Usage: fetch-glibc.sh SUITE FOLDER [PACKAGE...]
#
# Unpack the glibc of another Debian release, its headers and each PACKAGE into FOLDER. They come
# from the mirror that this machine already uses. Nothing is installed, and root is not needed.
set -eu

suite=$1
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
    (cd "$work" && apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" \
        -o Dir::Etc::SourceParts="$work/none" -o Dir::State::Lists="$work/lists" \
        -o Dir::State::status=/dev/null -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)" "$@")
}

private_apt update
private_apt download libc6 libc6-dev linux-libc-dev "$@"
for package in "$work"/*.deb; do
    dpkg-deb --extract "$package" "$work/root"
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
