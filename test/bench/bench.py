#!/usr/bin/env python3
"""Measure what envrace costs, and compare that with its targets."""
import argparse
import gzip
import json
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import figures
import subjects
import suites

RIVALS = ("ThreadSanitizer", "helgrind", "ltrace")
TABLES = {
    "recording": ("work", "native", "envrace", "must reach", "aim", "met", *RIVALS),
    "growth": ("input", "usual size", "ten times", "growth", "at most", "met"),
    "auditing": ("suite", "`cargo test`", "`envrace audit`", "must reach", "met"),
    "limits": ("quantity", "measured", "limit", "met"),
    "settling": ("suite", "`cargo test`", "`envrace cargo test`", "ratio", "reruns", "peak memory",
                 "must reach", "aim", "met", "verdicts"),
}
WRAPPERS = {"helgrind": ["valgrind", "--tool=helgrind", "--log-file=/dev/null"],
            "ltrace": ["ltrace", "-f", "-o", "/dev/null", "-e",
                       "getenv+setenv+unsetenv+pthread_mutex_lock+pthread_mutex_unlock"]}
MIB = 1 << 20


@dataclass
class Cost:
    seconds: float  # by the chosen clock
    wall_seconds: float
    peak_bytes: int
    output: str


def duration(seconds):
    for unit, scale in (("s", 1), ("ms", 1e3), ("µs", 1e6)):
        if seconds * scale >= 1:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def times(ratio):
    return f"{ratio:,.{2 if ratio < 10 else 1 if ratio < 100 else 0}f}x"


def met(holds):
    return "yes" if holds else "**no**"


def resident_bytes(memory_map):
    """Of all mappings in a copy of /proc/self/smaps, but for the trace."""
    sizes = re.findall(r"(?m)^[0-9a-f]+-[0-9a-f]+ (.*)\n(?:.*\n)*?Rss: +(\d+)", memory_map)
    return sum(int(kib) * 1024 for mapping, kib in sizes if not mapping.endswith("trace.bin"))


