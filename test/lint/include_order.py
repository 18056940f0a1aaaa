"""Checks that includes run one way: down the order of folders, and never in a circle. Also that
no folder is too crowded to take in at a glance.

usage: include_order.py SOURCE_TREE
"""

import graphlib
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

# A file may include from its own level and from those before it. Its level is the one with the
# longest matching prefix.
TOOL_LEVELS = [
    ["lib/base/"],
    ["lib/trace/"],
    ["lib/symbols/"],
    ["lib/analysis/"],
    ["lib/rerun/"],
    ["lib/report/report.h", "lib/report/programs.", "lib/report/texts."],
    ["lib/report/advice/"],
    ["lib/report/findings/"],
    ["lib/report/blind_spots/"],
    ["lib/report/"],
    ["lib/output/"],
    ["lib/accept/", "lib/patch/"],
    ["lib/audit/"],
    ["tools/common/"],
    ["tools/launch/"],
    ["tools/options/"],
    ["tools/steps/"],
    ["tools/doctor/", "tools/fix/"],
    ["tools/commands/"],
    ["tools/envrace"],
]
RUNTIME_LEVELS = [
    ["lib/runtime/platform/"],
    ["lib/runtime/core/"],
    ["lib/runtime/record/", "lib/runtime/hosts/"],
    ["lib/runtime/scheduler/"],
    ["lib/runtime/events/"],
    ["lib/runtime/start."],
    ["lib/runtime/hooks/", "lib/runtime/platform/linux/hooks_",
     "lib/runtime/platform/darwin/hooks_"],
]
# Folders that are held to less than their level allows.
ONLY = {
    "lib/output/": re.compile(r"lib/(output/|base/|report/report\.h$)"),
    "lib/runtime/": re.compile(r"lib/(runtime/|trace/[^/]*$)"),
}
MOST_SOURCES = 20
# Each of these is a program by itself, found by its name and never read beside the others.
UNCOUNTED = re.compile(r"test/(subjects/|unit/[^/]*_test\.c$)")
INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)

Includes = dict[str, list[str]]


def level_of(path: str, levels: list[list[str]]) -> int | None:
    matches = [(len(prefix), level) for level, prefixes in enumerate(levels)
               for prefix in prefixes if path.startswith(prefix)]
    return max(matches)[1] if matches else None


def read_includes(top: Path) -> Includes:
    """Each source's includes, less the generated and the public headers."""
    def resolve(source: Path, name: str) -> Iterator[str]:
        for folder in (source.parent, top / "lib", top / "tools"):
            if (folder / name).is_file():
                yield (folder / name).resolve().relative_to(top).as_posix()
                return

    sources = sorted([*top.glob("lib/**/*.[ch]"), *top.glob("tools/**/*.[ch]")])
    return {source.relative_to(top).as_posix():
            [header for name in INCLUDE.findall(source.read_text(encoding="utf-8"))
             for header in resolve(source, name)]
            for source in sources}


def may_include(source: str, header: str, levels: list[list[str]]) -> bool:
    for folder, allowed in ONLY.items():
        if source.startswith(folder) and not allowed.match(header):
            return False
    own, other = level_of(source, levels), level_of(header, levels)
    if other is None:
        return levels is RUNTIME_LEVELS
    return own is not None and other <= own


def wrong_directions(includes: Includes) -> Iterator[str]:
    for source, headers in includes.items():
        levels = RUNTIME_LEVELS if source.startswith("lib/runtime/") else TOOL_LEVELS
        if level_of(source, levels) is None:
            yield f"{source}: its folder has no place in {Path(__file__).name}"
            continue
        for header in headers:
            if not may_include(source, header, levels):
                yield f"{source}: may not include {header}"


def circles(includes: Includes) -> Iterator[str]:
    """A source and its header are one module."""
    needs: dict[str, set[str]] = {}
    for source, headers in includes.items():
        needs.setdefault(source[:-2], set()).update({h[:-2] for h in headers} - {source[:-2]})
    while True:
        try:
            graphlib.TopologicalSorter({m: sorted(n) for m, n in needs.items()}).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            yield "a circle of includes: " + " -> ".join(circle)
            needs[circle[0]].remove(circle[1])


def crowded_folders(top: Path) -> Iterator[str]:
    sources = [path.relative_to(top) for part in ("lib", "tools", "test")
               for path in top.glob(f"{part}/**/*.c")]
    counts = Counter(path.parent for path in sources if not UNCOUNTED.match(path.as_posix()))
    for folder, count in sorted(counts.items()):
        if count > MOST_SOURCES:
            yield f"{folder}: {count} sources, where {MOST_SOURCES} are the most; split it"


def main() -> int:
    top = Path(sys.argv[1]).resolve()
    includes = read_includes(top)
    faults = [*wrong_directions(includes), *circles(includes), *crowded_folders(top)]
    if not includes:
        faults.append(f"{sys.argv[1]}: no sources")
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
