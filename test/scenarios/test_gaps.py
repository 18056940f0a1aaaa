"""What the recording misses is said, and nothing else is."""
import os
import shutil

import harness
from harness import CLEAN, INCOMPLETE


class GapScenario(harness.Scenario):
    def assert_gap(self, report, status, pattern):
        self.assertEqual((report.summary(), report.status), ([], status), str(report))
        self.assertRegex("\n".join(report.blind_spots), pattern, str(report))
        self.assertEqual(report.complete, status == CLEAN)

    def assert_no_gap(self, report):
        self.assertEqual((report.blind_spots, report.status), ([], CLEAN), str(report))

    def recorded(self, command):
        self.trace.unlink(missing_ok=True)
        self.record(command, check=True)
        return self.report()


class Unrecorded(GapScenario):
    def in_handler(self, *arguments):
        return self.recorded([harness.build("gaps/interrupted_hook.c"), *arguments])

    def test_a_read_of_a_name_that_is_written(self):
        self.assert_gap(self.in_handler("read", "SHARED"), INCOMPLETE, "read SHARED in a signal")

    def test_a_read_of_another_name(self):
        self.assert_no_gap(self.in_handler("read", "CONSTANT"))

    def test_a_write(self):
        self.assert_gap(self.in_handler("write", "SHARED"), INCOMPLETE, "changed SHARED in a sig")


class DirectEdits(GapScenario):
    def test_each_kind_of_edit(self):
        subject = harness.build("gaps/direct_edits.c")
        kinds = ["move", "add", "remove", "replace", "rewrite"]
        for how in kinds + ([] if harness.DARWIN else ["replace-and-restore"]):
            with self.subTest(how):
                self.assert_gap(self.recorded([subject, how, "during"]), INCOMPLETE,
                                "changed `environ` itself")
                for when in "before", "after":
                    self.assert_no_gap(self.recorded([subject, how, when]))

    def test_perl(self):
        if harness.DARWIN:
            harness.skip("the system's perl cannot be preloaded")
        harness.require("perl")
        script = ["perl", harness.SUBJECTS / "gaps/direct_edits.pl"]
        report = self.envrace_run([*script, "racy"])
        # From 5.38 on, Perl calls setenv.
        self.assertIn(report.status, (INCOMPLETE, harness.RACES), str(report))
        self.assert_no_gap(self.envrace_run([*script, "correct"]))


class Endings(GapScenario):
    def test_every_way_to_leave_of_ones_own_accord(self):
        ways = ["return", "_exit", "_Exit", "pthread_exit", "exec"]
        for how in ways + ([] if harness.DARWIN else ["quick_exit"]):
            with self.subTest(how):
                self.assert_no_gap(self.recorded([harness.build("gaps/endings.c"), how]))

    def test_a_killed_command(self):
        command = [harness.build("gaps/endings.c"), "killed"]
        self.record(command)
        self.assert_gap(self.report(), INCOMPLETE, "endings crashed, was killed")
        self.assertFalse(self.envrace_run(command).complete)
        self.assert_gap(self.report(), INCOMPLETE, "command crashed or was killed, with status 137")

    def test_a_killed_test_binary_under_a_command_that_passes(self):
        suite = harness.build("gaps/children.rs")
        report = self.recorded(["sh", "-c", '"$0" --exact is_killed; true', suite])
        self.assert_gap(report, INCOMPLETE, "children crashed, was killed")

    def test_a_crash_makes_no_race_of_locked_tests(self):
        self.record([harness.build("gaps/killed_late.rs"), "--test-threads=1"])
        self.assert_gap(self.report(), INCOMPLETE, "killed_late crashed, was killed")

    def test_a_helper_that_its_test_kills(self):
        self.assert_no_gap(self.recorded([harness.build("gaps/children.rs"), "kills_its_helper"]))

    def test_an_interrupt_between_two_programs(self):
        script = '"$0" return; kill -TERM $ENVRACE_PID; exec sleep 100'
        self.call(["sh", "-c", 'ENVRACE_PID=$$ exec "$@"', "sh", harness.ENVRACE, "run", "--",
                   "sh", "-c", script, harness.build("gaps/endings.c")])
        self.assert_gap(self.report(), INCOMPLETE, "command was interrupted")

    def test_a_failure_is_told_again_from_the_trace(self):
        self.envrace_run(["sh", "-c", '"$0" return; exit 7', harness.build("gaps/endings.c")])
        self.assert_gap(self.report(), INCOMPLETE, "command failed with status 7")


class Untraced(GapScenario):
    def child(self, test):
        if harness.DARWIN:
            harness.skip("these children are staged with Linux's loader")
        self.folder.chmod(0o755)
        suite = shutil.copy(harness.build("gaps/children.rs"), self.folder)
        return self.recorded([suite, "--exact", test])

    def test_killed_as_it_starts(self):
        os.mkfifo(self.folder / "stall")
        self.assert_no_gap(self.child("killed_as_it_starts"))

    def test_killed_but_static(self):
        if not harness.DARWIN:
            shutil.copy(harness.build("faults/racer.c", flags=("-static",)), self.folder / "static")
        self.assert_gap(self.child("killed_but_static"), CLEAN, "static ran untraced.*statically")

    def test_out_of_reach_of_the_trace(self):
        report = self.child("out_of_reach")
        self.assert_gap(report, CLEAN, "could not reach the library or the trace")
        self.assertNotIn("static", report.text)

    if os.geteuid() == 0:
        def test_another_user(self):
            self.assert_gap(self.child("another_user"), CLEAN, "runs as another user")
