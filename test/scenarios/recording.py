"""What a trace holds, seen through test/drivers/trace_dump.c and not through the analysis."""
from typing import NamedTuple

import harness

LOCKS_CUT, WORDS_CUT, OVERRIDES_CUT, OWN_FOLDER = (1 << bit for bit in range(11, 15))


class Record(NamedTuple):
    image: int
    thread: int
    flags: int
    old_value: int
    value: int
    calls: int
    lifetimes: str  # of its locks, each followed by a comma
    op: str
    name: str


class Recording:
    """The latest run of a trace: `counts` by name, `records` of its accesses, and `accesses` as
    (image, thread, op, name)."""

    def __init__(self, trace, *options):
        output = harness.call([harness.BUILD / "test/drivers/trace_dump", trace, *options],
                              check=True).stdout
        head, *lines = output.split("\n")
        self.counts = {key: int(value) for key, value in (f.split("=") for f in head.split())}
        rows = [line.split(" ", 8) for line in lines if line.count(" ") >= 8]
        self.records = [Record(*map(int, row[:6]), *row[6:]) for row in rows]
        self.accesses = [(str(r.image), str(r.thread), r.op, r.name) for r in self.records]

    def of(self, op, name=None):
        return [r for r in self.records if r.op == op and name in (None, r.name)]

    def names(self, op):
        return {name for _, _, done, name in self.accesses if done == op}

    def readers_of(self, name):
        return {access[:2] for access in self.accesses if access[2:] == ("getenv", name)}
