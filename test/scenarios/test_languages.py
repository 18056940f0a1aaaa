"""One race and its corrected twin in each of C++, Python and Go."""
import sys

import harness

LANGUAGES = harness.SUBJECTS / "languages"
THE_RACE = [("value", "APP_MODE")]


class Twins:
    """Python's threads are ordered by the GIL and Go's by means that call no library, so one
    trace of those may give only a suspect."""

    def test_report_names_the_race(self):
        self.record(self.command("racy"))
        report = self.report()
        self.assertIn(report.summary(), ([], THE_RACE), str(report))
        self.assertIn(THE_RACE[0], [(item["kind"], item["variable"])
                                    for item in report.findings + report.suspects], str(report))

    def test_report_is_silent_on_the_twin(self):
        self.record(self.command("fixed"), check=True)
        self.assert_clean(self.report())

    def test_run_confirms_the_race(self):
        report = self.envrace_run(self.command("racy"))
        self.assertEqual(report.summary(), THE_RACE, str(report))
        self.assertNotEqual(report.findings[0]["evidence"], "predicted", str(report))

    def test_run_is_silent_on_the_twin(self):
        self.assert_clean(self.envrace_run(self.command("fixed")))


class Cxx(Twins, harness.Scenario):
    def command(self, twin):
        return [harness.build("languages/settings.cpp", flags=(f"-D{twin.upper()}",))]

    def test_functions_and_locks_are_demangled(self):
        self.record(self.command("racy"))
        [finding] = self.report().findings
        functions = " ".join(filter(None, harness.functions_of(finding)))
        self.assertIn("app::Settings::exercise", functions)
        self.assertIn("app::Settings::verify", functions)
        self.assertEqual(harness.locks_of(finding), {"app::env_lock"})


class Python(Twins, harness.Scenario):
    def command(self, twin):
        return [sys.executable, LANGUAGES / "settings.py", twin]


class Go(Twins, harness.Scenario):
    @classmethod
    def setUpClass(cls):
        harness.require("go")
        cls.program = harness.CACHE / "settings-go"
        with harness.locked("settings-go"):
            harness.call(["go", "build", "-o", cls.program, "settings.go"], cwd=LANGUAGES,
                         env={"CGO_ENABLED": "1"}, timeout=600, check=True)

    def command(self, twin):
        return [self.program, twin]
