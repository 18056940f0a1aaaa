"""Small racy programs and their correct twins, through report, run and replay.

Each folder's expected.tsv holds model-labelled verdicts. docs/internals/testing.md explains the
columns.
"""
import csv
import os
import re
from types import SimpleNamespace

import harness

MOST_FINDINGS = 3  # a case holds one bug, so more than this is noise
REPLAYS = int(os.environ.get("REPLAYS", "1"))
ACCESS_LINE = re.compile(r"env::|fs::|umask|(get|set|put|clear)env|mktime|localtime|Command::new"
                         r"|output\(\)|Backtrace::")
CLAIMS_A_CURE = re.compile("now prevented|is gone")
EVERY_WAY = bool(os.environ.get("EVERY_WAY"))
NOT_ON_MACOS = re.compile(r"pthread_barrier|pthread_spin|<threads.h>|clearenv|sem_init")
SIDE_BY_SIDE = "--test-threads=4"


def load_cases(folder):
    with open(harness.SUBJECTS / folder / "expected.tsv", newline="") as table:
        return [SimpleNamespace(**row, source=harness.SUBJECTS / folder / row["file"])
                for row in csv.DictReader(table, delimiter="\t")]


# These fail only if the reader waits just before its read, which reruns cannot do on macOS.
ONLY_CONFIRMED_ON_MACOS = ("race_lock_dropped_at_once", "race_one_turn_of_static",
                           "race_one_turn_unlocked")


def on_macos(case):
    """Apple's getenv takes a lock, so a write cannot harm a reader of another name there."""
    if case.source.stem in ONLY_CONFIRMED_ON_MACOS:
        return SimpleNamespace(**{**vars(case), "run": "found", "replay": "-"})
    if case.kind != "memory":
        return case
    return SimpleNamespace(**{**vars(case), "report": "clean", "run": "clean", "variable": "-"})


def commands(case):
    """(profile, command) for each way in which CASE is run."""
    for profile in harness.PROFILES:
        binary = harness.build(case.source, profile)
        if case.source.suffix != ".rs":
            yield profile, [binary]
            continue
        if EVERY_WAY or profile == "debug":
            yield profile, [binary, "--test-threads=1"]
        if EVERY_WAY or profile == "release":
            yield profile, [binary, SIDE_BY_SIDE]


def parties_of(case, finding):
    if case.source.suffix != ".rs":
        return harness.functions_of(finding)
    return harness.tests_of(finding) | {*finding["parties"], finding["failing_test"]}


def variables_of(case, races):
    """Those that are due. Of A|B it is the one that RACES has."""
    found = {name for race in races for name in race["variables"]}
    return [max(either.split("|"), key=found.__contains__) for either in case.variable.split(",")]


class Case(harness.Scenario):
    def check(self, case, check_one):
        if harness.DARWIN and NOT_ON_MACOS.search(case.source.read_text()):
            harness.skip("the case calls a function that macOS lacks")
        case = on_macos(case) if harness.DARWIN else case
        for profile, command in commands(case):
            with self.subTest(profile=profile, flags=command[1:]):
                self.setUp()  # a new folder, since some cases keep files
                check_one(self, case, profile, command)

    def check_report(self, case, profile, command):
        recorded = self.record(command)
        report = self.report()
        self.assert_status(report, harness.RACES if report.findings else harness.CLEAN)
        if case.file.startswith("clean"):
            self.assert_status(recorded, 0)
        if case.report == "clean":
            self.assert_clean(report)
        for variable in variables_of(case, report.findings + report.suspects):
            if case.report == "found" and SIDE_BY_SIDE not in command:
                self.assert_described(case, profile,
                                      self.expected(case, report, report.findings, variable))
            elif case.report in ("found", "named"):
                self.assertIn(variable, [name for race in report.findings + report.suspects
                                         for name in race["variables"]], str(report))

    def check_run(self, case, profile, command):
        if case.run == "clean":
            return self.check_guarded(case, command)
        if case.run == "latent":
            return self.check_latent(command)
        report = self.envrace_run(command)
        struck = SIDE_BY_SIDE in command and "test result: FAILED" in report.result.output
        self.assertIn(report.status, (harness.RACES, 101) if struck else (harness.RACES,),
                      str(report))
        blamed = {finding["variable"] for finding in report.findings if finding["fails"]}
        self.assertLessEqual(blamed, set(re.split("[,|]", case.variable)), str(report))
        for variable in variables_of(case, [race for race in report.findings if race["fails"]]):
            finding = self.expected(case, report, report.findings, variable)
            self.assert_described(case, profile, finding)
            self.assertEqual(finding["verdict"], "confirmed", str(report))
            if case.run == "fails":
                self.assert_proven(finding, report)
            for _ in range(REPLAYS if case.replay == "fails" else 0):
                self.assert_fails(case, self.replay(finding["id"], command))

    def check_guarded(self, case, command):
        report = self.envrace_run(command, "--variables")
        self.assert_clean(report)
        if case.lock == "-":
            doubted = {suspect["variable"] for suspect in report.suspects}
            self.assertLessEqual(len(doubted), 1, str(report))
            return
        self.assertFalse(report.suspects, f"a locked pair is left as a suspect: {report}")
        guards = [guard for variable in report.json["variables"] for guard in variable["guards"]]
        self.assertIn(case.lock, " ".join(guards) or "none")

    def check_latent(self, command):
        report = self.envrace_run(command, "--fail-on", "failing")
        self.assertEqual([(finding["fails"], finding["latent"]) for finding in report.findings],
                         [(False, True)], str(report))
        self.assertGreater(report.findings[0]["orders_tried"], 0)
        self.assertFalse(report.suspects, str(report))
        self.assertIn(report.status, (harness.CLEAN, 101), str(report))  # it may fail by itself

    def assert_proven(self, finding, report):
        self.assertTrue(finding["fails"], str(report))
        trials = finding["trials"]
        self.assertGreaterEqual(trials["forced_failures"], 5)
        self.assertGreaterEqual(trials["control_runs"] - trials["control_failures"], 5)

    def expected(self, case, report, candidates, variable=None):
        self.assertLessEqual(len(report.findings), MOST_FINDINGS, str(report))
        for finding in candidates:
            if (finding["kind"] in case.kind.split(",")
                    and finding["variable"] == (variable or case.variable)
                    and all(parties_of(case, finding) & set(party.split(","))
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
        self.assertNotRegex(replayed.output, CLAIMS_A_CURE)
        if case.source.suffix == ".rs":
            self.assert_status(replayed, 101)
            parties = f"{case.one},{case.other}".replace(",", "|")
            self.assertRegex(replayed.output, f"'({parties})'.* panicked|---- ({parties}) ")
        else:
            self.assert_status(replayed, 1)


def suite(name, folder, check_one, mode):
    def test_of(case):
        return lambda self: self.check(case, check_one)

    tests = {f"test_{case.source.stem}": test_of(case)
             for case in load_cases(folder) if getattr(case, mode) != "either"}
    return type(name, (Case,), {"__module__": __name__, **tests})


ReportCases = suite("ReportCases", "cases", Case.check_report, "report")
ReportTwins = suite("ReportTwins", "twins", Case.check_report, "report")
RunCases = suite("RunCases", "cases", Case.check_run, "run")
RunCases.mostly_waits = True  # for the cases that sleep or hang
RunTwins = suite("RunTwins", "twins", Case.check_run, "run")
