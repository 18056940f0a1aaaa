#!/usr/bin/env python3
"""Run the unit tests and the scenarios, several at a time.

Each unit program and each scenario class is a job with a process of its own. A skip is printed
with its reason, and is a failure when the variable CI is set. The classes that set `mostly_waits`
take turns beside the other jobs, so that no CPU idles while they do.
"""
import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import traceback
import unittest
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Callable, NamedTuple

TEST = Path(__file__).resolve().parent
SKIP_STATUS = 77
JOB_TIME_LIMIT = 900


class Job(NamedTuple):
    name: str
    function: Callable  # of the name and the argument; it returns the rows of the job's tests
    argument: object
    mostly_waits: bool = False


class Outcomes(unittest.TestResult):
    """Collects (name, outcome, detail) for each test, a failed subtest failing its test."""

    def __init__(self):
        super().__init__()
        self.passed = []

    def addSuccess(self, test):
        self.passed.append(test)

    def rows(self):
        failed = self.failures + self.errors + self.expectedFailures
        failed += [(test, "marked as an expected failure") for test in self.unexpectedSuccesses]
        return ([(test.id(), "passed", "") for test in self.passed]
                + [(test.id(), "failed", detail) for test, detail in failed]
                + [(test.id(), "skipped", reason) for test, reason in self.skipped])


def work(result_path, names):
    outcomes = Outcomes()
    unittest.defaultTestLoader.loadTestsFromNames(names).run(outcomes)
    Path(result_path).write_text(json.dumps(outcomes.rows()))


def execute(command, folder):
    """The exit status and output of COMMAND. The output goes to a file, which no child can hold."""
    with tempfile.TemporaryFile() as output:
        try:
            status = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output,
                                    stderr=output, timeout=JOB_TIME_LIMIT).returncode
        except (OSError, subprocess.TimeoutExpired) as cause:
            return 1, str(cause)
        output.seek(0)
        return status, output.read().decode(errors="replace")


def run_unit(name, program):
    status, output = execute([program], TEST.parent)
    if status == SKIP_STATUS:
        return [(name, "skipped", output.strip())]
    return [(name, "failed" if status else "passed", f"{output}exit status {status}")]


def run_class(name, tests):
    with tempfile.NamedTemporaryFile("r") as results:
        status, output = execute([sys.executable, __file__, "--work", results.name, *tests],
                                 TEST.parent)
        if status != 0:
            return [(name, "failed", f"{output}exit status {status}")]
        return json.load(results)


def each_test(suite):
    for item in suite:
        if isinstance(item, unittest.TestSuite):
            yield from each_test(item)
        else:
            yield item


def find_jobs(build, words):
    """Each job with a test whose name holds one of WORDS."""
    def wanted(name):
        return not words or any(word in name for word in words)

    jobs = [Job(f"unit.{source.stem}", run_unit, build / "test" / "unit" / source.stem)
            for source in sorted(TEST.glob("unit/*_test.c")) if wanted(f"unit.{source.stem}")]
    classes = defaultdict(list)
    for path in sorted(TEST.glob("scenarios/test_*.py")):
        try:
            suite = unittest.defaultTestLoader.loadTestsFromModule(__import__(path.stem))
        except Exception:
            if wanted(path.stem):
                jobs.append(Job(path.stem, lambda name, detail: [(name, "failed", detail)],
                                traceback.format_exc()))
            continue
        for test in each_test(suite):
            if wanted(test.id()):
                classes[test.id().rpartition(".")[0]].append(test)
    return jobs + [Job(name, run_class, [test.id() for test in tests],
                       getattr(tests[0], "mostly_waits", False))
                   for name, tests in classes.items()]


def timed(job):
    start = time.monotonic()
    return job.name, job.function(job.name, job.argument), time.monotonic() - start


def run_jobs(jobs, at_once):
    """Run JOBS, print each as it ends, and return the rows of all their tests."""
    everything = []
    pool = ThreadPoolExecutor(at_once)
    beside = ThreadPoolExecutor(1) if at_once > 1 else pool
    try:
        for future in as_completed([(beside if job.mostly_waits else pool).submit(timed, job)
                                    for job in jobs]):
            name, rows, seconds = future.result()
            seen = {outcome for _, outcome, _ in rows}
            label = "FAIL" if "failed" in seen else "SKIP" if "skipped" in seen else "ok"
            print(f"{label:4} {name} ({len(rows)}, {seconds:.1f} s)", flush=True)
            for test, outcome, detail in rows:
                if outcome == "failed":
                    print(f"---- {test}\n{detail.rstrip()}\n", flush=True)
            everything += rows
    finally:
        for each in pool, beside:
            each.shutdown(cancel_futures=True)
    return everything


def conclude(rows):
    counts = Counter()
    for test, outcome, detail in rows:
        if outcome == "skipped" and os.environ.get("CI"):
            outcome = "failed"
            print(f"FAILED {test}: a skip fails in CI: {detail}")
        elif outcome == "skipped":
            print(f"SKIPPED {test}: {detail}")
        elif outcome == "failed":
            print(f"FAILED {test}")
        counts[outcome] += 1
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] else 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only tests whose names hold one of these")
    parser.add_argument("--build", type=Path, default=TEST.parent / "build")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--work", help=argparse.SUPPRESS)
    options = parser.parse_args()
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(TEST / "scenarios"))
    if options.work:
        return work(options.work, options.words)

    build = options.build.resolve()
    os.environ["ENVRACE_BUILD"] = str(build)
    jobs = find_jobs(build, options.words)
    if not jobs:
        parser.error(f"no test's name holds any of: {' '.join(options.words)}")
    return conclude(run_jobs(jobs, options.jobs))


if __name__ == "__main__":
    sys.exit(main())
