"""What a trace holds, seen through test/drivers/trace_dump.c and not through the analysis."""
import harness


class Recording:
    """The latest run of a trace: `counts` by name, and `accesses` as (image, thread, op, name)."""

    def __init__(self, trace):
        output = harness.call([harness.BUILD / "test/drivers/trace_dump", trace], check=True).stdout
        head, *lines = output.split("\n")
        self.counts = {key: int(value) for key, value in (f.split("=") for f in head.split())}
        self.accesses = [tuple(line.split(" ", 3)) for line in lines if line.count(" ") >= 3]

    def names(self, op):
        return {name for _, _, done, name in self.accesses if done == op}

    def readers_of(self, name):
        return {access[:2] for access in self.accesses if access[2:] == ("getenv", name)}
