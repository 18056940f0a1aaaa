"""Racy suites and their correct twins, through the real libtest-mimic, GoogleTest and pytest."""
from pathlib import Path

import harness
import other_harnesses
from other_harnesses import gtest, mimic, pytest


class Harness(harness.Scenario):
    def setUp(self):
        super().setUp()
        if harness.DARWIN:
            harness.skip("these harnesses are followed on Linux only")

    def failing_race(self, command, kind, variable, victim, **options):
        """The one finding of COMMAND, which fails VICTIM by the evidence of controls."""
        report = self.envrace_run(command, **options)
        self.assertEqual((report.summary(), report.suspects, report.status),
                         ([(kind, variable)], [], harness.RACES), str(report))
        [race] = report.findings
        self.assertEqual(race["failing_tests"], [victim], str(report))
        return race

    def assert_silent(self, report):
        self.assert_clean(report)
        self.assertEqual((report.suspects, report.blind_spots), ([], []), str(report))

    def assert_untold(self, command):
        report = self.envrace_run(command)
        self.assert_status(report.result, harness.INCOMPLETE)
        self.assertRegex(" ".join(report.blind_spots), "the tests of .* cannot be told apart")


def lines_of(race):
    return {f"{Path(frame['file']).name}:{frame['line']}" for access in race["accesses"]
            for frame in access["stack"] if frame.get("file")}


class Mimic(Harness):
    def test_one_trace_names_both_trials(self):
        for threads in (1, 2, 8):
            self.record(mimic("racy", f"--test-threads={threads}"))
            [race] = self.report().findings
            self.assertEqual(harness.tests_of(race),
                             {"racy::overrides", "[config] racy::reads_default"})

    def test_reruns_and_replay_fail_the_reader(self):
        race = self.failing_race(mimic("racy"), "value", "APP_URL", "[config] racy::reads_default")
        self.assertIn("APP_URL is set", race["failure"])
        replayed = self.replay(race["id"], mimic("racy"))
        self.assert_status(replayed, 101)
        self.assertIn("1 passed; 1 failed", replayed.stdout)

    def test_a_lock_keeps_trials_apart(self):
        report = self.envrace_run(mimic("locked", "--test-threads=2"))
        self.assert_silent(report)
        self.assertEqual(report.json["summary"]["tests"], 22)

    def test_trials_with_their_own_variables_and_threads(self):
        self.assert_silent(self.envrace_run(mimic("distinct")))

    def test_tests_that_cannot_be_told_apart_are_a_blind_spot(self):
        self.assert_untold([other_harnesses.cargo_test_binaries()["home_made"]])
        self.assert_untold(mimic("racy", "-q", "--test-threads=1"))


class GoogleTest(Harness):
    def test_a_signal_within_a_test_that_another_thread_could_send_is_no_order(self):
        source = "harnesses/two_senders.cc"
        self.failing_race(other_harnesses.gtest("*One", source=source), "value", "APP_MODE",
                          "Senders.One")
        self.assert_silent(self.envrace_run(other_harnesses.gtest("*Both", source=source)))

    def test_a_leak_is_confirmed_and_replayed_in_the_harmful_order(self):
        result_file = self.folder / "result.xml"
        command = gtest("Leaky*", f"--gtest_output=xml:{result_file}")
        race = self.failing_race(command, "leak", "APP_URL", "LeakyReader.UsesDefault")
        self.assertEqual(harness.tests_of(race),
                         {"LeakyWriter.Overrides", "LeakyReader.UsesDefault"})
        self.assertIn("the address is overridden", race["failure"])
        self.assertNotIn("<failure", result_file.read_text(), "a rerun wrote over the results")
        replayed = self.replay(race["id"], ["sh", "-c", '"$@"; exit $?', "sh", *command])
        self.assert_status(replayed, 1)
        self.assertRegex(replayed.stdout, r"(?s)OK . LeakyWriter.Overrides.*FAILED  . LeakyReader")

    def test_fixtures_that_restore_are_quiet(self):
        self.assert_silent(self.envrace_run(gtest("Restoring*")))
        self.record(gtest("Restoring*"), check=True)
        self.assert_silent(self.report())

    def test_what_a_suites_set_up_leaves_to_another_is_a_blind_spot(self):
        for pattern, count in ("Leaving*", 1), ("LeavingSuite.*", 0):
            self.record(gtest(pattern), check=True)
            self.assertEqual(["SetUpTestSuite leaves APP_SUITE changed" in spot
                              for spot in self.report().blind_spots], [True] * count)

    def test_a_static_that_keeps_a_value(self):
        self.failing_race(gtest("Cached.*"), "cached", "APP_COLOUR", "Cached.UsesDefault")

    def test_a_tests_own_thread(self):
        self.failing_race(gtest("Unjoined.*"), "value", "APP_MODE", "Unjoined.Overrides")
        self.assert_silent(self.envrace_run(gtest("Joined.*")))

    def test_a_thread_that_an_earlier_test_left_running(self):
        self.failing_race(gtest("Stray.*"), "value", "APP_MODE", "Stray.Overrides")

    def test_brief_output_is_a_blind_spot(self):
        self.assert_untold(gtest("Leaky*", "--gtest_brief=1"))


class Pytest(Harness):
    def test_a_leak_to_c_code_is_confirmed_and_replayed(self):
        command = pytest("leaky.py", "--junitxml=result.xml", "-x")
        race = self.failing_race(command, "leak", "TZ", "leaky.py::test_epoch",
                                 env=harness.only_essentials())
        self.assertLessEqual({"leaky.py:16", "leaky.py:7"}, lines_of(race))
        self.assertIn("leaky.py:7: assert 54000", race["failure"])
        self.assertNotIn("<failure", (self.folder / "result.xml").read_text())
        replayed = self.replay(race["id"], command)
        self.assert_status(replayed, 1)
        self.assertIn("1 failed, ", replayed.stdout)

    def test_a_leak_to_os_environ_is_found_by_running_the_others_after_it(self):
        secret = {**harness.only_essentials(), "ZZ_NOTE": "hunter2-0123456789-abcdefghij"}
        race = self.failing_race(pytest("leaky_unseen.py"), "leak", "APP_URL",
                                 "leaky_unseen.py::test_default[web server]", env=secret)
        self.assertNotIn("{", race["failure"], "it quotes the environment")

    def test_fixtures_that_restore_are_quiet(self):
        self.assert_silent(self.envrace_run(pytest("restoring.py")))
        self.assert_silent(self.report())


class PytestWithC(Harness):
    def test_a_value_that_c_code_keeps(self):
        library = harness.build("harnesses/pytest/colour.c", flags=("-shared", "-fPIC"))
        env = {"COLOUR_LIBRARY": library}
        self.failing_race(pytest("cached.py", "-k", "kept"), "cached", "APP_COLOUR",
                          "cached.py::test_kept_custom", env=env)
        self.assert_silent(self.envrace_run(pytest("cached.py", "-k", "fresh"), env=env))

    def test_a_tests_own_thread(self):
        self.failing_race(pytest("threads.py"), "value", "TZ", "threads.py::test_unjoined")
        self.assert_silent(self.envrace_run(pytest("threads.py", "-k", "test_joined")))
