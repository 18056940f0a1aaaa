"""Small racy programs and their correct twins, through report, run and replay.

Each folder's expected.tsv holds model-labelled verdicts; docs/internals/testing.md explains the columns.
"""
import csv
import os
import re
from types import SimpleNamespace

import harness

MOST_FINDINGS = 3  # a case holds one bug, so more than this is noise
REPLAYS = int(os.environ.get("REPLAYS", "2"))
ACCESS_LINE = re.compile(r"env::|(get|set|put|clear)env|mktime|localtime|Command::new|output\(\)")
NOT_ON_MACOS = re.compile(r"pthread_barrier|pthread_spin|<threads.h>|clearenv|sem_init")
SIDE_BY_SIDE = "--test-threads=4"


def load_cases(folder):
    with open(harness.SUBJECTS / folder / "expected.tsv", newline="") as table:
        return [SimpleNamespace(**row, source=harness.SUBJECTS / folder / row["file"])
                for row in csv.DictReader(table, delimiter="\t")]


def commands(case):
    """(profile, command) for each way in which CASE is run."""
    for profile in harness.PROFILES:
        binary = harness.build(case.source, profile)
        if case.source.suffix == ".rs":
            yield profile, [binary, "--test-threads=1"]
            yield profile, [binary, SIDE_BY_SIDE]
        else:
            yield profile, [binary]


class Case(harness.Scenario):
    def check(self, case, check_one):
        if harness.DARWIN and NOT_ON_MACOS.search(case.source.read_text()):
            harness.skip("the case calls a function that macOS lacks")
        for profile, command in commands(case):
            with self.subTest(profile=profile, flags=command[1:]):
                self.trace.unlink(missing_ok=True)
                check_one(self, case, profile, command)

    def check_report(self, case, profile, command):
        recorded = self.record(command)
        report = self.report()
        self.assert_status(report, harness.RACES if report.findings else harness.CLEAN)
        if case.file.startswith("clean"):
            self.assert_status(recorded, 0)
            if case.report == "clean":
                self.assert_clean(report)
        elif case.report == "found" and SIDE_BY_SIDE not in command:
            self.assert_described(case, profile, self.expected(case, report, report.findings))
        elif case.run == "found":
            self.expected(case, report, report.findings + report.suspects)

    def check_run(self, case, profile, command):
        report = self.envrace_run(command)
        if case.run == "clean":
            self.assert_clean(report)
            if case.lock != "-":
                self.assertFalse(report.suspects, f"a locked pair is left as a suspect: {report}")
            return
        self.assert_status(report, harness.RACES)
        finding = self.expected(case, report, report.findings)
        self.assert_described(case, profile, finding)
        self.assertNotEqual(finding["evidence"], "predicted", str(report))
        if case.replay == "fails":
            for _ in range(REPLAYS):
                self.assert_fails(case, self.replay(finding["id"], command))

    def expected(self, case, report, candidates):
        self.assertLessEqual(len(report.findings), MOST_FINDINGS, str(report))
        names_of = harness.tests_of if case.source.suffix == ".rs" else harness.functions_of
        for finding in candidates:
            if (finding["kind"] in case.kind.split(",") and finding["variable"] == case.variable
                    and all(names_of(finding) & set(party.split(","))
                            for party in (case.one, case.other))):
                return finding
        self.fail(f"missed the race in {case.source}: {report}")

    def assert_described(self, case, profile, finding):
        if case.lock != "-":
            locks = [lock for lock in harness.locks_of(finding) if "std::sys" not in lock]
            self.assertIn(case.lock, " ".join(locks))
        if profile == "debug":
            lines = case.source.read_text().splitlines()
            for access in finding["accesses"]:
                own = [frame["line"] for frame in access["stack"]
                       if (frame.get("file") or "").endswith(case.file)]
                self.assertTrue(own, f"{access['op']} has no frame in {case.file}")
                self.assertRegex(lines[own[0] - 1], ACCESS_LINE)

    def assert_fails(self, case, replayed):
        if case.source.suffix == ".rs":
            self.assert_status(replayed, 101)
            parties = f"{case.one},{case.other}".replace(",", "|")
            self.assertRegex(replayed.output, f"'({parties})'.* panicked|---- ({parties}) ")
        else:
            self.assert_status(replayed, 1)


def suite(name, folder, check_one, applies=lambda case: True):
    def test_of(case):
        return lambda self: self.check(case, check_one)

    tests = {f"test_{case.source.stem}": test_of(case)
             for case in load_cases(folder) if applies(case)}
    return type(name, (Case,), {"__module__": __name__, **tests})


def is_decidable(case):
    return case.run != "either"


ReportCases = suite("ReportCases", "cases", Case.check_report)
ReportTwins = suite("ReportTwins", "twins", Case.check_report)
RunCases = suite("RunCases", "cases", Case.check_run, is_decidable)
RunTwins = suite("RunTwins", "twins", Case.check_run, is_decidable)
