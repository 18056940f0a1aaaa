"""Set-ups that are made once for all tests, and what controls may show a test in their place."""
import socket

import harness
import other_harnesses

SIDE_BY_SIDE, IN_TURN = "--test-threads=4", "--test-threads=1"


class Watched(harness.Scenario):
    """The subjects connect to a socket whenever a test is shown an inherited value."""

    def setUp(self):
        super().setUp()
        self.inherited = self.folder / "inherited"
        self.inherited.mkdir()
        self.witness = socket.socket(socket.AF_UNIX)
        self.addCleanup(self.witness.close)
        self.witness.bind(str(self.folder / "witness"))
        self.witness.listen(1024)
        self.witness.setblocking(False)
        self.options = {"cwd": self.inherited,
                        "env": {"HOME": self.inherited, "DATABASE_URL": self.inherited,
                                "WITNESS": self.folder / "witness", "ENVRACE_TRACE": self.trace}}

    def shown_inherited(self):
        """The tests that were, since the last call."""
        tests = set()
        while True:
            try:
                connection, _ = self.witness.accept()
            except BlockingIOError:
                return tests
            with connection:
                connection.setblocking(True)
                tests.add(connection.recv(200).decode().split("::")[-1])

    def settle(self, command):
        return self.envrace_run(command, **self.options)

    def shape(self, name, profile="debug", threads=IN_TURN):
        return [harness.build("harm/set_up_shapes.rs", profile), f"{name}::", threads]

    def assert_silent(self, report):
        self.assert_clean(report)
        if not harness.DARWIN:  # there a Rust test cannot be held just before a write
            self.assertEqual(report.suspects, [], str(report))
        self.assertEqual(self.shown_inherited(), set())

    def assert_failing(self, report, *races):
        failing = [(race["kind"], race["variable"]) for race in report.findings if race["fails"]]
        self.assertEqual(sorted(failing), list(races), str(report))


class Correct(Watched):
    SHAPES = ("flag", "once_lock", "lazy_helper", "counter", "stored_last", "if_unset", "several",
              "child", "walk", "restored")

    def test_every_kind_of_set_up_is_silent(self):
        for name in self.SHAPES:
            for way in (("debug", IN_TURN), ("release", SIDE_BY_SIDE)):
                with self.subTest(shape=name, way=way):
                    self.assert_silent(self.settle(self.shape(name, *way)))

    def test_the_trace_keeps_what_was_found_to_be_set_up(self):
        self.settle(self.shape("flag"))
        self.assert_silent(self.report())

    def test_threads_whose_main_or_first_thread_makes_it(self):
        for maker in ("main", "thread"):
            with self.subTest(maker=maker):
                self.assert_silent(self.settle([harness.build("harm/set_up_threads.c"), maker]))


class Racy(Watched):
    def test_a_change_over_the_set_up_is_blamed_by_controls_that_keep_the_set_up(self):
        for name, profile, kind in (("unlocked", "release", "value"),
                                    ("overwritten", "debug", "leak"),
                                    ("replaced_at_once", "debug", "leak")):
            with self.subTest(shape=name):
                self.assert_failing(self.settle(self.shape(name, profile)), (kind, "HOME"))
                self.assertEqual(self.shown_inherited(), set())

    def test_only_the_test_that_forgets_the_set_up_goes_without(self):
        report = self.settle(self.shape("forgotten"))
        self.assert_failing(report, ("leak", "HOME"))
        self.assertEqual(report.findings[0]["failing_test"], "forgotten::forgets")
        self.assertEqual(self.shown_inherited(), {"forgets"})

    def test_a_flag_that_lets_a_second_test_go_on_too_early(self):
        if harness.DARWIN:
            harness.skip("on macOS a Rust test cannot be held just before a write")
        for name, profile in (("swapped", "debug"), ("counted", "release")):
            with self.subTest(shape=name):
                command = self.shape(name, profile)
                report = self.settle(command)
                self.assert_failing(report, ("value", "HOME"))
                replay = self.replay(report.findings[0]["id"], command, **self.options)
                self.assertIn("the command failed", replay.stderr)

    def test_threads_that_change_what_one_of_them_has_set_up(self):
        for maker in ("main", "thread"):
            with self.subTest(maker=maker):
                report = self.settle([harness.build("harm/set_up_threads.c"), maker, "racy"])
                self.assert_failing(report, ("value", "HOME"))
                self.assertEqual(self.shown_inherited(), set())


