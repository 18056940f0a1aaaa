#!/bin/sh
# Print OWNER/NAME@COMMIT if the sources in the folder $1 were cloned from GitHub, else nothing.

[ -e "$1/.git" ] || exit 0
origin=$(git -C "$1" remote get-url origin 2>/dev/null) || exit 0

# cargo's checkout, git/checkouts/NAME/COMMIT, is a clone of git/db/NAME, which knows its origin.
above=$(cd -P "$1/.." && pwd)
fetched=$above/../../db/${above##*/}/FETCH_HEAD
[ ! -f "$fetched" ] || origin=$(sed -n '1s/.*[[:space:]]//p' "$fetched")

echo "$origin" | sed -E -n -e 's,(\.git)?/?$,,' \
    -e "s,.*github\.com[:/]([A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+)\$,\1@$(git -C "$1" rev-parse HEAD),p"
