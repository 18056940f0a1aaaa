"""A run that could not have shown a race says so, and clears nothing."""
import json
import os
import re
import shutil

import harness
import mach_o
import other_harnesses
from example import CARGO_TEST, Example
from harness import CLEAN, INCOMPLETE, RACES

ONE_THREAD = "--test-threads=1"

DOCTESTS = """
/// ```
/// unsafe { std::env::set_var("DOC_PLAIN", "1") };
/// ```
///
/// ```
/// let (ended, end) = std::sync::mpsc::channel();
/// unsafe extern "C" { fn tzset(); }
/// let thread = std::thread::spawn(move || { unsafe { tzset() }; ended.send(()).unwrap() });
/// end.recv().unwrap();
/// BEFORE
/// unsafe { std::env::set_var("DOC_RACY", "1") };
/// AFTER
/// ```
pub fn documented() {}
"""


def notes_of(report):
    return "\n".join(report.json["notes"])


class Failures(Example):
    def setUp(self):
        super().setUp()
        (self.folder / "tests").mkdir()
        (self.folder / "src/lib.rs").write_text(
            '#[test]\nfn fails() { print!("\\nfailures:\\n    quoted\\n"); panic!() }\n'
            "#[test]\n#[should_panic]\nfn panics() { panic!() }\n")
        (self.folder / "tests/later.rs").write_text("#[test]\nfn passes() {}\n")

    def report_on(self, command):
        self.trace.unlink(missing_ok=True)
        self.record(command)
        return self.report()

    def test_what_cargo_never_ran_is_not_cleared(self):
        for command in CARGO_TEST, ["sh", "-c", '"$@" || true', "sh", *CARGO_TEST]:
            with self.subTest(command):
                report = self.report_on(command)
                self.assertEqual((report.status, report.complete), (INCOMPLETE, False), str(report))
                self.assertIn("--no-fail-fast", report.blind_spots[0])
                if not harness.DARWIN:
                    self.assertIn("status 101 in fails, so", report.blind_spots[0])
        self.assertFalse(self.envrace_run(CARGO_TEST).complete)
        self.assert_status(self.report(), INCOMPLETE)

        report = self.report_on([*CARGO_TEST, "--no-fail-fast"])
        self.assert_clean(report)
        self.assertNotIn("--no-fail-fast", report.blind_spots[0])
        self.assertEqual(self.report_on([*CARGO_TEST, "passes"]).blind_spots, [])

    def test_a_build_that_fails_after_another_suite_passed(self):
        self.edit("tests/later.rs", "fn passes", "fun passes")
        script = '"$@" --lib no_test; "$@" --no-fail-fast'
        self.assert_status(self.report_on(["sh", "-c", script, "sh", *CARGO_TEST]), INCOMPLETE)


class Nextest(Example):
    def test_fixes_no_baseline_entry_and_gives_the_command_that_would(self):
        harness.require("cargo-nextest")
        known = self.folder / "known.json"
        self.envrace_run(CARGO_TEST, "--write-baseline", known)
        listed = known.read_text()
        nextest = ["cargo", "nextest", "run", "--offline", "--retries", "0", "--cargo-profile=test",
                   "-E", "all() | test(--lib)", "--target-dir", "target"]
        for option in "--baseline", "--prune-baseline", "--write-baseline":
            notes = notes_of(self.envrace_run(nextest, option, known))
            self.assertNotIn("is fixed", notes)
            self.assertIn("the tests did not run in one process", notes)
            self.assertIn("`envrace cargo test --offline --profile=test --target-dir target`",
                          notes)
            self.assertEqual(known.read_text(), listed)
        self.fix_with_the_lock()
        self.assertIn("is fixed", notes_of(self.envrace_run(CARGO_TEST, "--baseline", known)))


class MergedDoctests(Example):
    def test_a_race_within_one(self):
        self.edit("Cargo.toml", '"2021"', '"2024"')
        self.edit("Cargo.toml", "doctest = false", "")
        for place, expected in ("AFTER", ["TZ"]), ("BEFORE", []):
            source = DOCTESTS.replace(place, "thread.join().unwrap();")
            (self.folder / "src/lib.rs").write_text(re.sub("BEFORE|AFTER", "", source))
            report = self.envrace_run([*CARGO_TEST, "--doc"])
            self.assertIn("2 passed", report.result.stdout)
            self.assertEqual([race["variable"] for race in report.findings + report.suspects],
                             expected, str(report))


