"""The library tells which test, or which line of Python, makes each access."""
import os
import sys

import harness
import other_harnesses
from recording import Recording

IN_ONCE = 1 << 1


class Spans(harness.Scenario):
    def setUp(self):
        super().setUp()
        if harness.DARWIN:
            harness.skip("these harnesses are followed on Linux only")

    def recording(self, command):
        self.record(command, check=True)
        return Recording(self.trace, "--names")

    def accesses_by_test(self, command, op):
        """The variable and the test of each access of that op."""
        running, found = {}, set()
        for record in self.recording(command).records:
            if record.op == "test":
                running[record.image, record.thread] = record.name
            elif record.op == op:
                found.add((record.name, running.get((record.image, record.thread), "")))
        return found

    def test_each_trial_of_libtest_mimic_whichever_worker_runs_it(self):
        expected = {(f"OWN_{number}", f"racy::own_{number}") for number in range(20)}
        for threads in (1, 2, 7):
            with self.subTest(threads=threads):
                command = other_harnesses.mimic("racy", "--skip=reads", f"--test-threads={threads}")
                self.assertEqual(self.accesses_by_test(command, "setenv"),
                                 expected | {("APP_URL", "racy::overrides")})

    def test_googletest_with_its_fixtures_but_not_its_suites_set_up(self):
        self.assertEqual(self.accesses_by_test(other_harnesses.gtest("Restoring*"), "unsetenv"),
                         {("APP_URL", "Restoring.UsesDefault"), ("APP_URL", "Restoring.Overrides"),
                          ("APP_URL", "")})

    def test_pytest_even_when_a_test_empties_the_environment(self):
        recording = self.recording(other_harnesses.pytest("restoring.py"))
        names = ["test_epoch", "test_monkeypatch", "test_emptied", "TestInTokyo::test_first",
                 "TestInTokyo::test_second", "test_epoch_again"]
        self.assertEqual([record.name for record in recording.of("test")],
                         [each for name in names for each in (f"restoring.py::{name}", "")])

    def test_a_fixture_that_serves_several_tests_is_set_up_for_all(self):
        recording = self.recording(other_harnesses.pytest("restoring.py"))
        writes = [record for record in recording.records
                  if record.name == "TZ" and record.op in ("setenv", "unsetenv")]
        self.assertEqual([bool(write.flags & IN_ONCE) for write in writes],
                         [False] * 4 + [True] * 2)

    def test_the_read_that_sets_a_cxx_static_up_is_marked(self):
        reads = self.recording(other_harnesses.gtest("Cached.*:LeakyReader.*")).of("getenv")
        self.assertEqual({(read.name, bool(read.flags & IN_ONCE)) for read in reads
                          if read.name.startswith("APP_")},
                         {("APP_URL", False), ("APP_COLOUR", True)})

    def test_pythons_threads_and_lines(self):
        """ENVRACE_TEST_PYTHONS may list other interpreters, as PATH does folders."""
        script = harness.SUBJECTS / "languages" / "zone.py"
        for python in os.environ.get("ENVRACE_TEST_PYTHONS", sys.executable).split(os.pathsep):
            with self.subTest(python):
                recording = self.recording([python, script, "fixed"])
                self.assertEqual(recording.names("thread"),
                                 {"the réader", "a writer with a long name"})
                self.assertEqual({name for name in recording.names("line") if "zone.py" in name},
                                 {f"switch {script}:16", f"switch {script}:17",
                                  f"convert {script}:22"})
