"""What only reruns show of a program without tests, and of one that never exits."""
import harness

START_AND_STOP = 'mkfifo said; "$0" "$@" >said & read line <said; kill $!; wait; rm said'


class PlainProgram(harness.Scenario):
    def setUp(self):
        super().setUp()
        self.program = harness.build("services/plain_threads.c")
        (self.folder / "marker").touch()

    def assert_fails_and_its_twin_does_not(self, command, variable):
        report = self.envrace_run(command)
        self.assertEqual(report.summary(), [("value", variable)], str(report))
        self.assertEqual(len(report.findings[0]["failures"]), 1, str(report))
        reader = "main" if "main_loop" in command else "reader"
        self.assertIn(reader, harness.functions_of(report.findings[0]))
        twin = self.envrace_run([*command, "locked"])
        self.assertEqual((twin.findings + twin.suspects, twin.status), ([], 0), str(twin))


class Threads(PlainProgram):
    def test_a_loop_over_environ(self):
        if harness.DARWIN:
            harness.skip("the imports of a Mach-O file are not read")
        program = harness.build("services/plain_threads.c", flags=("-DLOOPS",))
        for way in "loop", "main_loop":
            with self.subTest(way):
                self.assert_fails_and_its_twin_does_not([program, way], "APP_MODE")

    def test_a_change_of_folder(self):
        self.assert_fails_and_its_twin_does_not([self.program, "folder"], "<cwd>")

    def test_an_unrelated_condition(self):
        self.assert_fails_and_its_twin_does_not([self.program, "condition"], "APP_MODE")


class Orders(harness.Scenario):
    source = "services/ordered_threads.c"

    def run_once(self, *arguments):
        self.trace.unlink(missing_ok=True)
        (self.folder / "has_run").unlink(missing_ok=True)
        return self.envrace_run([harness.build(self.source), *arguments])

    def check(self, way, *races):
        twin = self.run_once(way, "correct")
        self.assertEqual((twin.findings + twin.suspects, twin.status), ([], 0), str(twin))
        report = self.run_once(way)
        self.assertEqual(sorted((race["kind"], race["variable"]) for race in report.findings
                                if race["fails"]), list(races), str(report))
        return report

    def test_threads_that_hold_one_lock_may_take_it_in_another_order(self):
        for way, kind in ("leftover", "leak"), ("need", "leak"), ("cache", "cached"):
            with self.subTest(way):
                [race] = self.check(way, (kind, "APP_MODE")).findings
                command = [harness.build(self.source), way]
                self.assert_status(self.replay(race["id"], command), 1)

    def test_a_lock_that_soon_gives_up_is_waited_out(self):
        if harness.DARWIN:
            harness.skip("macOS has no timed mutex")
        self.source = "services/timed_lock.c"
        self.check("timed", ("value", "APP_MODE"))

    def test_a_condition_that_another_thread_could_signal_is_no_order(self):
        self.source = "services/two_senders.c"
        self.check("condition", ("value", "APP_MODE"))

    def test_a_semaphore_that_another_thread_could_post_is_no_order(self):
        if harness.DARWIN:
            harness.skip("macOS has no unnamed semaphores")
        self.source = "services/two_senders.c"
        self.check("semaphore", ("value", "APP_MODE"))

    def test_no_lock_is_advised_where_the_write_must_come_first(self):
        self.check("late", ("value", "APP_MODE"))
        text = self.call([harness.ENVRACE, "report"]).output
        self.assertIn("set APP_MODE before the threads start", text)
        self.assertNotIn("hold one", text)

    def test_three_threads(self):
        self.check("two", ("value", "APP_DISK"), ("value", "APP_MODE"))

    def test_a_value_that_is_saved_inside_anothers_change(self):
        self.check("saved", ("value", "APP_MODE"))
        self.check("umask", ("value", "<umask>"))


class NeverExits(PlainProgram):
    def test_a_value_race_fails_it_and_running_on_is_no_failure(self):
        command = ["sh", "-c", START_AND_STOP, self.program, "endless"]
        [race] = self.envrace_run(command).findings
        self.assertEqual((race["variable"], race["verdict"]), ("APP_MODE", "confirmed"))
        self.assertEqual(len(race["failures"]), 1, race)
        twin = self.envrace_run([*command, "locked"])
        self.assertEqual((twin.findings + twin.suspects, twin.status), ([], 0), str(twin))

    def test_a_memory_race_is_confirmed_with_budget_to_spare(self):
        report = self.envrace_run(["sh", "-c", START_AND_STOP, self.program, "zone"])
        self.assertEqual([(race["kind"], race["verdict"]) for race in report.findings],
                         [("memory", "confirmed")], str(report))
        self.assertFalse(report.findings[0]["unfinished"], str(report))
