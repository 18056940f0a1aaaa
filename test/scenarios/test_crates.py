"""Real `cargo test` on suites that lock, or read the environment, through real crates.

In each tests/racy_*.rs, `overrides` changes APP_URL under `reads_default`. test_macos_cases.py
counts on that too, so a suite about another variable has a folder of its own.
"""
from typing import NamedTuple, Optional

import harness

WORKSPACE = harness.SUBJECTS / "crates"
CARGO = {"CARGO_TARGET_DIR": harness.CACHE / "target"}

QUEUE_BUDGET = "12"  # seconds: a tenth of the default


class Race(NamedTuple):
    certain: bool  # one serial trace must give a finding, and not just a suspect
    lock: Optional[str]  # that must be named
    kind: str = "value"
    variable: str = "APP_URL"
    victim: str = "reads_default"


RACY = {
    "racy_config": Race(False, "ENV_LOCK"),
    "racy_current_thread": Race(True, "ENV_LOCK"),
    "racy_dirs": Race(True, "ENV_LOCK", variable="HOME"),
    "racy_envy": Race(False, "ENV_LOCK"),
    "racy_figment": Race(False, "ENV_LOCK"),
    "racy_keys": Race(False, None),
    "racy_multi_thread": Race(True, "ENV_LOCK"),
    "racy_mutex": Race(True, "ENV_LOCK"),
    "racy_once_cell": Race(False, None, kind="cached", victim="overrides"),
    "racy_plain_reader": Race(True, "temp"),
    "racy_rwlock": Race(False, None),
    "racy_unmarked_reader": Race(True, "serial"),
}


class Crates(harness.Scenario):
    profile_flags = []

    @classmethod
    def setUpClass(cls):
        harness.require("cargo")
        cls.cargo_test = ["cargo", "test", "--locked", "--workspace", *cls.profile_flags]
        with harness.locked("target"):
            fetched = harness.call(["cargo", "fetch", "--locked"], cwd=WORKSPACE, timeout=300)
            if fetched.status != 0:
                harness.skip(f"cargo cannot fetch the crates: {fetched.stderr.strip()}")
            harness.call([*cls.cargo_test, "--no-run"], cwd=WORKSPACE, env=CARGO, timeout=600,
                         check=True)

    def command(self, suite, threads):
        return [*self.cargo_test, "--offline", "--test", suite, "--", f"--test-threads={threads}"]

    def report_on(self, suite, threads):
        self.record(self.command(suite, threads), cwd=WORKSPACE,
                    env={**CARGO, "ENVRACE_TRACE": self.trace}, check=threads == 1)
        return self.report()

    def run_on(self, suite, *arguments, threads=2):
        return self.envrace_run(self.command(suite, threads), "--trace", self.trace, *arguments,
                                cwd=WORKSPACE, env=CARGO)

    def the_race(self, due, report, candidates):
        self.assertEqual([(item["kind"], item["variable"]) for item in candidates],
                         [(due.kind, due.variable)], str(report))
        # Only a rerun shows who else would read a cached value.
        unseen = {"reads_default"} if due.kind == "cached" and not report.findings else set()
        self.assertEqual(harness.tests_of(candidates[0]) | unseen, {"overrides", "reads_default"})
        return candidates[0]

    def check_racy(self, suite):
        due = RACY[suite]
        with self.subTest("report, one test at a time"):
            report = self.report_on(suite, 1)
            race = self.the_race(due, report,
                                 report.findings + ([] if due.certain else report.suspects))
            if due.lock:
                self.assertIn(due.lock, " ".join(harness.locks_of(race)), str(report))
        # Side by side, chance picks a cached value's first caller, and so what one trace shows.
        if due.kind != "cached":
            with self.subTest("report, side by side"):
                report = self.report_on(suite, 2)
                self.the_race(due, report, report.findings + report.suspects)
        with self.subTest("run and replay"):
            report = self.run_on(suite)
            self.assert_status(report, harness.RACES)
            race = self.the_race(due, report, report.findings + report.suspects)
            self.assertEqual((race["verdict"], race["fails"]), ("confirmed", True), str(report))
            self.assertEqual(race["failing_tests"], [due.victim], str(report))
            replayed = self.replay(race["id"], self.command(suite, 2), "--trace", self.trace,
                                   cwd=WORKSPACE, env=CARGO)
            self.assert_status(replayed, 101)

    def check_fixed(self, suite):
        for threads in (1, 2):
            with self.subTest("report", threads=threads):
                self.assert_clean(self.report_on(suite, threads))
        with self.subTest("run"):
            report = self.run_on(suite)
            self.assert_clean(report)
            self.assertFalse(report.suspects, str(report))

    def check_queue(self):
        report = self.run_on("fixed_queue", "--variables", "--budget", QUEUE_BUDGET, threads=6)
        self.assert_clean(report)
        self.assertFalse(report.suspects or report.json["unfinished"], str(report))
        self.assertEqual({item["name"]: item["state"] for item in report.json["variables"]},
                         {f"DOCK_{letter}": "guarded" for letter in "ABCD"})


def suites(name, profile_flags):
    def test_of(suite):
        check = Crates.check_racy if suite.startswith("racy") else Crates.check_fixed
        return lambda self: check(self, suite)

    tests = {f"test_{path.stem}": test_of(path.stem) for path in WORKSPACE.glob("*/tests/*")}
    tests["test_fixed_queue"] = Crates.check_queue
    return type(name, (Crates,), {"__module__": __name__, "profile_flags": profile_flags, **tests})


Debug = suites("Debug", [])
Release = suites("Release", ["--release"])