class Unshown(harness.Scenario):
    def test_a_removal_that_does_nothing_here_is_named(self):
        racy = [harness.build("status/ambient_removed.rs"), ONE_THREAD]
        fixed = [harness.build("status/ambient_removed.rs", flags=("--cfg=fixed",)), ONE_THREAD]
        exported = self.envrace_run(racy, "--write-baseline", "known.json", env={"LATHE_BIN": "x"})
        self.assertIn("1 accepted race", notes_of(exported))
        report = self.envrace_run(racy, "--baseline", "known.json")
        self.assert_clean(report)
        self.assertIn("`LATHE_BIN=x envrace run -- ", notes_of(report))
        self.assertNotIn("is fixed", notes_of(report))
        self.assertEqual(notes_of(self.envrace_run(fixed)), "")

    def test_one_trace_names_what_only_reruns_can_show(self):
        suite = [harness.build("status/lock_dropped.rs"), ONE_THREAD]
        self.envrace_run(suite, "--write-baseline", "known.json")
        self.assertEqual(len(json.loads((self.folder / "known.json").read_text())["races"]), 1)
        notes = notes_of(self.envrace_run(suite, "--no-confirm", "--baseline", "known.json"))
        self.assertIn("tests change APP_MODE, and one trace cannot show", notes)
        self.assertNotIn("is fixed", notes)

        self.envrace_run([harness.build("status/half_fixed.rs", flags=("--cfg=fixed",))])
        self.assertEqual(notes_of(self.report()), "")

    def test_tests_that_each_had_a_process_fix_no_entry(self):
        suite = harness.build("status/half_fixed.rs")
        self.envrace_run([suite, ONE_THREAD], "--write-baseline", "known.json")
        apart = self.envrace_run(["sh", "-c", '"$0" sets && "$0" reads', suite],
                                 "--baseline", "known.json")
        self.assertIn("the tests did not run in one process", notes_of(apart))


class PlainPrograms(harness.Scenario):
    def report_on(self, source, *arguments):
        self.trace.unlink(missing_ok=True)
        self.record([harness.build(f"status/{source}"), *arguments], check=True)
        return self.report()

    def test_a_change_of_folder_among_threads_leaves_a_doubt(self):
        report = self.report_on("moves_folder.c", "during")
        self.assert_status(report, INCOMPLETE)
        self.assertIn("changed the working folder while it had other threads", report.text)
        for when in "before", "after":
            self.assertEqual(self.report_on("moves_folder.c", when).blind_spots, [])

    def test_a_signal_that_is_passed_on_may_be_a_lock(self):
        if harness.DARWIN:
            harness.skip("macOS has no sem_init")
        self.assertEqual([race["variable"] for race in
                          self.report_on("passing_on.c", "semaphore", "gate").suspects],
                         ["APP_MODE"])
        self.assertIn("a race on APP_MODE may be hidden",
                      self.report_on("passing_on.c", "condition", "gate").text)
        for means in "semaphore", "condition":
            report = self.report_on("passing_on.c", means, "once")
            self.assertEqual(report.findings + report.suspects + report.blind_spots, [])


class Replay(harness.Scenario):
    def test_only_a_cure_is_clean(self):
        def suite(*flags):
            return [harness.build("status/half_fixed.rs", flags=flags), ONE_THREAD]
        [race] = self.envrace_run(suite()).findings
        half = self.replay(race["id"], suite("--cfg=half"))
        self.assertIn("not shown to be safe", half.stderr)
        self.assert_status(half, RACES)
        self.assert_status(self.replay(race["id"], suite("--cfg=fixed")), CLEAN)


class SystemCalls(harness.Scenario):
    def test_a_relative_path_in_a_raw_call(self):
        if harness.DARWIN:
            harness.skip("only Linux has syscall()")
        program = harness.build("status/raw_calls.c")
        for call in "access", "faccessat", "readlinkat", "linkat", "statfs":
            for path, expected in ("absent", [("value", "<cwd>")]), ("/absent", []):
                with self.subTest(call=call, path=path):
                    self.trace.unlink(missing_ok=True)
                    self.record([program, call, path], check=True)
                    self.assertEqual(self.report().summary(), expected)