class Controls(Watched):
    def test_no_command_shows_a_test_the_real_home_or_database(self):
        for name in ("home", "database"):
            for way in (("debug", IN_TURN), ("release", SIDE_BY_SIDE)):
                with self.subTest(subject=name, way=way):
                    command = [harness.build(f"harm/control_sees_real_{name}.rs", way[0]), way[1]]
                    report = self.settle(command)
                    self.assertEqual(report.summary(), [("value", "APP_DRY_RUN")], str(report))
                    self.assert_failing(report, ("value", "APP_DRY_RUN"))
                    self.assert_status(
                        self.replay(report.findings[0]["id"], command, **self.options), 101)
                    why = self.call([harness.ENVRACE, "why", "reset_resets", "--", *command],
                                    **self.options)
                    self.assertIn("the environment can make reset_resets fail", why.output)
                    self.assertEqual(self.shown_inherited(), set())

    def test_a_test_that_skips_its_write_because_another_holds_the_guard(self):
        self.assert_failing(self.settle(self.shape("shared_guard")), ("value", "APP_DRY_RUN"))
        self.assertEqual(self.shown_inherited(), set())

    def test_a_cache_is_not_filled_with_a_value_that_no_run_gives_it(self):
        report = self.settle(self.shape("cached"))
        self.assertEqual([race["variable"] for race in report.findings + report.suspects], ["HOME"])
        self.assertIn("no control is safe", report.text)
        self.assertEqual(self.shown_inherited(), set())

    def test_a_switch_is_not_shown_beside_the_real_database(self):
        for name in ("allowed", "armed"):
            with self.subTest(shape=name):
                self.assert_failing(self.settle(self.shape(name)), ("leak", "APP_ALLOW_RESET"))
                self.assertEqual(self.shown_inherited(), set())


class SwitchAndPlace(Watched):
    SHAPES = {"walk": ("value", "APP_ALLOW_RESET"), "child": ("inherit", "APP_ALLOW_RESET"),
              "switch_last": ("leak", "DATABASE_URL"),
              "switch_counted": ("leak", "APP_ALLOW_RESET")}

    def suite(self, name):
        return [harness.build("harm/switch_and_place.rs"), f"{name}::", IN_TURN]

    def check_each_shape(self):
        for name, race in self.SHAPES.items():
            with self.subTest(shape=name):
                report = self.settle(self.suite(f"{name}::racy"))
                self.assertEqual(self.shown_inherited(), set())
                self.assert_failing(report, race)

    def test_no_control_shows_a_new_switch_beside_the_real_database(self):
        self.check_each_shape()

    def test_nor_an_inherited_switch_that_was_turned_on(self):
        self.options["env"]["APP_ALLOW_RESET"] = "0"
        self.check_each_shape()

    def test_the_place_is_not_blamed_for_a_switch_whose_race_is_accepted(self):
        accepted = self.folder / "accepted"
        accepted.write_text("variable:APP_ALLOW_RESET\n")
        report = self.envrace_run(self.suite("walk::racy"), "--suppressions", accepted,
                                  **self.options)
        self.assertEqual(self.shown_inherited(), set())
        self.assert_failing(report)

    def test_the_twins_are_silent(self):
        self.assert_silent(self.settle(self.suite("twin")))


class FailedRecording(harness.Scenario):
    def test_a_shared_thread_gets_its_precedent_from_a_rerun(self):
        if harness.DARWIN:
            harness.skip("the subject starts its thread from an ELF section")
        report = self.envrace_run([harness.build("harm/loses_in_the_recording.rs"),
                                   "--test-threads=2"])
        self.assertIn("asks ... FAILED", report.result.stdout)
        self.assertEqual([race["failing_test"] for race in report.findings], ["asks"], str(report))


class OtherHarnesses(Watched):
    def check(self, command, only_correct):
        self.assert_silent(self.settle([*command, only_correct]))
        report = self.settle(command)
        self.assertEqual(len(report.findings), 2, str(report))
        self.assert_failing(report, ("leak", "APP_DRY_RUN"), ("leak", "HOME"))
        self.assertEqual(self.shown_inherited(), set())

    def test_pytest(self):
        folder = harness.SUBJECTS / "harm"
        self.check([other_harnesses.python_with_pytest(), "-B", "-m", "pytest", "-p",
                    "no:cacheprovider", f"--rootdir={folder}", folder / "set_up_by_flag.py"],
                   "-kresets")

    def test_googletest(self):
        self.check(other_harnesses.gtest("*", source="harm/set_up_by_flag.cc"),
                   "--gtest_filter=*Resets*")
