"""One race and its corrected twin in each of C++, Python and Go."""
import os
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

    def test_promises_latches_and_semaphores_are_suspects_at_most(self):
        program = harness.build("languages/signals.cpp", flags=("-std=c++20",))
        for means in ("promise", "latch", "semaphore"):
            with self.subTest(means):
                self.record([program, means], check=True)
                self.assert_clean(self.report())
                report = self.envrace_run([program, means])
                self.assert_clean(report)
                self.assertEqual(report.suspects, [], str(report))
        self.assertEqual(self.envrace_run([program, "none"]).summary(), THE_RACE)


class Python(Twins, harness.Scenario):
    def command(self, twin):
        return [sys.executable, LANGUAGES / "settings.py", twin]

    def test_a_thread_is_paused_without_the_interpreters_lock(self):
        """ENVRACE_TEST_PYTHONS may list other interpreters, as PATH does folders."""
        for python in os.environ.get("ENVRACE_TEST_PYTHONS", sys.executable).split(os.pathsep):
            with self.subTest(python):
                command = [python, LANGUAGES / "zone.py"]
                report = self.envrace_run([*command, "racy"])
                self.assertEqual(report.summary(), [("value", "TZ")], str(report))
                [race] = report.findings
                self.assertTrue(race["fails"], str(report))
                self.assertEqual({access["thread"] for access in race["accesses"]},
                                 {"the réader", "a writer with a long name"})
                self.assertLessEqual({"switch", "convert"}, harness.functions_of(race))
                self.assertIn("AssertionError", self.replay(race["id"], [*command, "racy"]).stderr)
                twin = self.envrace_run([*command, "fixed"])
                self.assert_clean(twin)
                self.assertEqual(twin.suspects, [], str(twin))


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

    def go_test(self, pattern, cached=False):
        options = {"cwd": harness.SUBJECTS / "harnesses" / "go",
                   "env": {"CGO_ENABLED": "1", "ENVRACE_TRACE": self.trace}}
        command = ["go", "test", "-vet=off", "-run", pattern, "."]
        if cached:
            harness.call(command, timeout=600, check=True, **options)
        return self.envrace_run(command, **options)

    def test_go_test_is_rerun_and_shows_its_lines(self):
        report = self.go_test("TestRacy")
        self.assertIn(THE_RACE[0], report.summary(), str(report))
        [race] = [finding for finding in report.findings if finding["kind"] == "value"]
        self.assertNotEqual(race["evidence"], "predicted", str(report))
        self.assertLessEqual({"settings.override", "mode_is_odd"}, harness.functions_of(race))

    def test_go_test_is_silent_on_the_twin_and_passes_its_cached_result_over(self):
        report = self.go_test("TestFixed", cached=True)
        self.assert_clean(report)
        self.assertNotIn("(cached)", report.result.stdout)

    def test_an_access_is_found_by_its_call_site_on_whichever_thread(self):
        program = self.folder / "wandering"
        harness.call(["go", "build", "-o", program, "wandering.go"], cwd=LANGUAGES,
                     env={"CGO_ENABLED": "1"}, timeout=600, check=True)
        self.assertEqual(self.envrace_run([program, "racy"]).summary(), THE_RACE)
        self.assertEqual(self.envrace_run([program, "fixed"]).summary(), [])
