"""The Rust cases and crates as Mach-O programs, recorded and settled under the loader.

`make check` runs a sample, and `make check-macos-loader` all of them.
"""
import os

import harness
import mach_o
import test_cases
import test_crates

EVERY_CASE = bool(os.environ.get("ALL_LOADER_CASES"))
SERIAL = "--test-threads=1"

SAMPLE = """
    race_one_side_locked clean_mutex race_read_lock clean_rwlock race_heap_lock clean_heap_lock
    race_prefix_scan clean_prefix_scan race_relative_file clean_relative_file
    clean_helper_thread
""".split()

LEFT_OUT = {
    "clean_child_copies_environment": "a Linux shell cannot start a Mach-O program",
    "race_detached_worker": "its worker's short sleep does not outlast an emulated test",
}

# Side by side, these count on a short sleep to put their tests in order.
ONE_AT_A_TIME = ("race_shared_worker", "clean_shared_worker")


class Case(mach_o.Scenario, test_cases.Case):
    def check(self, case, check_one):
        mach_o.prepare()
        many = SERIAL if case.source.stem in ONE_AT_A_TIME else test_cases.SIDE_BY_SIDE
        for profile, threads in ("debug", SERIAL), ("release", many):
            with self.subTest(profile=profile):
                self.trace.unlink(missing_ok=True)
                check_one(self, test_cases.on_macos(case), profile,
                          [mach_o.build(case.source, profile), threads])

    def assert_described(self, case, profile, finding):
        """Only atos could give lines."""
        super().assert_described(case, "without lines", finding)


def suite(name, folder, check_one, mode):
    def test_of(case):
        return lambda self: self.check(case, check_one)

    tests = {f"test_{case.source.stem}": test_of(case) for case in test_cases.load_cases(folder)
             if case.source.suffix == ".rs" and getattr(case, mode) != "either"
             and case.source.stem not in LEFT_OUT and (EVERY_CASE or case.source.stem in SAMPLE)}
    return type(name, (Case,), {"__module__": __name__, **tests})


ReportCases = suite("ReportCases", "cases", Case.check_report, "report")
ReportTwins = suite("ReportTwins", "twins", Case.check_report, "report")
RunCases = suite("RunCases", "cases", Case.check_run, "run")
RunTwins = suite("RunTwins", "twins", Case.check_run, "run")


class Crates(mach_o.Scenario):
    """`cargo test`, which reaches the test binaries through envrace's runner."""

    def check(self, suite):
        mach_o.prepare()
        harness.call(["cargo", "fetch", "--locked"], cwd=test_crates.WORKSPACE, check=True)
        command = [mach_o.CARGO, "test", "--locked", "--offline", "--workspace", "--test", suite,
                   "--", "--test-threads=2"]
        report = self.envrace_run(command, "--trace", self.trace, cwd=test_crates.WORKSPACE,
                                  env=mach_o.CARGO_ENV, timeout=mach_o.BUILD_TIME_LIMIT)
        racy = suite.startswith("racy")
        self.assertEqual([(race["variable"], bool(race["fails"]))
                          for race in report.findings + report.suspects],
                         [("APP_URL", True)] * racy, str(report))
        self.assert_status(report, harness.RACES if racy else harness.CLEAN)


for path in test_crates.WORKSPACE.glob("*/tests/*.rs") if EVERY_CASE else ():
    setattr(Crates, f"test_{path.stem}", lambda self, suite=path.stem: self.check(suite))
