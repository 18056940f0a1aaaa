"""What `envrace run` promises about reruns, output, statuses and leaving nothing behind."""
import contextlib
import os
import pty
import select
import signal
import subprocess
import time

import harness
from journal import Journal

SERIAL = "--test-threads=1"
SECRET = "hunter2-Zq8vN3xLw5Rt7YkP"


class Witnessed(harness.Scenario):
    def setUp(self):
        super().setUp()
        self.journal = Journal(self)
        self.witness = [harness.build("run/witness.rs"), SERIAL]

    def call(self, command, *, env=None, **options):
        return super().call(command, env={"JOURNAL": self.journal.path, **(env or {})}, **options)

    def executions(self, test):
        rows = [line.split("\t") for line in self.journal.lines]
        return [row[1:] for row in rows if row[0] == test]


class Reruns(Witnessed):
    def test_reruns_get_the_tests_folder_arguments_and_environment(self):
        (self.folder / "inner").mkdir()
        script = f'cd inner && APP_TOKEN={SECRET} exec "$@" --include-ignored'
        report = self.envrace_run(["sh", "-c", script, "sh", *self.witness])
        self.assertEqual([finding["evidence"] for finding in report.findings], ["confirmed"])
        runs = self.executions("b_sets_mode")
        self.assertGreater(len(runs), 1)
        for run in runs:
            self.assertEqual(run, [str(self.folder / "inner"), str(len(SECRET)), "true"])

    def test_only_the_parties_run_again(self):
        self.envrace_run(self.witness)
        self.assertGreater(len(self.executions("a_reads_mode")), 1)
        self.assertEqual(len(self.executions("unrelated")), 1)

    def test_no_confirm_runs_each_test_once(self):
        report = self.envrace_run(self.witness, "--no-confirm")
        self.assertEqual([finding["evidence"] for finding in report.findings], ["predicted"])
        self.assertEqual(len(self.executions("b_sets_mode")), 1)

    def test_verdicts_stay_in_the_trace(self):
        self.envrace_run(self.witness, "--trace", "kept.bin")
        self.assertFalse(self.trace.exists())
        later = self.report("kept.bin")
        self.assertEqual([finding["evidence"] for finding in later.findings], ["confirmed"])

    def test_reruns_are_quiet(self):
        result = self.call([harness.ENVRACE, "run", "--", *self.witness])
        self.assertEqual(result.output.count("test result:"), 1, str(result))
        self.assertEqual(result.stderr, "")

    def test_progress_shows_on_a_terminal(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        subprocess.run([harness.ENVRACE, "run", "--", *self.witness], cwd=self.folder,
                       env=harness.environment({"JOURNAL": self.journal.path, "TERM": "xterm"}),
                       stdout=subprocess.DEVNULL, stderr=theirs, timeout=harness.TIME_LIMIT)
        self.assertTrue(select.select([ours], [], [], 0)[0], "nothing was shown")
        self.assertIn(b"APP_MODE", os.read(ours, 4096))

    def test_race_that_fails_a_test_comes_first_with_its_message(self):
        report = self.envrace_run([harness.build("run/noticed.rs"), SERIAL])
        self.assertEqual(len(report.findings), 3, str(report))
        self.assertEqual(report.findings[0]["variable"], "M_NOTICED")
        self.assertIn("the cache must be cold", self.call([harness.REPORTER, self.trace]).stdout)

    def test_reruns_grow_with_writers_not_with_pairs(self):
        report = self.envrace_run([harness.build("run/many_readers.rs"), SERIAL])
        self.assertEqual(report.summary(), [("value", "APP_MODE")], str(report))
        self.assertEqual(report.findings[0]["evidence"], "confirmed")
        self.assertEqual(len(report.findings[0]["failing_tests"]), 40)
        self.assertLessEqual(len(set(self.journal.lines)), 20)  # with 10 trials


class Statuses(Witnessed):
    def test_commands_streams_pass_through_unchanged(self):
        script = r'cat; printf "\033[1mto stderr\r" >&2'
        result = self.envrace_run(["sh", "-c", script], input="no newline\0").result
        self.assertEqual(result.stdout, "no newline\0")
        self.assertEqual(result.stderr, "\033[1mto stderr\r")

    def test_failing_command_without_findings_keeps_its_status(self):
        broken = {"BREAK_UNRELATED": "1"}
        self.assert_status(self.envrace_run([*self.witness, "unrelated"], env=broken), 101)
        self.assert_status(self.envrace_run(self.witness, env=broken), harness.RACES)
        self.assert_status(self.envrace_run(["sh", "-c", "kill -TERM $$"]), 128 + signal.SIGTERM)

    def test_missing_command_is_an_error(self):
        result = self.call([harness.ENVRACE, "run", "--", "no-such-command"])
        self.assertIn(result.status, (harness.TROUBLE, 127), str(result))
        self.assertIn("no-such-command", result.stderr)
        self.assertNotIn("no races", result.output.lower())

    def test_static_command_is_not_called_clean(self):
        static = harness.build("cases/race_unrelated_mutex.c", flags=("-static",))
        self.envrace_run(self.witness)  # an earlier run in the trace must not stand in for it
        result = self.call([harness.ENVRACE, "run", "--", static])
        self.assertIn(result.status, (harness.INCOMPLETE, 1), str(result))
        self.assertIn("static", result.output.replace(str(static), ""))
        self.assertNotIn("APP_MODE", result.output)
        self.assertNotIn("no races", result.output.lower())

    def test_bad_budget_is_refused_before_the_command_runs(self):
        for budget in ("soon", "-1", ""):
            result = self.call([harness.ENVRACE, "run", "--budget", budget, "--", *self.witness])
            self.assert_status(result, harness.TROUBLE)
            self.assertIn("--budget", result.stderr)
        self.assertEqual(self.journal.lines, [])


def is_running(pid):
    state = harness.call(["ps", "-o", "stat=", "-p", str(pid)]).stdout.strip()
    return bool(state) and not state.startswith("Z")


def heed_interrupts():
    """A script's background job ignores them, and so would all that it starts."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Hanging(Witnessed):
    def start_and_await_hang(self, *arguments, after, **variables):
        """The tool's process, and the ids of a test process that now hangs and of its child."""
        harness.require("ps")
        os.mkfifo(self.folder / "hang")
        fifo = os.open(self.folder / "hang", os.O_RDWR)
        self.addCleanup(os.close, fifo)
        variables.update(JOURNAL=self.journal.path, HANG="hang", HANG_AFTER=str(after))
        with open(self.folder / "output", "w") as output:
            tool = subprocess.Popen([harness.ENVRACE, "run", *arguments, "--", *self.witness],
                                    cwd=self.folder, env=harness.environment(variables),
                                    stdout=output, stderr=output, start_new_session=True,
                                    preexec_fn=heed_interrupts)
        self.addCleanup(tool.wait)
        self.addCleanup(tool.kill)
        self.assertTrue(select.select([fifo], [], [], harness.TIME_LIMIT)[0], "no test hung")
        return tool, [int(pid) for pid in os.read(fifo, 100).split()]

    def assert_ended(self, pids):
        deadline = time.monotonic() + 10  # a killed process takes a moment to go
        while (left := list(filter(is_running, pids))) and time.monotonic() < deadline:
            time.sleep(0.05)
        for pid in left:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.assertEqual(left, [], "processes were left behind")

    def assert_reported_and_tidy(self, tool, pids):
        status = tool.wait(harness.TIME_LIMIT)
        self.assert_ended(pids)
        output = (self.folder / "output").read_text()
        self.assertRegex(output, r"race \w+: APP_MODE")
        self.assertNotIn("[confirmed", output)
        return status, output

    def test_budget_ends_a_hanging_rerun_and_the_finding_stays(self):
        status, output = self.assert_reported_and_tidy(
            *self.start_and_await_hang("--budget", "2", after=1))
        self.assertEqual(status, harness.RACES)
        self.assertIn("undecided", output)

    def test_interrupt_during_a_rerun(self):
        tool, pids = self.start_and_await_hang(after=1)
        os.killpg(tool.pid, signal.SIGINT)
        self.assertNotEqual(self.assert_reported_and_tidy(tool, pids)[0], 0)

    def test_interrupt_during_the_recording(self):
        tool, pids = self.start_and_await_hang(after=0)
        os.killpg(tool.pid, signal.SIGINT)
        self.assertNotEqual(self.assert_reported_and_tidy(tool, pids)[0], 0)
        self.assertEqual(len(self.executions("b_sets_mode")), 1)

    def test_a_killed_runs_scratch_folder_goes_at_the_next(self):
        temporary = self.folder / "tmp"
        (temporary / "envrace-theirs").mkdir(parents=True)
        tool, pids = self.start_and_await_hang(after=1, TMPDIR=temporary)

        def left_after_a_run():
            self.call([harness.ENVRACE, "--trace", "other.bin", "true"], env={"TMPDIR": temporary})
            return sorted(path.name for path in temporary.iterdir())

        self.assertEqual(len(left_after_a_run()), 2, "a live run's folder must stay")
        tool.kill()
        tool.wait()
        self.assert_ended(pids)
        deadline = time.monotonic() + 10  # the tool's keeper of the rerun ends last
        while (left := left_after_a_run()) != ["envrace-theirs"] and time.monotonic() < deadline:
            pass
        self.assertEqual(left, ["envrace-theirs"])

    def test_termination_of_the_tool_alone(self):
        tool, pids = self.start_and_await_hang(after=0)
        tool.terminate()
        self.assertNotEqual(self.assert_reported_and_tidy(tool, pids)[0], 0)


class Coverage(harness.Scenario):
    def test_only_the_recorded_run_leaves_a_profile(self):
        suite = harness.build("output/suite.rs", flags=("-Cinstrument-coverage",))
        for pattern in (None, "own-%p.profraw"):
            report = self.envrace_run([suite, SERIAL], env={"LLVM_PROFILE_FILE": pattern})
            self.assertGreater(report.json["summary"]["reruns"], 0)
            self.replay(report.findings[0]["id"], [suite], env={"LLVM_PROFILE_FILE": pattern})
            [profile] = self.folder.glob("*.profraw")
            profile.unlink()

    def test_reruns_add_nothing_to_gcovs_counts(self):
        harness.require("gcc", "gcov")
        source = harness.SUBJECTS / "cases" / "race_unrelated_mutex.c"
        program = harness.compile_to(self.folder / "race", source, compiler="gcc",
                                     flags=("--coverage",))
        self.assertGreater(self.envrace_run([program]).json["summary"]["reruns"], 0)
        listing = self.call(["gcov", "--stdout", *self.folder.glob("*.gcda")], check=True).stdout
        self.assertIn("Runs:1\n", listing)
