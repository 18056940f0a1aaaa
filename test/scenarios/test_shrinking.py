"""`envrace run` leaves a trace of the size of its content, which later runs can still use."""
import fcntl
import os
import struct
import subprocess

import harness
from recording import Recording

SMALL, WHOLE = 256 << 10, 47 << 20
IS_REPLACED_OFFSET = 40


def racer(name):
    return [harness.build("faults/racer.c"), name]


class Shrinking(harness.Scenario):
    def evidence_of_run(self, number):
        report = self.report("--run", str(number), self.trace)
        self.assertTrue(report.complete, str(report))
        return [(race["variable"], race["evidence"]) for race in report.findings]

    def start(self, command, **options):
        process = subprocess.Popen(
            command, cwd=self.folder, env=harness.environment({harness.PRELOAD: harness.LIBRARY}),
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
        self.addCleanup(process.kill)
        return process

    def test_later_runs_keep_the_earlier_ones_verdicts(self):
        self.envrace_run(racer("FIRST"))
        self.assertLess(self.trace.stat().st_size, SMALL)
        self.assertEqual(self.trace.stat().st_mode & 0o777, 0o600)
        self.assertEqual(self.evidence_of_run(1), [("FIRST", "confirmed")])

        self.assertEqual(self.record(racer("SECOND"), check=True).stderr, "")
        self.assertGreater(self.trace.stat().st_size, WHOLE)
        for name in "THIRD", "FOURTH":
            self.envrace_run(racer(name))
        self.call([harness.ENVRACE, "pack", "--run", "2"], check=True)
        self.assertLess(self.trace.stat().st_size, 4 * SMALL)
        for number, name in (1, "FIRST"), (3, "THIRD"), (4, "FOURTH"):
            self.assertEqual(self.evidence_of_run(number), [(name, "confirmed")])
        self.assertEqual(self.report("--run", "2", self.trace).summary(), [("value", "SECOND")])
        self.assertEqual(list(self.folder.glob(".envrace-*")), [])

    def test_runs_that_start_and_finish_at_once_are_all_kept(self):
        self.envrace_run(racer("RUN_0"))
        names = [f"RUN_{number}" for number in range(9)]
        tool = [harness.ENVRACE, "run", "--no-confirm", "--"]
        processes = [self.start([*(tool if number % 2 else []), *racer(name)])
                     for number, name in enumerate(names[1:])]
        for process in processes:
            self.assertNotIn(b"not recording", process.communicate()[0])
        found = set()
        for number in range(1, Recording(self.trace).counts["run"] + 1):
            result = self.call([harness.REPORTER, "--run", str(number)])
            found.update(name for name in names if name in result.stdout)
        self.assertEqual(found, set(names))

    def test_it_stays_whole_while_another_run_is_going(self):
        other = self.start(["sh", "-c", 'echo ready; read go; "$@"', "sh", *racer("SLOW")],
                           stdin=subprocess.PIPE)
        self.assertEqual(other.stdout.readline(), b"ready\n")
        self.envrace_run(racer("QUICK"))
        self.assertEqual(other.communicate(b"go\n")[0], b"done\n")
        self.assertGreater(self.trace.stat().st_size, WHOLE)
        self.assertEqual(self.report("--run", "1", self.trace).summary(), [("value", "SLOW")])

    def test_a_process_that_outlives_the_run_is_unharmed(self):
        for name in "go", "done":
            os.mkfifo(self.folder / name)
        script = '(read go <go; "$@"; echo $? >done) >/dev/null 2>&1 &'
        self.envrace_run(["sh", "-c", script, "sh", *racer("LATE")])
        self.assertLess(self.trace.stat().st_size, SMALL)
        self.call(["sh", "-c", "echo >go"], check=True)
        self.assertEqual(self.call(["cat", "done"]).stdout, "0\n")

    def test_a_tool_killed_while_it_shrank_the_trace(self):
        self.record(racer("FIRST"), check=True)
        with open(self.trace, "r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            os.pwrite(file.fileno(), struct.pack("<I", 1), IS_REPLACED_OFFSET)
            second = self.start(racer("SECOND"))
        self.assertEqual(second.communicate()[0], b"done\n")
        self.assertEqual(self.report("--run", "2", self.trace).summary(), [("value", "SECOND")])

    def test_a_cut_one_is_refused_and_left_alone(self):
        self.envrace_run(racer("FIRST"))
        cut = self.trace.read_bytes()[:16500]
        self.trace.write_bytes(cut)
        self.assertRegex(self.record(racer("SECOND"), check=True).stderr, "not recording.*cut")
        result = self.call([harness.ENVRACE, "run", "--", *racer("THIRD")])
        self.assert_status(result, harness.TROUBLE)
        self.assertIn("cut short", result.stderr)
        self.assertEqual(self.report().status, harness.INCOMPLETE)
        self.assertTrue(self.trace.read_bytes() == cut)