class RustBypasses:
    def check(self, program):
        for writer, expected in (("sets_a_variable", ["counts_variables"]),
                                 ("sets_the_folder", ["looks_for_a_file"]), ("nothing", [])):
            self.trace.unlink(missing_ok=True)
            self.record([program, "counts", "looks", writer], check=True)
            spots = self.report().blind_spots
            self.assertEqual([re.match(r"(?:bypasses::)?(\w+)", spot)[1] for spot in spots],
                             expected, spots)


class BypassesOnMacos(RustBypasses, mach_o.Scenario):
    def test_code_that_calls_nothing_is_named_where_it_could_race(self):
        self.check(mach_o.build("status/bypasses.rs"))


class Bypasses(RustBypasses, harness.Scenario):
    def spots_of(self, command):
        self.trace.unlink(missing_ok=True)
        self.record(command, check=True)
        return self.report().blind_spots

    def assert_one_spot(self, command, part):
        spots = self.spots_of(command)
        self.assertEqual([part in spot for spot in spots], [True], spots)

    def test_code_that_calls_nothing_is_named_where_it_could_race(self):
        self.check(harness.build("status/bypasses.rs"))

    def test_a_library_that_is_opened_later_and_is_on_no_stack(self):
        if harness.DARWIN:
            harness.skip("the plug-in is for Linux")
        host = harness.build("status/opens_plugin.c", flags=("-ldl",))
        source, flags = "status/bypassing_plugin.c", ("-shared", "-fPIC")
        plugin = harness.build(source, flags=flags)
        for ending in "keep", "close":
            self.assert_one_spot([host, plugin, "variable", ending], "count_variables in")
            self.assert_one_spot([host, plugin, "folder", ending], "call_kernel in")
        innocent = harness.build(source, "release", flags=(*flags, "-DINNOCENT"))
        for change in "variable", "folder":
            self.assertEqual(self.spots_of([host, innocent, change, "keep"]), [])

        gone = shutil.copy(innocent, self.folder / "gone.so")
        self.record([host, gone, "folder", "keep"], check=True)
        os.remove(gone)
        self.assertIn("gone.so is gone, or", self.report().blind_spots[0])

    def test_an_interpreter_is_named_if_another_thread_can_run_scripts(self):
        harness.require("node")
        script = "process.env.MODE = 'fast';"
        self.assertEqual(self.spots_of(["node", "-e", script]), [])
        worker = "new (require('worker_threads').Worker)('', {eval: true});"
        self.assert_one_spot(["node", "-e", worker + script], "uses `environ` itself")

    def test_a_copy_of_the_environment_beside_a_write(self):
        commands = [[harness.build("status/copies.rs", test=False)]]
        if not harness.DARWIN:
            commands.append([other_harnesses.python_with_pytest(),
                             harness.SUBJECTS / "status/copies.py"])
        for command in commands:
            self.assert_one_spot([*command, "beside"], "copies the environment")
            self.assertEqual(self.spots_of([*command, "before"]), [])

    def test_a_thread_that_the_end_of_the_suite_cuts_off(self):
        for profile in harness.PROFILES:
            suite = harness.build("status/late_reader.rs", profile)
            self.assert_one_spot([suite], "a thread that starts_a_timer starts was still running")
            self.assertEqual(self.spots_of([suite, "starts_a_timer"]), [])
            self.assertEqual(self.spots_of(["env", "JOINS=1", suite]), [])

    def test_more_putenv_strings_than_are_watched(self):
        program = harness.build("status/many_loans.c")
        self.assert_one_spot([program, "257"], "gave putenv a string for")
        if not harness.DARWIN:
            self.assertEqual(self.spots_of([program, "256"]), [])


class DebugFiles(harness.Scenario):
    def test_those_of_libc_change_nothing(self):
        suite = harness.build("cases/race_second_caller.rs")
        self.record([suite, ONE_THREAD], check=True)
        hidden = self.report()
        self.assertEqual([race["kind"] for race in hidden.suspects], ["memory"], str(hidden))
        shown = self.report(env={"ENVRACE_SYSTEM_DEBUG_DIR": None})

        def in_libc(report):
            return [frame for access in report.suspects[0]["accesses"] for frame in access["stack"]
                    if os.path.basename(frame.get("module") or "").startswith("libc.")]
        self.assertEqual(in_libc(shown), in_libc(hidden))
        self.assertEqual([frame for frame in in_libc(shown) if frame.get("file")], [])
