"""What is particular to Python, on the system's interpreter and on the newest ones."""
from pathlib import Path

import harness
import other_harnesses

LANGUAGES = harness.SUBJECTS / "languages"
INSTALLED = Path.home() / ".cache" / "envrace"


class Interpreter:
    version = None

    def setUp(self):
        super().setUp()
        if harness.DARWIN:
            harness.skip("Python is followed on Linux only")
        self.python = (INSTALLED / f"python-{self.version}" / "bin" / "python3" if self.version
                       else other_harnesses.python_with_pytest())
        harness.require(self.python)

    def pytest(self, *arguments):
        return [self.python, *other_harnesses.pytest(*arguments)[1:]]

    def assert_silent(self, report):
        self.assert_clean(report)
        self.assertEqual((report.suspects, report.blind_spots), ([], []), str(report))

    def test_a_lock_guards_and_its_lack_fails(self):
        for script in "settings.py", "copy_only.py":
            with self.subTest(script):
                command = [self.python, LANGUAGES / script]
                self.record([*command, "fixed"], check=True)
                self.assert_clean(self.report())
                self.assert_silent(self.envrace_run([*command, "fixed"]))
                report = self.envrace_run([*command, "racy"])
                self.assertEqual([(race["kind"], race["fails"]) for race in report.findings],
                                 [("value", True)], str(report))
                files = {frame.get("file") for access in report.findings[0]["accesses"]
                         for frame in access["stack"]}
                self.assertIn(str(command[1]), files)

    def test_only_the_global_lock_keeps_a_write_from_moving_what_is_read(self):
        report = self.envrace_run([self.python, LANGUAGES / "moves.py"])
        self.assertEqual([race["kind"] for race in report.findings + report.suspects],
                         ["memory"] if self.version == "3.14t" else [], str(report))

    def test_os_environ_behaves_as_ever(self):
        command = [self.python, LANGUAGES / "environ_manners.py"]
        self.assertEqual(self.record(command, check=True).output, self.call(command).output)

    def test_shared_fixtures_are_no_leaks(self):
        self.record(self.pytest("restoring.py"), check=True)
        self.assert_silent(self.report())


class System(Interpreter, harness.Scenario):
    def test_a_value_that_lru_cache_keeps(self):
        report = self.envrace_run(self.pytest("lru.py", "-k", "kept"))
        self.assertEqual([(race["kind"], race["variable"], race["failing_tests"])
                          for race in report.findings],
                         [("cached", "LOOM_HOME", ["lru.py::test_kept_default"])], str(report))
        self.assert_silent(self.envrace_run(self.pytest("lru.py", "-k", "fresh")))

    def test_a_copy_of_the_whole_is_no_use_of_a_leftover(self):
        self.record(self.pytest("lru.py", "-k", "copies"), check=True)
        self.assert_clean(self.report())


class Python314(Interpreter, harness.Scenario):
    version = "3.14"


class FreeThreaded314(Interpreter, harness.Scenario):
    version = "3.14t"


class Python315(Interpreter, harness.Scenario):
    version = "3.15"

    def test_an_unknown_version_gives_doubts_and_no_finding(self):
        later = harness.build("languages/later_python.c", flags=("-shared", "-fPIC", "-ldl"))
        for command in self.pytest("restoring.py"), [self.python, LANGUAGES / "zone.py", "racy"]:
            report = self.envrace_run(command, "--budget=2", env={harness.PRELOAD: later})
            self.assertEqual((report.findings, report.status), ([], harness.INCOMPLETE),
                             str(report))
            self.assertTrue(report.suspects, str(report))
            self.assertIn("a build of Python that envrace does not know", report.text)