class Bench:
    def __init__(self, options):
        self.options = options
        self.build = options.build.resolve()
        self.folder = self.build / "bench"
        self.folder.mkdir(exist_ok=True)
        self.trace = self.folder / "trace.bin"
        self.environment = {name: value for name, value in os.environ.items() if not re.match(
            "ENVRACE_|LD_PRELOAD|MAKE|MFLAGS|CARGO_TARGET_DIR|RUST_TEST|RUST_BACKTRACE", name)}
        self.preload = {"LD_PRELOAD": self.build / "libenvrace.so", "ENVRACE_TRACE": self.trace}
        self.subjects = subjects.Subjects(self.folder, self.environment)
        self.rows = {table: [] for table in TABLES}
        self.settled = {}

    def add(self, table, *cells):
        self.rows[table].append(cells)
        print("  " + " | ".join(cells), file=sys.stderr)

    def run(self, command, settings=None, *, count=1, cwd=None, statuses=(0,), inherited=None):
        """SETTINGS reach the command alone, and INHERITED ones its launcher too."""
        result, log = self.folder / "result", self.folder / "log"
        words = [f"{name}={value}" for name, value in (settings or {}).items()]
        with open(log, "w") as output:
            subprocess.run([self.subjects.c("launch"), result, str(count), *words, *command],
                           cwd=cwd or self.folder, env={**self.environment, **(inherited or {})},
                           stdin=subprocess.DEVNULL, stdout=output, stderr=output, check=True)
        wall, cpu, kib, status = map(float, result.read_text().split())
        text = log.read_text(errors="replace")
        if status not in statuses:
            raise RuntimeError(f"{command[0]} ended with status {status:.0f}:\n{text[-2000:]}")
        return Cost(cpu if self.options.cpu else wall, wall, int(kib) * 1024, text)

    def record(self, command, settings=None, **options):
        """Into a new trace, whose creation counts."""
        self.trace.unlink(missing_ok=True)
        cost = self.run(command, {**self.preload, **(settings or {})}, **options)
        if not self.trace.exists():
            raise RuntimeError(f"nothing was recorded:\n{cost.output[-2000:]}")
        return cost

    def report(self, *arguments, trace=None):
        return self.run([self.build / "envrace-report", *arguments, trace or self.trace],
                        statuses=(0, 3, 66))

    def alternate(self, rounds, native, other):
        """The median of NATIVE's seconds, and of OTHER's ratio to the native run beside it."""
        pairs = []
        for number in range(self.options.rounds or rounds):
            pairs.append((native(), other()) if number % 2 else (other(), native())[::-1])
        return (statistics.median(plain for plain, _ in pairs),
                statistics.median(cost / plain for plain, cost in pairs))

    def compare(self, title, targets, rounds, measure, rivals=RIVALS):
        """MEASURE gives the seconds under a tool: "native", "envrace" or one of RIVALS."""
        def against(tool, count):
            return self.alternate(count, lambda: measure("native"), lambda: measure(tool))

        def rival(tool):
            if tool not in rivals or self.options.alone:
                return ""
            try:
                if tool in WRAPPERS and not shutil.which(WRAPPERS[tool][0]):
                    return "not installed"
                return times(against(tool, 1 if tool in WRAPPERS else 3)[1])
            except RuntimeError as failure:
                print(f"{tool}: {failure}", file=sys.stderr)
                return "failed"

        measure("native")
        seconds, ratio = against("envrace", rounds)
        self.add("recording", title, duration(seconds), times(ratio), *(f"{t}x" for t in targets),
                 met(ratio <= targets[0]), *map(rival, RIVALS))

    def under(self, tool, command, **options):
        if tool == "envrace":
            return self.record(command, **options)
        settings = {"TSAN_OPTIONS": "report_bugs=0"} if tool == "ThreadSanitizer" else {}
        return self.run([*WRAPPERS.get(tool, ()), *command], settings, **options)

    def loop(self, title, targets, work, threads, turns=3_000_000, rivals=RIVALS):
        def measure(tool):
            flags = ["-fsanitize=thread"] if tool == "ThreadSanitizer" else []
            count = {"ltrace": 2_000, "helgrind": 50_000}.get(tool, turns)
            command = [self.subjects.c("loops", *flags), work, str(threads), str(count)]
            cost = self.under(tool, command)
            if self.options.cpu and tool != "helgrind":  # whose start-up would outweigh its loop
                return cost.seconds / count
            return float(cost.output.split()[-1])
        self.compare(title, targets, 41, measure, rivals)

    def row_getenv(self):
        self.loop("`getenv` that misses among 50 variables, 10 frames deep", (2.5, 1.5),
                  "getenv", 1)
        self.loop("the same on 2 threads", (2.5, 1.5), "getenv", 2)

    def row_mutex(self):
        self.loop("uncontended `pthread_mutex_lock` and unlock", (2, 1.3), "mutex", 1)

    def row_paths(self):
        self.loop("`access` of a relative path, in a program that runs no tests", (1.05, 1.01),
                  "paths", 1, 100_000, ())

    def suite(self, title, statics, rivals):
        text = subjects.locking_suite(statics)
        self.compare(title, (1.5, 1.15), 41, lambda tool: self.under(
            tool, [self.subjects.rust(f"locking{statics}", text, tool == "ThreadSanitizer")]
        ).seconds, rivals)

    def row_tests(self):
        self.suite("500 Rust tests that lock, set, read and remove", "", RIVALS)

    def row_statics(self):
        self.suite("the same with one static of 1 MiB", "one", RIVALS)
        self.suite("the same with 16,384 statics of 64 bytes", "many", ())
        self.suite("the same with four statics that point into the heap", "boxes", ())

    def row_true(self):
        def measure(tool, place):
            if tool != "envrace":
                count = 200 if tool == "native" else 3
                return self.under(tool, ["/bin/true"], count=count).seconds
            self.record(["/bin/true"])
            return self.run(["/bin/true"], count=200, **{place: self.preload}).seconds
        self.compare("starting `/bin/true` within a recorded command", (1.3, 1.1), 41,
                     lambda tool: measure(tool, "inherited"), WRAPPERS)
        self.compare("starting `/bin/true` as a run of its own", (1.3, 1.1), 41,
                     lambda tool: measure(tool, "settings"), ())

    def row_cargo(self):
        folder = self.options.crate or self.subjects.real_crate()
        name = folder.name if self.options.crate else f"{subjects.CRATE} {subjects.CRATE_VERSION}"
        target = self.folder / "target"

        def measure(tool, build):
            if build:
                shutil.rmtree(target, ignore_errors=True)
            return self.under(tool, ["cargo", "test", "--offline", "--target-dir", target],
                              cwd=folder).seconds
        self.compare(f"`cargo test` of {name}, with its build", (1.05, 1.01), 11,
                     lambda tool: measure(tool, True), ())
        self.compare("the same, already built", (1.05, 1.01), 41,
                     lambda tool: measure(tool, False), ())

    def audit(self, title, folder, rounds):
        command = ["cargo", "test", "--offline", "--target-dir", self.folder / "target"]

        def audited():
            self.trace.unlink(missing_ok=True)
            return self.run([self.build / "envrace", "audit", "--trace", self.trace, "--",
                             *command], cwd=folder, statuses=(0, 66)).seconds
        self.run(command, cwd=folder)
        seconds, ratio = self.alternate(rounds, lambda: self.run(command, cwd=folder).seconds,
                                        audited)
        self.add("auditing", title, duration(seconds), times(ratio), "1.2x", met(ratio <= 1.2))

    def row_audit(self):
        small = suites.heap_text(6)
        for name, title, text in (
                ("small", "6 tests of 3 ms in a binary crate", small + "fn main() {}"),
                ("library", "the same in a library, for which rustdoc runs too", small),
                ("large", "6,000 tests of 3 ms, of which 2,000 write", suites.heap_text(6000))):
            source = "src/main.rs" if name == "small" else "src/lib.rs"
            self.audit(title, self.subjects.package(f"audit_{name}", "", {source: text}),
                       3 if name == "large" else 21)
        self.audit(f"{subjects.CRATE} {subjects.CRATE_VERSION}", self.subjects.real_crate(), 5)

    def growth(self, title, commands, settings=None):
        points = []
        traces = [self.folder / f"{size}.bin" for size in ("usual", "large")]
        for command, trace in zip(commands, traces):
            self.record(command, settings)
            self.trace.rename(trace)
        rounds = [[self.report(trace=trace) for trace in traces]
                  for _ in range(self.options.rounds or 9)]
        for trace, costs in zip(traces, zip(*rounds)):
            trace.unlink()
            if "no events lost" not in costs[0].output:
                raise RuntimeError(f"{title}: events were lost:\n{costs[0].output[-2000:]}")
            points.append((statistics.median(cost.seconds for cost in costs), costs[0].peak_bytes))
        for quantity, show, (usual, large) in zip(
                ("time", "memory"), (duration, lambda size: f"{size / MIB:.1f} MiB"), zip(*points)):
            self.add("growth", f"reporting {title}: {quantity}", show(usual), show(large),
                     times(large / usual), "12x", met(large / usual <= 12))

    def row_accesses(self):
        for work, title in (("writes", "racing writes and reads"), ("names", "reads of new names")):
            self.growth(f"100,000 {title}",
                        [[self.subjects.c("loops"), work, "2", str(count // 2)]
                         for count in (100_000, 1_000_000)], {"ENVRACE_SIZE": 512})

    def reading_suite(self, tests):
        return self.subjects.rust(f"reading{tests}", subjects.reading_suite(tests))

    def row_suites(self):
        self.growth("1,000 tests, a tenth of them writers",
                    [[self.reading_suite(tests)] for tests in (1_000, 10_000)])

    def row_debuginfo(self):
        binary, objects = self.folder / "heavy", self.subjects.heavy_objects(200_000_000)
        links = {linker: self.run(["c++", f"-fuse-ld={linker}", *objects, "-pthread", "-o", binary])
                 for linker in ("lld", "bfd") if shutil.which(f"ld.{linker}")}
        self.record([binary])
        costs = [self.report() for _ in range(5)]
        if "heavy_unit.cc:" not in costs[0].output:
            raise RuntimeError(f"the report has no source lines:\n{costs[0].output[-2000:]}")
        seconds = statistics.median(cost.seconds for cost in costs)
        size = self.subjects.debug_bytes(binary)
        self.add("limits", f"report on a binary with {size / 1e6:.0f} MB of debug information",
                 duration(seconds), "its link: " + ", ".join(
                     f"{duration(cost.seconds)} with {linker}" for linker, cost in links.items()),
                 met(seconds < min(cost.seconds for cost in links.values())))
        binary.unlink()

    def row_memory(self):
        def added_by_threads(count):
            command = [self.subjects.c("loops"), "threads", "1", str(count)]
            return resident_bytes(self.record(command).output) - \
                resident_bytes(self.run(command).output)

        def in_suite(start):
            start([self.reading_suite(10_000)], {"MAP_FILE": self.folder / "map"})
            return resident_bytes((self.folder / "map").read_text())

        few, many = added_by_threads(1_000), added_by_threads(21_000)
        by_tests = in_suite(self.record) - in_suite(self.run)
        for title, added in (("a C program", few), ("a suite of 10,000 tests", by_tests)):
            self.add("limits", f"memory added to {title}, without the trace's pages",
                     f"{added / MIB:.2f} MiB", "4 MiB", met(added <= 4 * MIB))
        # Resident sizes differ by some pages from run to run, which is a few bytes a thread.
        each = max(0, many - few) / 20_000
        self.add("limits", "memory kept for each thread that has ended", f"{each:.0f} bytes",
                 "nothing", met(each < 16))

    def row_trace(self):
        self.record([self.reading_suite(10_000)])
        whole = "no events lost" in self.report().output
        room = self.trace.stat().st_size
        self.add("limits", f"10,000 tests in the default trace of {room / MIB:.0f} MiB",
                 "no loss" if whole else "loss", "no loss", met(whole))
        self.record(["cargo", "test", "--offline"], cwd=self.subjects.real_crate())
        self.run([self.build / "envrace", "pack", self.trace])
        size = len(gzip.compress(self.trace.read_bytes(), 6))
        self.add("limits", f"packed trace of {subjects.CRATE}'s `cargo test`, after gzip",
                 f"{size / 1024:.0f} KiB", "100 KiB", met(size < 100 * 1024))

    def settle(self, command, cwd=None):
        """The cost of `envrace run`, and its report."""
        report = self.folder / "report.json"
        self.trace.unlink(missing_ok=True)
        cost = self.run([self.build / "envrace", "run", "--trace", self.trace, "--format", "json",
                         "--output", report, "--", *command], cwd=cwd, statuses=(0, 3, 66))
        return cost, json.loads(report.read_text())

    def settle_suite(self, suite):
        """Adds its row, once. Returns the seconds and the reruns that it took."""
        if suite.name in self.settled:
            return self.settled[suite.name]
        folder = self.subjects.package(suite.name, suite.dependencies,
                                       {"tests/suite.rs": suite.text})
        self.subjects.run("cargo", "test", "--no-run", cwd=folder)
        command = ["cargo", "test", "--offline", "--test", "suite"]
        plain = statistics.median(self.run(command, cwd=folder).wall_seconds for _ in range(3))
        results = [self.settle(command, folder) for _ in range(self.options.rounds or 1)]
        cost, report = sorted(results, key=lambda each: each[0].wall_seconds)[len(results) // 2]
        ratio, reruns = cost.wall_seconds / plain, report["summary"]["reruns"]
        fault = suite.fault_in(report)
        measured, unit = (cost.wall_seconds, " s") if suite.in_seconds else (ratio, "x")
        self.add("settling", suite.title, duration(plain), duration(cost.wall_seconds),
                 times(ratio), f"{reruns:,}", f"{cost.peak_bytes / MIB:.0f} MiB",
                 *(f"{target}{unit}" for target in suite.targets),
                 met(measured <= suite.targets[0] and not fault), fault or "right")
        self.settled[suite.name] = cost.wall_seconds, reruns
        return self.settled[suite.name]

    def row_serial(self):
        self.settle_suite(suites.serial())

    def row_mixed(self):
        self.settle_suite(suites.mixed(1))

    def row_heap(self):
        self.settle_suite(suites.heap(1))

    def row_unlocked(self):
        self.settle_suite(suites.unlocked())

    def row_growth(self):
        for make in suites.mixed, suites.heap:
            points = [self.settle_suite(make(scale)) for scale in (1, 10)]
            for quantity, show, (usual, large) in zip(("time", "reruns"), (duration, str),
                                                      zip(*points)):
                ratio = large / max(usual, 1) if quantity == "reruns" else large / usual
                self.add("growth", f"settling `{make.__name__}`: {quantity}", show(usual),
                         show(large), times(ratio), "12x", met(ratio <= 12))

    def row_slow_shell(self):
        self.settle_suite(suites.slow_shell())

    def row_slow_readers(self):
        self.settle_suite(suites.slow_readers())

    def row_crowded(self):
        self.settle_suite(suites.mixed(10, readers_grow=True))

    def row_binaries(self):
        binaries = [self.subjects.rust(f"member{i}", suites.member(i)) for i in range(60)]
        peaks = []
        for count in 1, len(binaries):
            cost, report = self.settle(["sh", "-c", "for suite; do $suite --test-threads=1; done",
                                        "sh", *binaries[:count]])
            if len(report["findings"]) != count:
                raise RuntimeError(f"{len(report['findings'])} races found in {count} binaries")
            peaks.append(cost.peak_bytes)
        self.add("limits", f"peak memory of `envrace run` on {len(binaries)} test binaries",
                 f"{peaks[1] / MIB:.0f} MiB", f"twice the {peaks[0] / MIB:.0f} MiB for one",
                 met(peaks[1] <= 2 * peaks[0]))

    def machine(self):
        model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        rust = " ".join(self.subjects.run("rustc", "--version").split()[:2])
        return (f"Measured on {model[1] if model else platform.machine()}, {os.cpu_count()} cores,"
                f" {' '.join(platform.libc_ver())}, {rust},"
                f" in {'CPU' if self.options.cpu else 'wall-clock'} time.")


def main():
    rows = [name[4:] for name in vars(Bench) if name.startswith("row_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of: {' '.join(rows)}")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--rounds", type=int, help="pairs of runs for every row")
    parser.add_argument("--cpu", action="store_true", help="use CPU time, for a busy machine")
    parser.add_argument("--alone", action="store_true", help="leave out the other tools")
    parser.add_argument("--crate", type=Path, help="a crate of your own for the cargo row")
    parser.add_argument("--update", action="store_true", help="write to benchmarks.md")
    options = parser.parse_args()
    if set(options.rows) - set(rows):
        parser.error(f"the rows are: {' '.join(rows)}")
    if sys.platform != "linux":
        parser.error("the benchmarks need Linux")

    bench, status = Bench(options), 0
    for row in options.rows or rows:
        print(row, file=sys.stderr)
        try:
            getattr(bench, f"row_{row}")()
        except (RuntimeError, OSError, subprocess.CalledProcessError) as failure:
            print(f"bench: {row}: {failure}", file=sys.stderr)
            status = 1
    bench.trace.unlink(missing_ok=True)
    print(f"The load average is {os.getloadavg()[0]:.1f}.")
    print(figures.render(bench.machine(), TABLES, bench.rows))
    if options.update and status == 0:
        figures.update_page(bench.machine(), TABLES, bench.rows)
    return status


if __name__ == "__main__":
    sys.exit(main())
